// A stale editor's save takes a log's newest entries and lowers its count. Once the catalogue is lost too, only the
// owner's other files can tell that those ids were issued.

import {
  episodeKind,
  inputsOf,
  type Kind,
  KINDS,
  logPath,
  type MemoryRecord,
  type Receipt,
  receiptKind,
  type Source,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import { utcDate } from "../../memory/time.ts";
import type { ParsedFile } from "../markdown/read_file.ts";

const LOGS = new Map(KINDS.flatMap((kind) => kind.layout === "log" ? [[kind.idPrefix, kind]] : []));

/** Is shown all of an owner's files, and gives the least mark that each log must have. */
export class IssuedIds {
  readonly #counted = new Map<string, number>();
  readonly #named = new Map<string, number>();
  /** The time of each cell's last message, in the order in which they were written. */
  readonly #cells = new Map<string, number>();
  readonly #narrated = new Set<unknown>();
  /** Each episode log's highest entry. */
  readonly #present = new Map<string, number>();
  /** The number and the cell of each message, by the log that its day's episodes are in. */
  readonly #messages = new Map<string, { mark: number; cells: [number, unknown][] }>();

  note(kind: Kind, path: string, { records, mark }: ParsedFile): void {
    this.#counted.set(path, mark);
    if (kind === episodeKind) {
      this.#present.set(path, records.reduce((most, { id }) => Math.max(most, numberOf(id)), 0));
    }
    const day = kind === sourceKind && /\d{4}-\d\d-\d\d/.exec(path)?.[0];
    if (day) {
      const cells = records.map(({ id, parentId }): [number, unknown] => [numberOf(id), parentId]);
      this.#messages.set(logPath(episodeKind, day), { mark, cells });
    }
    for (const record of records) {
      if (kind === sourceKind) this.#cells.set(record.parentId!, (record as Source).timestamp);
      else if (kind === episodeKind) this.#narrated.add(record.parentId);
      else for (const id of idsNamedBy(kind, record)) this.#noteId(id);
    }
  }

  /** Only those above what the log itself says. A user's cells after the last that has an episode have lost theirs. */
  marks(hasEpisodes: boolean): [path: string, mark: number][] {
    const marks = new Map(this.#named);
    const days = Map.groupBy(hasEpisodes ? this.#cells : [], ([, time]) => logPath(episodeKind, utcDate(time)));
    for (const [path, cells] of days) {
      const lost = cells.length - 1 - cells.findLastIndex(([id]) => this.#narrated.has(id));
      marks.set(path, Math.max(marks.get(path) ?? 0, (this.#counted.get(path) ?? 0) + lost));
    }
    // An erased cell leaves only a gap among the messages, so each one since the last episode may have had its own.
    for (const [path, { mark, cells }] of hasEpisodes ? this.#messages : []) {
      const at = cells.findLastIndex(([, cellId]) => this.#narrated.has(cellId));
      const later = cells.slice(at + 1);
      const erased = mark - (cells[at]?.[0] ?? 0) - later.length;
      const lost = erased + new Set(later.map(([, cellId]) => cellId)).size;
      if (erased > 0) marks.set(path, Math.max(marks.get(path) ?? 0, (this.#present.get(path) ?? 0) + lost));
    }
    return [...marks].filter(([path, mark]) => mark > (this.#counted.get(path) ?? 0));
  }

  #noteId(id: string | null): void {
    const [, prefix, year, month, day, number] = /^([a-z]+)_(\d{4})(\d\d)(\d\d)_(\d{8})\b/.exec(id ?? "") ?? [];
    const path = LOGS.has(prefix) && logPath(LOGS.get(prefix)!, `${year}-${month}-${day}`);
    if (path) this.#named.set(path, Math.max(this.#named.get(path) ?? 0, Number(number)));
  }
}

function numberOf(entryId: string): number {
  return Number(/_(\d{8})$/.exec(entryId)?.[1] ?? 0);
}

function idsNamedBy(kind: Kind, record: MemoryRecord): (string | null)[] {
  return [...Object.values(inputsOf(kind, record)).flat(), ...kind === receiptKind ? (record as Receipt).made : []];
}
