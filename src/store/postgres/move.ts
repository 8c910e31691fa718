import { sql as raw } from "kysely";
import { EverkeepError } from "../../support/errors.ts";
import { absent, readText, statOrNull } from "../../support/files.ts";
import type { Settings } from "../../support/settings/schema.ts";
import type { Folders } from "../root/folders.ts";
import { pairingPath, sqlitePath } from "../root/places.ts";
import type { Sql } from "../sql/database.ts";
import { openPostgres, openSqlite } from "../sql/journal.ts";
import { pairAfresh, pairedId } from "./pairing.ts";

/** With the widest table, well under the 65,535 parameters that a statement may have. */
const PAGE_ROWS = 500;

type Row = Record<string, unknown>;

/**
 * Moves a locked root's journal and catalogue from SQLite into an unused PostgreSQL database, in one transaction, and
 * returns each table's row count. Cut short at any point, it can be run again, and no server starts meanwhile on a
 * journal that has been copied. The SQLite file goes, since erasure would no longer reach it.
 */
export async function moveToPostgres(folders: Folders, settings: Settings["database"]): Promise<Map<string, number>> {
  if (!statOrNull(sqlitePath(folders.root))) {
    throw new EverkeepError(
      "NOT_FOUND",
      `${folders.root} has no SQLite journal: it is moved already, or was never used`,
    );
  }
  const counts = await copyJournal(folders, settings);
  for (const suffix of ["", "-wal", "-shm"]) await Deno.remove(sqlitePath(folders.root) + suffix).catch(absent);
  return counts;
}

async function copyJournal(folders: Folders, settings: Settings["database"]): Promise<Map<string, number>> {
  await using parts = new AsyncDisposableStack();
  const source = await openSqlite(folders, parts);
  const target = await openPostgres(settings, parts);
  const tables = await source.sql.introspection.getTables();
  return await target.write(async ({ sql }) => {
    await raw`set local idle_in_transaction_session_timeout = 0`.execute(sql);
    await target.serialise(sql, "pairing");
    const id = await pairedId(sql);
    if (id && id === await readText(pairingPath(folders.root))) return new Map();
    if (id) throw new EverkeepError("CONFLICT", "The database is in use by another root; give an empty one");

    const counts = new Map<string, number>();
    for (const { name } of tables) counts.set(name, await copyTable(source.sql, sql, name));
    await pairAfresh(folders, sql);
    return counts;
  });
}

/** Knows no table by name, so a new one moves too. Pages by primary key, which keeps memory flat. */
async function copyTable(source: Sql, target: Sql, name: string): Promise<number> {
  const table = raw.table(name);
  const { rows: keys } = await raw<{ name: string }>`
    select name from pragma_table_info(${name}) where pk > 0 order by pk`.execute(source);
  const key = raw.join(keys.map((column) => raw.ref(column.name)));
  await raw`delete from ${table}`.execute(target);

  let copied = 0;
  for (let after = raw``;;) {
    const { rows } = await raw<Row>`select * from ${table} ${after} order by ${key} limit ${PAGE_ROWS}`.execute(source);
    if (rows.length === 0) break;
    await target.$extendTables<Record<string, Row>>().insertInto(name).values(rows).execute();
    copied += rows.length;
    after = raw`where (${key}) > (${raw.join(keys.map((column) => rows.at(-1)![column.name]))})`;
  }
  await continueNumbering(target, name);
  return copied;
}

/** Rows that arrive with their numbers do not advance the sequence behind a generated key. */
async function continueNumbering(target: Sql, name: string): Promise<void> {
  const { rows } = await raw<{ column: string }>`
    select attname as column from pg_attribute where attrelid = ${name}::regclass and attidentity <> ''`
    .execute(target);
  for (const { column } of rows) {
    const sequence = raw`pg_get_serial_sequence(${name}, ${column})`;
    await raw`select setval(${sequence}, max(${raw.ref(column)})) from ${raw.table(name)}`.execute(target);
  }
}
