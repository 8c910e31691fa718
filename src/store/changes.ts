// What a reader asks the journal. The answers are plain data, so a reader in another thread can ask them too.

import type { BufferedCell } from "../memory/owner_memory.ts";
import { filesChangedSince, versionOf } from "./catalogue/catalogue.ts";
import { inSameLife } from "./catalogue/versions.ts";
import { cellsChangedSince, cellsHiddenSince, messagesIn } from "./cells.ts";
import type { Database, Sql } from "./sql/database.ts";
import type { FileRow } from "./sql/tables.ts";

export const CELLS_AT_ONCE = 50;

/** What brings a reader up to `version`. */
export interface Changes {
  version: number;
  /** The owner's buffered cells that have come or changed. */
  changed: { cell: string; version: number }[];
  /** Those that were taken from the owner. Null if that is not known, and then `changed` has every cell. */
  hidden: string[] | null;
  /** When few cells have changed, what the reader would ask next: `readCells`, and after that `filesSince`. */
  contents?: { cells: BufferedCell[]; files: FileRow[] };
}

export interface ChangeFeed {
  versionOf(owner: string): Promise<number>;
  changesSince(owner: string, version: number): Promise<Changes>;
  readCells(ids: readonly string[]): Promise<BufferedCell[]>;
  filesSince(owner: string, version: number): Promise<FileRow[]>;
}

export function changeFeedOf(database: Database): ChangeFeed {
  return {
    versionOf: (owner) => versionOf(database.sql, owner),
    changesSince: (owner, version) => changesSince(database.sql, owner, version),
    readCells: (ids) => readCells(database.sql, ids),
    filesSince: (owner, version) => filesChangedSince(database.sql, { owner, version }),
  };
}

async function changesSince(sql: Sql, owner: string, since: number): Promise<Changes> {
  const version = await versionOf(sql, owner);
  if (version === since) return { version, changed: [], hidden: [], contents: { cells: [], files: [] } };
  const hidden = inSameLife(version, since) ? await cellsHiddenSince(sql, owner, since) : null;
  const changed = await cellsChangedSince(sql, { owner, version: hidden ? since : -1 });
  if (!hidden || changed.length > CELLS_AT_ONCE) return { version, changed, hidden };
  const cells = await readCells(sql, changed.map(({ cell }) => cell));
  const files = await filesChangedSince(sql, { owner, version: since });
  return { version, changed, hidden, contents: { cells, files } };
}

async function readCells(sql: Sql, ids: readonly string[]): Promise<BufferedCell[]> {
  const cells: BufferedCell[] = [];
  for (const id of ids) cells.push({ id, messages: await messagesIn(sql, id) });
  return cells;
}
