import { statfsSync } from "node:fs";
import { messageOf, unavailable } from "../../support/errors.ts";
import { statOrNull } from "../../support/files.ts";
import { randomHex } from "../../support/hash.ts";
import { endsWithin } from "../../support/pacing.ts";
import { explainStorage } from "../../support/storage_failure.ts";
import type { Database } from "../sql/database.ts";
import { writeProperty } from "../sql/properties.ts";
import type { Folders } from "./folders.ts";
import { pairingPath } from "./places.ts";

/** The journal reuses room that it has, so it can take a small write on a disk where no new file would fit. */
const MIN_FREE_BYTES = 2 ** 20;
/** A write that takes longer is waiting behind a compaction, which is no fault. */
const PATIENCE_MS = 1000;

export interface Storage {
  database: Database;
  folders: Folders;
}

/** Throws if the nodes' shared volume is away: its mount point would take files that nobody finds again. */
export function checkVolume({ database, folders }: Storage): void {
  if (!database.shared || statOrNull(pairingPath(folders.root))) return;
  throw unavailable(`Cannot store anything: ${pairingPath(folders.root)} is gone; mount the shared volume again`);
}

/** What keeps memory from being stored at present, or null. It finds out by writing. */
export async function storageProblem(storage: Storage): Promise<string | null> {
  const { database, folders } = storage;
  try {
    checkVolume(storage);
    await endsWithin(PATIENCE_MS, database.write(({ sql }) => writeProperty(sql, "storage_check", randomHex(8))));
    const { bavail, bsize, blocks } = statfsSync(folders.root);
    const isFull = blocks > 0 && bavail * bsize < MIN_FREE_BYTES;
    return isFull ? `The disk of ${folders.root} is full; free some space` : null;
  } catch (error) {
    return messageOf(explainStorage(error));
  }
}
