// A backup is a copy of the root with a manifest. It needs nothing of a running server, and holds it up for a moment.

import { createHash } from "node:crypto";
import { dirname, join, relative, resolve, sep } from "node:path";
import { backup, DatabaseSync } from "node:sqlite";
import { z } from "zod";
import { ownerOfKey } from "../../memory/owner.ts";
import { Folders } from "../../store/root/folders.ts";
import { refuseNewer } from "../../store/root/format.ts";
import { pairingPath, restoreMarkPath, sqlitePath } from "../../store/root/places.ts";
import { lockFolder, refuseUnfinishedRestore } from "../../store/root/root_lock.ts";
import { mapConcurrently } from "../../support/batches.ts";
import { EverkeepError } from "../../support/errors.ts";
import { readText, replaceFile, statOrNull, syncFolder, writable } from "../../support/files.ts";
import { isWithin } from "../../support/paths.ts";
import { copyFile, filesIn, Mirror } from "./mirror.ts";

const FORMAT = 1;
const MANIFEST = "everkeep-backup.json";
const manifestSchema = z.object({ format: z.int(), created_at: z.string(), sha256: z.record(z.string(), z.string()) });

const CHUNK = new Uint8Array(2 ** 20);
const STATE = ".index/everkeep";
/** Locks, what only this process can use, and what EverOS rebuilds. The journal is copied by SQLite. */
const LEFT_OUT =
  /^(\.lock|\.everkeep\.lock|\.tmp|\.index\/lancedb|\.index\/everkeep\/(journal\.db.*|holder\.json.*|locks|transfers|.*\.snapshot.*))$/;
const CACHES = /^\.index\/everkeep\/(owners|names)$/;

export type OnFile = (done: number, total?: number) => void;

/** Returns the number of files. */
export async function backUp(root: string, destination: string, onFile: OnFile): Promise<number> {
  const folders = new Folders(root);
  refuseBackup(folders, destination);
  Deno.mkdirSync(destination, { recursive: true, mode: 0o700 });
  const mirror = new Mirror(root, destination);
  let copied = 0;
  const copyAll = (): void => mirror.update("", (path) => LEFT_OUT.test(path), () => onFile(++copied));
  if (statOrNull(sqlitePath(folders.root))) await copyWithJournal(folders, new Folders(destination), mirror, copyAll);
  else copyAll();

  const paths = [...filesIn(destination, () => false)];
  const sha256: Record<string, string> = {};
  for (const [done, path] of paths.entries()) {
    sha256[path] = hashOf(join(destination, path));
    onFile(done + 1, paths.length);
  }
  await syncAll(destination, paths);
  // Written last: a backup without it is not whole.
  await replaceFile(
    join(destination, MANIFEST),
    JSON.stringify({ format: FORMAT, created_at: new Date(), sha256 }, null, 1),
  );
  return paths.length;
}

/** Checks every file before it writes any, and finishes a restore of the same backup that was cut short. Returns their number. */
export async function restore(source: string, root: string, onFile: OnFile): Promise<number> {
  const { sha256 } = await readManifest(source);
  const mark = restoreMarkPath(root);
  const resumes = statOrNull(mark) !== null;
  const mayStay = (path: string): boolean =>
    /^([^/]*\.(toml|lock)|\.everkeep\.restoring)$/.test(path) || (resumes && Object.hasOwn(sha256, path));
  if (filesIn(root, mayStay).some(() => true)) {
    throw new EverkeepError("CONFLICT", `${root} is not empty; move it away, or give another --root`);
  }
  const paths = [
    ...filesIn(source, (path) => !Object.hasOwn(sha256, path) && !statOrNull(join(source, path))?.isDirectory),
  ];
  const sound = new Set<string>();
  for (const path of paths) {
    if (hashOf(join(source, path)) === sha256[path]) sound.add(path);
    onFile(sound.size, paths.length);
  }
  const damaged = Object.keys(sha256).find((path) => !sound.has(path));
  if (damaged) {
    throw new EverkeepError(
      "INVALID_INPUT",
      `The backup is damaged: ${join(source, damaged)} is missing or has changed`,
    );
  }
  using _lock = lockFolder(new Folders(root));
  await replaceFile(mark, resolve(source));
  for (const path of paths) copyFile(join(source, path), join(root, path));
  await syncAll(root, paths);
  await Deno.remove(mark);
  await syncFolder(root);
  return paths.length;
}

function refuseBackup(folders: Folders, destination: string): void {
  const { root } = folders;
  if (!statOrNull(root)) throw new EverkeepError("NOT_FOUND", `There is no root at ${root}; give --root`);
  refuseUnfinishedRestore(root);
  if (statOrNull(pairingPath(folders.root))) {
    throw new EverkeepError("CAPABILITY_UNAVAILABLE", `The journal of ${root} is in PostgreSQL; see docs/backup.md`);
  }
  if (isWithin(root, destination)) {
    throw new EverkeepError("INVALID_INPUT", `${destination} is inside the root; choose a folder outside it`);
  }
  const info = statOrNull(destination);
  if (info && (!info.isDirectory || filesIn(destination, () => false).some(() => true))) {
    throw new EverkeepError("CONFLICT", `${destination} is not empty; choose a new folder`);
  }
}

/**
 * Copies everything while the server works, then the owners who changed meanwhile under the journal's write lock.
 * No commit can begin or end then, and one that is part-written has its intent in the journal: it is a crash's state.
 */
async function copyWithJournal(from: Folders, to: Folders, mirror: Mirror, copyAll: () => void): Promise<void> {
  using writer = new DatabaseSync(sqlitePath(from.root), { timeout: 60_000 });
  using snapshot = new DatabaseSync(sqlitePath(from.root), { timeout: 60_000 });
  let versions = ownerVersions(writer);
  const catchUp = (): void => {
    const now = ownerVersions(writer);
    const changed = [...versions.keys(), ...now.keys()].filter((key) => versions.get(key) !== now.get(key));
    const midCommit = writer.prepare("select owner from intents").all().map((row) => String(row.owner));
    for (const owner of [...new Set([...changed, ...midCommit])].map(ownerOfKey)) {
      const [live, copy] = [from.find(owner), to.find(owner)];
      if (live) mirror.update(relative(from.root, live).replaceAll(sep, "/"), () => false);
      else if (copy) Deno.removeSync(copy, { recursive: true });
    }
    mirror.update(STATE, (path) => LEFT_OUT.test(path) || CACHES.test(path));
    versions = now;
  };
  copyAll();
  catchUp();
  writer.exec("begin immediate");
  catchUp();
  snapshot.exec("begin; select 1 from owners limit 1");
  writer.exec("rollback");

  Deno.mkdirSync(to.state, { recursive: true });
  await backup(snapshot, sqlitePath(to.root), { rate: 2 ** 30 });
  using copy = new DatabaseSync(sqlitePath(to.root));
  // The vectors were copied earlier, and may lack the newest.
  copy.exec("update owners set unembedded = unembedded + 1");
}

function ownerVersions(journal: DatabaseSync): Map<string, unknown> {
  return new Map(journal.prepare("select key, version from owners").all().map((row) => [String(row.key), row.version]));
}

async function readManifest(source: string): Promise<z.output<typeof manifestSchema>> {
  const path = join(source, MANIFEST);
  const text = await readText(path);
  if (text === null) throw new EverkeepError("INVALID_INPUT", `${source} is not a whole backup: it has no ${MANIFEST}`);
  try {
    const manifest = JSON.parse(text);
    refuseNewer("The backup", manifest.format, FORMAT);
    return manifestSchema.parse(manifest);
  } catch (cause) {
    throw cause instanceof EverkeepError ? cause : new EverkeepError("INVALID_INPUT", `${path} is damaged`, { cause });
  }
}

/** Most files are small, and a stream costs several times what reading one does. */
function hashOf(path: string): string {
  const hash = createHash("sha256");
  using file = Deno.openSync(path);
  for (let count; (count = file.readSync(CHUNK));) hash.update(CHUNK.subarray(0, count));
  return hash.digest("hex");
}

async function syncAll(folder: string, paths: readonly string[]): Promise<void> {
  const parents = new Set<string>();
  await mapConcurrently(paths, 16, async (path) => {
    using _writable = writable(join(folder, path));
    using file = await Deno.open(join(folder, path), { write: true });
    await file.syncData();
    for (let at = path; at !== ".";) parents.add(at = dirname(at));
  });
  await mapConcurrently(parents, 16, (parent) => syncFolder(join(folder, parent)));
}
