import { join } from "node:path";
import { EverkeepError } from "../../support/errors.ts";
import { statOrNull } from "../../support/files.ts";
import type { Folders } from "./folders.ts";

/** Worth waiting out, since the holder may be a command that is about to end. */
export class RootTakenError extends EverkeepError {
  constructor(root: string) {
    super("CONFLICT", `Another Everkeep server is running on ${root}; stop it, or give another --root`);
  }
}

/** Takes the root until disposed, for this process or `shared` with other nodes. It is released if the process dies. */
export function lockRoot({ root, state }: Folders, shared = false): Disposable {
  const everosLock = join(root, ".index", "sqlite", "ome.db.lock");
  if (statOrNull(everosLock)) {
    using file = Deno.openSync(everosLock);
    if (!file.tryLockSync(true)) throw new EverkeepError("CONFLICT", `EverOS is running on ${root}; stop it first`);
  }
  Deno.mkdirSync(root, { recursive: true, mode: 0o700 });
  Deno.mkdirSync(state, { recursive: true });
  // Outside `.index`, so that deleting that folder under a running server does not let a second one in.
  const file = Deno.openSync(join(root, ".everkeep.lock"), { read: true, write: true, create: true });
  if (file.tryLockSync(!shared)) return file;
  file.close();
  throw new RootTakenError(root);
}
