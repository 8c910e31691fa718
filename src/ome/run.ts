import type { Database, Transaction } from "../store/database.ts";
import type { CommitStep } from "../store/writer.ts";
import type { Clock } from "../support/clock.ts";
import type { Probe } from "../support/probe.ts";
import { type Claimed, holdsLease, savedStep, saveStep } from "./run_table.ts";

export class LeaseLostError extends Error {
  override readonly name = "LeaseLostError";

  constructor(runId: string) {
    super(`Run ${runId} was cancelled or has passed to another attempt`);
  }
}

/** One attempt at a run, as its strategy sees it. Code between steps runs again on every attempt. */
export class Run<Payload> {
  readonly id: string;
  readonly payload: Payload;

  constructor(
    private readonly claimed: Claimed,
    /** Aborted on timeout, cancellation and shutdown. Pass it to anything slow. */
    readonly signal: AbortSignal,
    private readonly parts: { database: Database; clock: Clock; probe?: Probe },
  ) {
    this.id = claimed.id;
    this.payload = JSON.parse(claimed.payload);
  }

  /** Does `work` and saves its JSON result, which later attempts get instead. A crash can repeat unsaved work. */
  async step<T>(name: string, work: () => Promise<T> | T): Promise<T> {
    const saved = await this.#saved(name);
    if (saved) return saved.result as T;
    const result = await work();
    await this.parts.probe?.("step.before_checkpoint");
    return await this.#checkpoint(name, () => Promise.resolve(result));
  }

  /** A step made of queries. They are committed with its result, so they happen exactly once. */
  async transaction<T>(name: string, work: (tx: Transaction) => Promise<T>): Promise<T> {
    const saved = await this.#saved(name);
    if (saved) return saved.result as T;
    await this.parts.probe?.("step.before_checkpoint");
    return await this.#checkpoint(name, work);
  }

  /** Makes a commit to memory a step of this run: `writer.commit(owner, plan, run.once("save"))`. */
  once(name: string): CommitStep {
    return { runId: this.id, name, saved: () => this.#saved(name), checkLease: (tx) => this.#checkLease(tx) };
  }

  #saved(name: string): Promise<{ result: unknown } | undefined> {
    this.signal.throwIfAborted();
    return this.claimed.attempt === 1 ? Promise.resolve(undefined) : savedStep(this.parts.database.sql, this.id, name);
  }

  #checkpoint<T>(name: string, work: (tx: Transaction) => Promise<T>): Promise<T> {
    return this.parts.database.write(async (tx) => {
      await this.#checkLease(tx);
      const result = await work(tx);
      await saveStep(tx.sql, { runId: this.id, name, result }, this.parts.clock.now());
      return result;
    });
  }

  async #checkLease(tx: Transaction): Promise<void> {
    if (!await holdsLease(tx.sql, this.claimed)) throw new LeaseLostError(this.id);
  }
}
