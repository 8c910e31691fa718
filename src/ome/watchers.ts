import { shortOfSuccess } from "../store/runs/queue.ts";
import type { Database } from "../store/sql/database.ts";
import { endsWithin } from "../support/pacing.ts";

/** For changes on other nodes. Those on this one are announced. */
const POLL_MS = 100;

/** `delayed`: an attempt failed and another will follow, or the wait ran out. */
export type Outcome = "success" | "failed" | "delayed";

/** Callers who wait for runs. They wait in real time, whatever the engine's clock says. */
export class Watchers {
  readonly #waiting = new Set<{ runIds: readonly string[]; wake(): void }>();

  constructor(private readonly database: Database, private readonly isStopped: () => boolean) {}

  announce(runId: string): void {
    for (const { runIds, wake } of this.#waiting) if (runIds.includes(runId)) wake();
  }

  async outcomeOf(runIds: readonly string[], timeoutMs: number): Promise<Outcome> {
    if (runIds.length === 0) return "success";
    return await this.until(timeoutMs, () => this.#outcomeNow(runIds), runIds) ?? "delayed";
  }

  /** Asks until there is an answer, and at once when one of `runIds` changes. Undefined if time runs out. */
  async until<T>(
    timeoutMs: number,
    ask: () => Promise<T | undefined>,
    runIds: readonly string[],
  ): Promise<T | undefined> {
    const deadline = performance.now() + timeoutMs;
    while (true) {
      const { promise: changed, resolve: wake } = Promise.withResolvers<void>();
      const watcher = { runIds, wake };
      this.#waiting.add(watcher);
      try {
        const answer = await ask();
        const leftMs = deadline - performance.now();
        if (answer !== undefined || leftMs <= 0 || this.isStopped()) return answer;
        await endsWithin(Math.min(POLL_MS, leftMs), changed);
      } finally {
        this.#waiting.delete(watcher);
      }
    }
  }

  async #outcomeNow(runIds: readonly string[]): Promise<Outcome | undefined> {
    const runs = await shortOfSuccess(this.database.sql, runIds);
    if (runs.length === 0) return "success";
    if (runs.some(({ finished_at }) => finished_at !== null)) return "failed";
    return runs.some(({ error, errorAhead }) => error ?? errorAhead) ? "delayed" : undefined;
  }
}
