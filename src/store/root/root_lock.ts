import { join } from "node:path";
import { EverkeepError } from "../../support/errors.ts";
import { statOrNull } from "../../support/files.ts";
import type { Folders } from "./folders.ts";
import { restoreMarkPath } from "./places.ts";

/** Worth waiting out, since the holder may be a command that is about to end. */
export class RootTakenError extends EverkeepError {
  constructor(root: string) {
    super("CONFLICT", `Another Everkeep server is running on ${root}; stop it, or give another --root`);
  }
}

export function refuseUnfinishedRestore(root: string): void {
  if (!statOrNull(restoreMarkPath(root))) return;
  const backup = Deno.readTextFileSync(restoreMarkPath(root));
  throw new EverkeepError("CONFLICT", `The restore of ${backup} into ${root} did not finish; run it again`);
}

/** Takes a whole root until disposed, for this process or `shared` with other nodes. It is released if the process dies. */
export function lockRoot(folders: Folders, shared = false): Disposable {
  refuseUnfinishedRestore(folders.root);
  return lockFolder(folders, shared);
}

/** As `lockRoot`, also if the root is not whole. */
export function lockFolder({ root, state }: Folders, shared = false): Disposable {
  const everosLock = join(root, ".index", "sqlite", "ome.db.lock");
  if (statOrNull(everosLock)) {
    using file = Deno.openSync(everosLock);
    if (!file.tryLockSync(true)) throw new EverkeepError("CONFLICT", `EverOS is running on ${root}; stop it first`);
  }
  Deno.mkdirSync(root, { recursive: true, mode: 0o700 });
  using locks = new DisposableStack();
  // `git clean` takes the lock file from under a running server, but not the folder. Windows lets it take neither.
  const folder = Deno.build.os === "windows" ? null : locks.use(Deno.openSync(root));
  if (folder && !folder.tryLockSync(!shared)) throw new RootTakenError(root);
  // Only a file's lock reaches other machines.
  const file = locks.use(Deno.openSync(join(root, ".everkeep.lock"), { read: true, write: true, create: true }));
  if (!file.tryLockSync(!shared)) throw new RootTakenError(root);
  Deno.mkdirSync(state, { recursive: true });
  return locks.move();
}
