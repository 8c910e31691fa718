import { rmSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PREFIX = "everkeep-scratch-";
const LOCK = ".lock";

export interface ScratchFolder extends Disposable {
  path: string;
}

/** A temporary folder that goes when it is disposed of or, if this process is killed, at the next `sweepScratch`. */
export function scratchFolder(): ScratchFolder {
  const path = Deno.makeTempDirSync({ prefix: PREFIX });
  const held = new DisposableStack();
  held.defer(() => remove(path));
  const lock = held.use(Deno.createSync(join(path, LOCK)));
  lock.lockSync(true);
  // An empty one is about to be locked, so a sweep leaves it.
  lock.writeSync(new Uint8Array(1));
  return { path, [Symbol.dispose]: () => held.dispose() };
}

/** Removes the scratch folders of processes that are gone. They may hold a user's document or chats. */
export async function sweepScratch(): Promise<void> {
  for (const name of (await readdir(tmpdir())).filter((name) => name.startsWith(PREFIX))) {
    try {
      using lock = Deno.openSync(join(tmpdir(), name, LOCK));
      if (lock.statSync().size > 0 && lock.tryLockSync(true)) remove(join(tmpdir(), name));
    } catch {
      // It is another user's, or has just gone.
    }
  }
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}
