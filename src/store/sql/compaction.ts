import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "./database.ts";

/** Writers wait during a compaction, so the next one leaves them this many times as long, up to a limit. */
const REST_FACTOR = 10;
const MAX_REST_MS = 3000;

/** Spaces out the rewrites that rid a database's files of deleted rows. */
export class Compaction {
  readonly #closing = new AbortController();
  #next: Promise<void> | null = null;
  #last: Promise<unknown> = Promise.resolve();
  #restsUntil = 0;

  constructor(private readonly rewrite: () => Promise<void>) {}

  /** Resolves after a compaction that began after this call. Callers share one where they can. */
  request(): Promise<void> {
    if (!this.#next) {
      this.#next = this.#last.then(() => this.#restThenCompact());
      this.#last = this.#next.catch(() => {});
    }
    return this.#next;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#last;
  }

  async #restThenCompact(): Promise<void> {
    await sleep(Math.max(0, this.#restsUntil - performance.now()), null, { signal: this.#closing.signal });
    this.#next = null;
    const started = performance.now();
    try {
      await this.rewrite();
    } finally {
      this.#restsUntil = performance.now() + Math.min((performance.now() - started) * REST_FACTOR, MAX_REST_MS);
    }
  }
}

/** Why the compaction that an erasure asked for failed when a node last tried it, or null. It is tried until it works. */
export async function compactionFailure(sql: Sql): Promise<string | null> {
  const run = await sql.selectFrom("runs").select("error").where("strategy", "=", "compact_journal")
    .where("task_type", "is", null).where("status", "in", ["queued", "running"]).where("error", "is not", null)
    .executeTakeFirst();
  return run?.error ?? null;
}
