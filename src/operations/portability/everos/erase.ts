// A root that was moved in still has EverOS's databases, with text of their own. Only an erasure writes to them.

import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Owner, Session } from "../../../memory/owner.ts";
import { vacuum } from "../../../store/sqlite/vacuum.ts";
import { absent, statOrNull } from "../../../support/files.ts";

/** What EverOS rebuilds or can do without: its search index, and its runs with their payloads. */
const CACHES = [
  "lancedb",
  ...["ome.db", "ome.aps.db"].flatMap((name) => ["", "-wal", "-shm"].map((end) => `sqlite/${name}${end}`)),
];

const NAMES_SENDER = `instr(payload_json, :id) and
  exists (select 1 from json_tree(payload_json) where key = 'sender_id' and value = :id)`;

/** The tables that hold messages, each with its test for a sender. The others hold only what was derived. */
const MESSAGE_TABLES: Record<string, string> = {
  memcell: NAMES_SENDER,
  memorize_inbox: NAMES_SENDER,
  unprocessed_buffer: "sender_id = :id",
};

export interface Erased {
  /** What other owners keep of these was carried over to their own files. */
  sessions: readonly Session[];
  /** A user who goes altogether, also from batches that EverOS failed on and so we never knew. */
  user: Owner | null;
  /** Whether anything went from our own stores. */
  hasLosses: boolean;
}

export async function eraseFromEveros(root: string, { sessions, user, hasLosses }: Erased): Promise<void> {
  const index = join(root, ".index");
  const path = join(index, "sqlite", "system.db");
  if (statOrNull(path)) {
    if (!deleteRows(path, { sessions, user, hasLosses })) return;
    await vacuum(path, (job) => job());
  } else if (!hasLosses) return;
  for (const cache of CACHES) await Deno.remove(join(index, cache), { recursive: true }).catch(absent);
}

/** Returns false, having written nothing, if the erasure found nothing here or anywhere else. */
function deleteRows(path: string, { sessions, user, hasLosses }: Erased): boolean {
  using database = new DatabaseSync(path, { timeout: 5000 });
  const tables = database.prepare(`
    select m.name from sqlite_master m, pragma_table_info(m.name) c where m.type = 'table' and c.name = 'created_at'`)
    .all().map(({ name }) => String(name));
  let deleted = 0;
  const deleteWhere = (table: string, test: string, { appId, projectId, id }: Session | Owner): void => {
    const deletion = `delete from ${table} where app_id = :appId and project_id = :projectId and ${test}`;
    deleted += Number(database.prepare(deletion).run({ appId, projectId, id }).changes);
  };

  database.exec("begin immediate; pragma defer_foreign_keys = on");
  for (const table of tables.filter((name) => name in MESSAGE_TABLES)) {
    for (const session of sessions) deleteWhere(table, "session_id = :id", session);
    if (user) deleteWhere(table, MESSAGE_TABLES[table], user);
  }
  if (deleted === 0 && !hasLosses) return false;
  for (const table of tables.filter((name) => !(name in MESSAGE_TABLES))) database.exec(`delete from "${table}"`);
  database.exec("commit");
  return true;
}
