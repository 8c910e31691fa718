// People keep the root in git and tidy it by hand. SQLite notices none of that: it goes on writing to a file that was
// deleted or replaced, and all that it acknowledged would go with the process.

import { dirname } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { EverkeepError, messageOf, unavailable } from "../../support/errors.ts";
import { statOrNull } from "../../support/files.ts";
import { log } from "../../support/log.ts";

const CORRUPT = [11, 26];
/** The log lacks pages that its index lists. */
const SHORT_READ = 522;

interface Seen {
  /** Which files stand at the paths. An open file's inode cannot be reused. */
  identity: string;
  content: string;
  isEmpty: boolean;
}

function rescuePath(path: string): string {
  return `${path}.rescued`;
}

/** Puts a rescued journal in the place of whatever is there, and says whether there was one. */
export function adoptRescued(path: string): boolean {
  if (!statOrNull(rescuePath(path))) return false;
  for (const stale of [`${path}-wal`, `${path}-shm`]) if (statOrNull(stale)) Deno.removeSync(stale);
  Deno.renameSync(rescuePath(path), path);
  return true;
}

/** Throws unless every page can be read from disk. */
export function checkPages(connection: DatabaseSync, path: string): void {
  connection.exec("pragma shrink_memory");
  const { quick_check: verdict } = connection.prepare("pragma quick_check(1)").get()!;
  if (verdict !== "ok") throw damaged(path, String(verdict).split("\n").at(-1)!);
}

/** Names the file and the remedy if SQLite found it damaged. Any other error is returned as it is. */
export function explainDamage(error: unknown, path: string): unknown {
  const { errcode = 0 } = error as { errcode?: number };
  return CORRUPT.includes(errcode & 0xff) || errcode === SHORT_READ ? damaged(path, messageOf(error)) : error;
}

function damaged(path: string, reason: string): EverkeepError {
  return unavailable(
    `The journal ${path} is damaged (${reason}). Restore a backup; or stop the server, delete journal.db* there and ` +
      "start again. That rebuilds memory from the markdown, and loses only unflushed messages and queued work",
  );
}

/** Knows an open journal's files, syncs them, and notices when someone else has been at them. */
export class JournalFiles {
  readonly #rootInode: number | null | undefined;
  readonly #log: Deno.FsFile;
  #seen: Seen;
  #loss: unknown;

  constructor(private readonly connection: DatabaseSync, private readonly path: string, private readonly root: string) {
    this.#rootInode = statOrNull(root)?.ino;
    this.#log = Deno.openSync(`${path}-wal`, { write: true });
    this.#seen = this.#look();
  }

  /** Resolves once every commit so far would outlast a power cut. */
  async sync(): Promise<void> {
    try {
      await this.#log.syncData();
    } catch (error) {
      // The system may have dropped the pages, and a later commit would then follow a gap.
      throw this.#loss = unavailable(
        `Cannot store anything: the disk did not take ${this.path} (${messageOf(error)}); check it, then restart`,
      );
    }
  }

  close(): void {
    this.#log.close();
  }

  /** Before a write. Throws, now and from then on, if what is written would not be there after a restart. */
  check(): void {
    const now = this.#checkIdentity();
    if (now.content === this.#seen.content) return;
    // Pages that were overwritten may still be in memory, until they are checked.
    const wasRescued = this.#rescue();
    try {
      checkPages(this.connection, this.path);
      this.#checkNotEmptied();
      this.connection.exec("pragma wal_checkpoint(truncate)");
    } catch (error) {
      throw this.#loss = wasRescued ? this.#lost("overwritten", true) : explainDamage(error, this.path);
    }
    if (wasRescued) Deno.removeSync(rescuePath(this.path));
    this.#seen = this.#checkIdentity();
  }

  /** After a write of our own, and before it is acknowledged. */
  noteWrite(): void {
    const now = this.#checkIdentity();
    // No write of ours empties the file, so someone else did meanwhile.
    if (now.isEmpty) this.check();
    else this.#seen = now;
  }

  #checkIdentity(): Seen {
    if (this.#loss) throw this.#loss;
    const now = this.#look();
    if (now.identity !== this.#seen.identity) throw this.#loss = this.#lost("removed or replaced", this.#rescue());
    return now;
  }

  /** SQLite takes a file of no length for a new database, and finds nothing wrong with it. */
  #checkNotEmptied(): void {
    if (this.connection.prepare("pragma page_count").get()!.page_count === 0) throw damaged(this.path, "it is empty");
  }

  #look(): Seen {
    const files = [statOrNull(this.path), statOrNull(`${this.path}-wal`)];
    return {
      identity: files.map((info) => `${info?.dev}:${info?.ino}`).join(),
      content: files.map((info) => `${info?.size}:${info?.mtime?.getTime()}`).join(),
      isEmpty: files[0]?.size === 0,
    };
  }

  #lost(how: string, wasRescued: boolean): EverkeepError {
    const outcome = wasRescued ? ", which loses nothing" : "";
    const error = unavailable(`Cannot store anything: ${this.path} was ${how} under the server; restart it${outcome}`);
    log.error`${error.message}`;
    return error;
  }

  /**
   * Copies what the connection holds to where the next start takes it from. That is not the journal's own path, which
   * `git stash pop` may be about to fill. A root that was replaced whole is someone else's, and is left alone.
   */
  #rescue(): boolean {
    const draft = `${this.path}.rescuing`;
    try {
      if (Deno.statSync(this.root).ino !== this.#rootInode) return false;
      this.#checkNotEmptied();
      Deno.mkdirSync(dirname(draft), { recursive: true });
      using file = Deno.createSync(draft);
      this.connection.prepare("vacuum into ?").run(draft);
      file.syncSync();
      Deno.renameSync(draft, rescuePath(this.path));
      return true;
    } catch {
      if (statOrNull(draft)) Deno.removeSync(draft);
      return false;
    }
  }
}
