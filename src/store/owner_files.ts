import { join } from "node:path";
import { type Kind, kindAt } from "../memory/kinds/mod.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { absent, decodeText, statOrNull } from "../support/files.ts";
import { forEachPaced } from "../support/pacing.ts";
import { stampOf } from "./catalogue.ts";
import { markdownFilesIn } from "./folders.ts";
import type { Problem } from "./markdown/problem.ts";
import { parseFile } from "./markdown/read_file.ts";
import type { FileRow } from "./tables.ts";

interface FileState {
  kind: Kind;
  stamp: string | null;
  size: number;
  /** The catalogue's row when the file was read, if the file was as that row says. An append goes on from there. */
  row: FileRow | undefined;
  ids: Set<string>;
  problems: Problem[];
}

/** Keeps an owner's parsed memory in step with their folder. */
export class OwnerFiles {
  readonly #files = new Map<string, FileState>();
  /** The size of every file read. */
  bytes = 0;

  constructor(private readonly memory: OwnerMemory, private readonly zone: string) {}

  /** Reads what the catalogue says has changed: only the tail of a file that was appended to. */
  async apply(folder: string, rows: readonly FileRow[]): Promise<void> {
    for (const row of rows) await this.#read(folder, row.path, row);
  }

  /** Reads whatever differs on disk, whether or not the catalogue knows of it. */
  async scan(folder: string | null, rows: readonly FileRow[]): Promise<void> {
    const rowOf = new Map(rows.map((row) => [row.path, row]));
    const paths = new Set([...folder ? markdownFilesIn(folder) : [], ...this.#files.keys()]);
    for (const path of paths) await this.#read(folder, path, rowOf.get(path));
  }

  async #read(folder: string | null, path: string, row: FileRow | undefined): Promise<void> {
    const { memory } = this;
    const kind = kindAt(memory.owner.track, path);
    if (!kind) return;
    const known = this.#files.get(path);
    const info = folder === null ? null : statOrNull(join(folder, path));
    const stamp = stampOf(info);
    const matchingRow = row?.stamp === stamp ? row : undefined;
    if (stamp === (known?.stamp ?? null)) {
      if (known && matchingRow) known.row = matchingRow;
      return;
    }

    const isAppend = known?.row !== undefined && matchingRow?.rewritten === known.row.rewritten;
    const bytes = info && await readBytes(join(folder!, path), isAppend ? known.size : 0, info.size);
    const parsed = bytes && await parseFile(kind, memory.owner, path, decodeText(bytes), this.zone);
    const { records = [], problems = [] } = parsed ?? {};
    // While a whole-file record is being edited into shape, its last sound version is served.
    const keepsOld = isAppend || (kind.layout === "file" && problems.some(({ unreadable }) => unreadable));

    const ids = keepsOld && known ? known.ids : new Set<string>();
    const origin = { path, updatedAt: info?.mtime?.getTime() ?? 0 };
    await forEachPaced(records, (record) => {
      ids.add(record.id);
      memory.put(kind, record, origin);
    });
    for (const id of keepsOld ? [] : known?.ids ?? []) {
      if (!ids.has(id) && memory.originOf(kind, id)?.path === path) memory.remove(kind, id);
    }
    const size = info?.size ?? 0;
    this.bytes += size - (known?.size ?? 0);
    if (bytes) {
      this.#files.set(path, {
        kind,
        stamp,
        size,
        row: matchingRow,
        ids,
        problems: isAppend ? known.problems : problems,
      });
    } else this.#files.delete(path);
  }
}

async function readBytes(path: string, start: number, end: number): Promise<Uint8Array | null> {
  if (start === 0) return await Deno.readFile(path).catch(absent);
  using file = await Deno.open(path).catch(absent);
  if (!file) return null;
  const bytes = new Uint8Array(Math.max(0, end - start));
  file.seekSync(start, Deno.SeekMode.Start);
  for (let filled = 0; filled < bytes.length;) filled += file.readSync(bytes.subarray(filled)) ?? Infinity;
  return bytes;
}
