import { EverkeepError } from "../../support/errors.ts";
import { statOrNull } from "../../support/files.ts";
import type { Settings } from "../../support/settings/schema.ts";
import { markAllUnembedded } from "../catalogue/unembedded.ts";
import { pairRoot } from "../postgres/pairing.ts";
import type { Folders } from "../root/folders.ts";
import { pairingPath, sqlitePath } from "../root/places.ts";
import { adoptRescued } from "../sqlite/journal_files.ts";
import { SqliteDatabase } from "../sqlite/sqlite.ts";
import type { Database } from "./database.ts";
import { migrate } from "./migrations.ts";

/**
 * Opens the root's database in the current format, and leaves it to `parts` to close. A root has one journal: to start
 * on a second would hide acknowledged work and issue ids twice.
 */
export async function openJournal(
  folders: Folders,
  settings: Settings["database"],
  parts: AsyncDisposableStack,
): Promise<Database> {
  const [other, remedy] = settings.url
    ? [sqlitePath(folders.root), "SQLite; run 'everkeep database move' to bring it into PostgreSQL"]
    : [
      pairingPath(folders.root),
      `PostgreSQL; set [database] url, or delete ${pairingPath(folders.root)} to start without it`,
    ];
  if (statOrNull(other)) {
    throw new EverkeepError("CONFIGURATION_ERROR", `The journal of ${folders.root} is in ${remedy}`);
  }
  if (!settings.url) return await openSqlite(folders, parts);
  const database = await openPostgres(settings, parts);
  parts.use(await pairRoot(folders, database));
  return database;
}

export async function openSqlite(folders: Folders, parts: AsyncDisposableStack): Promise<Database> {
  const wasRescued = adoptRescued(sqlitePath(folders.root));
  const database = await migrated(new SqliteDatabase(sqlitePath(folders.root), folders.root), parts);
  // Whatever took the journal's files may have taken the vectors too.
  if (wasRescued) await database.write(({ sql }) => markAllUnembedded(sql));
  return database;
}

export async function openPostgres(
  { url, pool_size }: Settings["database"],
  parts: AsyncDisposableStack,
): Promise<Database> {
  const { PostgresDatabase } = await import("../postgres/postgres.ts");
  return await migrated(await PostgresDatabase.open(url, pool_size), parts);
}

async function migrated(database: Database, parts: AsyncDisposableStack): Promise<Database> {
  parts.defer(() => database.close());
  await migrate(database);
  return database;
}
