// A root and its PostgreSQL database hold the same random id, which catches a node whose volume is not mounted or
// whose URL names another database.

import { EverkeepError } from "../../support/errors.ts";
import { readAt, syncFolder, writeAll } from "../../support/files.ts";
import { randomHex } from "../../support/hash.ts";
import type { Folders } from "../root/folders.ts";
import { pairingPath } from "../root/places.ts";
import type { Database, Sql } from "../sql/database.ts";
import { readProperty, writeProperty } from "../sql/properties.ts";

const ID_LENGTH = 32;

export function pairedId(sql: Sql): Promise<string | undefined> {
  return readProperty(sql, "root");
}

/** Checks that root and database belong together, until disposed. An unused database takes any root that is idle. */
export async function pairRoot(folders: Folders, database: Database): Promise<Disposable> {
  using opened = new DisposableStack();
  await database.write(async ({ sql }) => {
    await database.serialise(sql, "pairing");
    if (!await pairedId(sql)) await pairAfresh(folders, sql);
  });
  const file = opened.use(await Deno.open(pairingPath(folders.root)).catch(() => refuseRoot(folders)));
  await file.lock(false);
  if (readAt(file, 0, ID_LENGTH).toString() !== await pairedId(database.sql)) refuseRoot(folders);
  return opened.move();
}

/** Gives both a new id. Running nodes share a lock on the file, which makes this fail. */
export async function pairAfresh(folders: Folders, sql: Sql): Promise<void> {
  using file = Deno.openSync(pairingPath(folders.root), { write: true, create: true });
  if (!file.tryLockSync(true)) {
    throw new EverkeepError("CONFLICT", `The nodes running on ${folders.root} use another database; check the URL`);
  }
  const value = randomHex(ID_LENGTH);
  writeAll(file, new TextEncoder().encode(value));
  await file.sync();
  await syncFolder(folders.root);
  await writeProperty(sql, "root", value);
}

function refuseRoot({ root }: Folders): never {
  throw new EverkeepError(
    "CONFIGURATION_ERROR",
    `The database belongs to another root than ${root}; mount the shared volume there, or give this root an empty database`,
  );
}
