import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { unavailable } from "../../support/errors.ts";
import { hashedPath } from "../../support/files.ts";
import { KeyedQueue } from "../../support/keyed_queue.ts";
import type { Database } from "../sql/database.ts";
import type { Folders } from "./folders.ts";

const PATIENCE_MS = 3000;
const MAX_PAUSE_MS = 8;

/** One job at a time for each owner, among all the nodes that there are. Locks for different purposes are separate. */
export function locksFor({ database, folders }: { database: Database; folders: Folders }, purpose: string): KeyedQueue {
  return database.shared ? new OwnerLocks(folders, purpose) : new KeyedQueue();
}

/**
 * One writer per owner among all the nodes on a volume. A lease cannot stop a paused node from renaming a file when
 * it wakes, so this is a file lock, which stays with that node until it goes on or dies. Other writers to that one
 * owner give up and come back later, which keeps them from filling the pool of runs.
 */
export class OwnerLocks extends KeyedQueue {
  /** Shared by an owner's whole queue, so that its members do not wait one after another. */
  readonly #blockedSince = new Map<string, number>();

  constructor(private readonly folders: Folders, private readonly purpose: string) {
    super();
  }

  override run<T>(key: string, job: () => Promise<T>): Promise<T> {
    const followsOurOwn = this.isBusy(key);
    return super.run(key, async () => {
      // Without a gap, a busy node would never let the others in.
      if (followsOurOwn) await pause();
      using file = this.#open(key);
      await this.#lock(key, file);
      return await job();
    }).finally(() => this.isBusy(key) || this.#blockedSince.delete(key));
  }

  /** Does nothing, and says so, if another node has the lock. */
  async runIfFree(key: string, job: () => Promise<void>): Promise<boolean> {
    using file = this.#open(key);
    if (!file.tryLockSync(true)) return false;
    await job();
    return true;
  }

  /** The file is empty and stays: deleting it would let two nodes lock different files of one name. */
  #open(key: string): Deno.FsFile {
    const path = hashedPath(join(this.folders.state, "locks", this.purpose), key);
    Deno.mkdirSync(dirname(path), { recursive: true });
    return Deno.openSync(path, { write: true, create: true });
  }

  /** Polls, since a wait in the kernel could not be given up. */
  async #lock(key: string, file: Deno.FsFile): Promise<void> {
    while (!file.tryLockSync(true)) {
      if (performance.now() - this.#blockedSince.getOrInsert(key, performance.now()) > PATIENCE_MS) {
        throw unavailable("Another node is writing this memory; try again shortly");
      }
      await pause();
    }
    this.#blockedSince.delete(key);
  }
}

function pause(): Promise<void> {
  return sleep(Math.random() * MAX_PAUSE_MS);
}
