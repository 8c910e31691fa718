// Where our own files are in a root. Commands find them through this, without loading the store.

import { join } from "node:path";

/** Deleting it loses only work in flight. */
export function stateFolder(root: string): string {
  return join(root, ".index", "everkeep");
}

/** A file that a command and the server hand each other, or without a name the folder of those. */
export function transferPath(root: string, name = ""): string {
  return join(stateFolder(root), "transfers", name);
}

export function sqlitePath(root: string): string {
  return join(stateFolder(root), "journal.db");
}

/** Holds the id that the root shares with its PostgreSQL database. */
export function pairingPath(root: string): string {
  return join(root, ".everkeep.postgres");
}

/** Stands in a root from before a restore writes its first file until the last is on disk. It names the backup. */
export function restoreMarkPath(root: string): string {
  return join(root, ".everkeep.restoring");
}
