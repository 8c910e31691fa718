// Edits by hand leave entries that no read shows: damaged ones, and second copies. Mended or uncovered after an
// erasure, they would bring it back.

import { join } from "node:path";
import { type LogKind, type LogRecord, sourceKind } from "../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import type { Draft } from "../../store/draft.ts";
import { legibleFields, spansIn } from "../../store/markdown/entries.ts";
import type { FileRow } from "../../store/sql/tables.ts";
import { readText } from "../../support/files.ts";
import { type Fallout, LOG_KINDS } from "./fallout.ts";
import type { Picks } from "./picks.ts";

export interface Findings {
  folder: string;
  /** The owner's files, as the catalogue has them. */
  files: readonly FileRow[];
  fallout: Fallout;
  picks: Picks;
}

export async function eraseUnserved(draft: Draft, { folder, files, fallout, picks }: Findings): Promise<void> {
  const memory = await draft.memory();
  const lostCells = new Set(fallout.of(sourceKind).map(({ parentId }) => parentId));
  const goes = (kind: LogKind, entry: LogRecord): boolean => {
    if (memory.get(kind, entry.id)) return fallout.has(entry.id);
    const parentId = entry.parentId ?? "";
    return picks(kind, entry) || fallout.voids(parentId) || (kind !== sourceKind && lostCells.has(parentId));
  };
  for (const kind of LOG_KINDS) {
    for (const { path } of suspectFiles(memory, kind, files)) {
      const text = await readText(join(folder, path)) ?? "";
      for (const { id, start, end } of spansIn(text)) {
        if (goes(kind, legibleFields(kind, id, text.slice(start, end)))) await draft.removeFrom(kind, path, { id });
      }
    }
  }
}

function suspectFiles(memory: OwnerMemory, kind: LogKind, files: readonly FileRow[]): FileRow[] {
  const ofKind = files.filter((file) => file.kind === kind.name);
  const hasCopies = ofKind.reduce((sum, { records }) => sum + records, 0) > memory.count(kind);
  return ofKind.filter(({ problems }) => hasCopies || problems);
}
