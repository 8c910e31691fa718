import { addUsage, type Claimed, makeReady, type RunRecord, updateHeld } from "../store/runs/claims.ts";
import { deleteRuns } from "../store/runs/history.ts";
import { suspend } from "../store/runs/waits.ts";
import type { Transaction } from "../store/sql/database.ts";
import { EverkeepError, messageOf } from "../support/errors.ts";
import { log } from "../support/log.ts";
import { explainStorage } from "../support/storage_failure.ts";
import { chargedTo, noUsage, Run, type RunParts, Suspension } from "./run.ts";
import type { RunQueue } from "./run_queue.ts";
import { type AnyStrategy, DEFAULT_MAX_BACKOFF_MS, DEFAULT_RETRIES } from "./strategy.ts";

const KEPT_ERRORS = 10;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** `paused`: it met an outage. `interrupted`: it was cancelled, lost its lease, or the server stopped. */
export type Verdict =
  | { outcome: "success" | "interrupted" }
  | { outcome: "waiting"; waits: readonly string[] }
  | { outcome: "failed" | "dead_letter"; error: string }
  | { outcome: "paused"; error: string; forMs: number; byProvider: boolean };

export interface AttemptParts<Services> extends RunParts {
  queue: RunQueue;
  services(): Services;
  /** For strategies that set none. 0 is no limit. */
  timeoutMs: number;
  /** Wraps each attempt, to time and trace it. */
  observe?(run: Claimed, attempt: () => Promise<Verdict>): Promise<Verdict>;
  /** In [0, 1), for jitter. */
  random?(): number;
}

const INTERRUPTION = new DOMException("The run was cancelled, or its server is stopping", "AbortError");

/** Executes a claimed run and records how that went. */
export class Attempt<Services> {
  readonly #abort = new AbortController();
  readonly #usage = noUsage();
  readonly #maxRetries: number;

  constructor(
    readonly claimed: Claimed,
    private readonly strategy: AnyStrategy<Services> | undefined,
    private readonly parts: AttemptParts<Services>,
  ) {
    this.#maxRetries = strategy?.maxRetries ?? DEFAULT_RETRIES;
  }

  /** Ends it at once, whether or not the strategy heeds its signal: without the lease, it can save nothing more. */
  interrupt(): void {
    this.#abort.abort(INTERRUPTION);
  }

  perform(): Promise<Verdict> {
    const { database, observe = (_, attempt) => attempt() } = this.parts;
    return observe(this.claimed, async () => {
      const verdict = await this.#execute().then((): Verdict => ({ outcome: "success" }), (why) => this.#judge(why));
      await database.write((tx) => this.#record(tx, verdict));
      return verdict;
    });
  }

  async #execute(): Promise<void> {
    const { clock, timeoutMs } = this.parts;
    const { signal } = this.#abort;
    const limit = this.strategy?.timeoutMs ?? timeoutMs;
    const timeOut = (): void => this.#abort.abort(new DOMException(`It ran for ${limit / 1000} s`, "TimeoutError"));
    const cancelTimer = limit > 0 ? clock.after(Math.min(limit, LONGEST_TIMER_MS), timeOut) : undefined;
    const aborted = new Promise((_, reject) =>
      signal.addEventListener("abort", () => {
        if (signal.reason === INTERRUPTION || !this.strategy?.endsOnAbort) reject(signal.reason);
      })
    );
    await Promise.race([chargedTo([this.#usage], () => this.#callStrategy()), aborted]).finally(cancelTimer);
  }

  async #callStrategy(): Promise<void> {
    const { claimed, strategy, parts } = this;
    await parts.probe?.("run.claimed");
    if (!strategy) throw new Error(`There is no strategy ${claimed.strategy}; name its file in ome.toml, then retry`);
    const lease = { claimed, signal: this.#abort.signal, maxRetries: this.#maxRetries, usage: this.#usage };
    await strategy.execute?.(new Run(lease, parts), parts.services());
    await parts.probe?.("run.before_finish");
  }

  #judge(failure: unknown): Verdict {
    const cause = explainStorage(failure);
    if (this.#abort.signal.reason === INTERRUPTION) return { outcome: "interrupted" };
    if (failure instanceof Suspension) return { outcome: "waiting", waits: failure.waits };
    const error = describe(cause);
    if (cause instanceof EverkeepError && cause.retryAfterMs !== undefined) {
      const byProvider = cause.code === "EXTERNAL_SERVICE_UNAVAILABLE";
      return { outcome: "paused", error, forMs: Math.ceil(cause.retryAfterMs), byProvider };
    }
    return { outcome: this.claimed.failures < this.#maxRetries ? "failed" : "dead_letter", error };
  }

  async #record(tx: Transaction, verdict: Verdict): Promise<void> {
    const { claimed, parts: { queue, clock } } = this;
    // Tokens were spent even if the lease was lost.
    if (this.#usage.calls > 0) await addUsage(tx.sql, claimed.id, this.#usage);
    if (!await updateHeld(tx.sql, claimed, { status: "queued", ...this.#changesFor(verdict, clock.now()) })) return;
    if (verdict.outcome === "success") await queue.end(tx, claimed.id, "success");
    if (verdict.outcome === "success" && this.strategy?.isTransient) await deleteRuns(tx.sql, [claimed.id]);
    if (verdict.outcome === "waiting") await suspend(tx.sql, claimed.id, verdict.waits);
    if (verdict.outcome === "interrupted") await makeReady(tx.sql, claimed);
    if (verdict.outcome === "dead_letter") await queue.end(tx, claimed.id, "dead_letter", verdict.error);
    if (verdict.outcome === "failed" || verdict.outcome === "dead_letter") {
      // The message may quote users' text, so it stays in the run's record, which erasure reaches.
      const fields = { run_id: claimed.id, strategy: claimed.strategy, outcome: verdict.outcome };
      tx.afterCommit(() => log.with(fields).warn`Run ${claimed.id} failed with ${verdict.error.split(":")[0]}`);
    }
  }

  #changesFor(verdict: Verdict, now: number): Partial<RunRecord> {
    if (verdict.outcome === "waiting") return { error: null };
    if (!("error" in verdict)) return {};
    const { error } = verdict;
    if (verdict.outcome === "paused") return { error, run_at: now + verdict.forMs };
    const { failures, attempt_errors } = this.claimed;
    const jitter = Math.round((this.parts.random ?? Math.random)() * 500);
    return {
      error,
      failures: failures + 1,
      attempt_errors: JSON.stringify([...JSON.parse(attempt_errors ?? "[]"), error].slice(-KEPT_ERRORS)),
      run_at: now + Math.min(1000 * 2 ** failures, this.strategy?.maxBackoffMs ?? DEFAULT_MAX_BACKOFF_MS) + jitter,
    };
  }
}

/** Short, and storable in any database. */
function describe(error: unknown): string {
  const text = `${error instanceof Error ? error.name : "Error"}: ${messageOf(error)}`;
  return text.slice(0, 500).replaceAll("\0", "").toWellFormed();
}
