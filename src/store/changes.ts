// What a reader asks the journal. The answers are plain data, so a reader in another thread can ask them too.

import type { BufferedCell } from "../memory/owner_memory.ts";
import { filesChangedSince, versionOf } from "./catalogue/catalogue.ts";
import { cellsChangedSince, cellsOf, countCellsUpTo, messagesIn } from "./cells.ts";
import type { Database } from "./sql/database.ts";
import type { FileRow } from "./sql/tables.ts";

export interface ChangeFeed {
  versionOf(owner: string): Promise<number>;
  /** The owner's buffered cells that have changed since a version, and how many have not. */
  cellsSince(owner: string, version: number): Promise<{ changed: { cell: string; version: number }[]; others: number }>;
  cellIdsOf(owner: string): Promise<string[]>;
  readCells(ids: readonly string[]): Promise<BufferedCell[]>;
  filesSince(owner: string, version: number): Promise<FileRow[]>;
}

export function changeFeedOf(database: Database): ChangeFeed {
  return {
    versionOf: (owner) => versionOf(database.sql, owner),
    async cellsSince(owner, version): ReturnType<ChangeFeed["cellsSince"]> {
      const changed = await cellsChangedSince(database.sql, { owner, version });
      const [{ count }] = await countCellsUpTo(database.sql, { owner, version });
      return { changed, others: Number(count) };
    },
    cellIdsOf: async (owner) => (await cellsOf(database.sql, { owner })).map(({ cell }) => cell),
    async readCells(ids): Promise<BufferedCell[]> {
      const cells: BufferedCell[] = [];
      for (const id of ids) cells.push({ id, messages: await messagesIn(database.sql, id) });
      return cells;
    },
    filesSince: (owner, version) => filesChangedSince(database.sql, { owner, version }),
  };
}
