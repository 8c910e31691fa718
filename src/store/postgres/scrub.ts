// Keeps users' text from outliving its rows in PostgreSQL's own files.

import { setTimeout as sleep } from "node:timers/promises";
import { sql as raw } from "kysely";
import { unavailable } from "../../support/errors.ts";
import type { Database, Sql } from "../sql/database.ts";
import { TABLE_NAMES } from "../sql/migrations.ts";
import { rewriteLive } from "./live_rewrite.ts";

/** Up to this size a table is rewritten under a lock, which is simpler and brief enough. */
const SMALL_TABLE_BYTES = 64 * 2 ** 20;
/** These grow with all that was ever stored, and hold only ids and hashes. Once large, they are left to autovacuum. */
const WITHOUT_TEXT = [
  "identities",
  "tombstones",
  "erased_marks",
  "holders",
  "hidden_cells",
  "owners",
  "tracked_entries",
];
const PATIENCE_MS = 5000;

/** The planner's statistics hold sample values, which no deletion reaches. Our queries go by key and need none. */
export function keepNoSamples(tables: readonly string[]): string {
  return `
    do $$ declare target record; begin
      for target in
        select attrelid::regclass as relation, attname from pg_attribute join pg_class on pg_class.oid = attrelid
        where relnamespace = current_schema()::regnamespace and relname = any('{${tables}}')
          and attcollation = '"C"'::regcollation
      loop
        execute format('alter table %s alter %I set statistics 0', target.relation, target.attname);
      end loop;
    end $$`;
}

/**
 * Rewrites our tables without their deleted rows. A plain `vacuum` frees a row's space but leaves its bytes. `cluster`
 * does what `vacuum full` does, but in a transaction, which gives way when others hold the table.
 */
export async function rewriteTables(database: Database): Promise<void> {
  await outlastOlderTransactions(database.sql);
  const { rows } = await raw<{ name: string; key: string; bytes: number }>`
    select own.relname as name, key.relname as key, pg_total_relation_size(own.oid) as bytes
    from pg_index join pg_class own on own.oid = indrelid join pg_class key on key.oid = indexrelid
    where indisprimary and own.relnamespace = current_schema()::regnamespace and own.relname = any(${TABLE_NAMES})
      and pg_relation_size(own.oid) > 0`.execute(database.sql);
  for (const { name, key, bytes } of rows) {
    if (bytes <= SMALL_TABLE_BYTES) {
      await database.write(({ sql }) => raw`cluster ${raw.id(name)} using ${raw.id(key)}`.execute(sql));
    } else if (!WITHOUT_TEXT.includes(name)) await rewriteLive(database, name, keepNoSamples([name]));
  }
}

/** A rewrite keeps any row that a transaction could still see. */
async function outlastOlderTransactions(sql: Sql): Promise<void> {
  const { rows: [{ mark }] } = await raw<{ mark: string }>`select pg_snapshot_xmax(pg_current_snapshot()) as mark`
    .execute(sql);
  const older = raw`
    select 1 from pg_stat_activity
    where datname = current_database() and usesysid is not null and age(backend_xmin) > age(${mark}::xid8::xid)`;
  for (const deadline = performance.now() + PATIENCE_MS; (await older.execute(sql)).rows.length > 0; await sleep(20)) {
    if (performance.now() < deadline) continue;
    throw unavailable("A long transaction, such as a backup, can still see erased rows");
  }
}
