import type { Database, Transaction } from "../store/database.ts";
import type { Settlement } from "../store/writer.ts";
import type { Clock } from "../support/clock.ts";
import { EverkeepError, messageOf } from "../support/errors.ts";
import type { EventType } from "../support/events.ts";
import { randomHex } from "../support/hash.ts";
import { log } from "../support/log.ts";
import { endsWithin } from "../support/pacing.ts";
import type { Probe } from "../support/probe.ts";
import { Routine } from "../support/routine.ts";
import { Run } from "./run.ts";
import { type Claimed, claimRuns, forgetRunsFinishedBefore, insertRun, saveStep, updateHeld } from "./run_table.ts";
import type { AnyStrategy, Strategy } from "./strategy.ts";

const LEASE_MS = 10_000;
const POLL_MS = 500;
const DEFAULT_RETRIES = 2;

export interface SchedulerParts<Services> {
  database: Database;
  clock: Clock;
  strategies: AnyStrategy<Services>[];
  services(): Services;
  maxConcurrent: number;
  retentionMs: number;
  probe?: Probe;
}

export interface EnqueueOptions {
  id?: string;
  urgent?: boolean;
  taskType?: string;
  /** Record it as already done. */
  finished?: boolean;
}

/** `delayed`: an attempt failed and another will follow, or the wait ran out. */
export type Outcome = "success" | "failed" | "delayed";

/** Runs strategies durably from the `runs` table. */
export class Scheduler<Services> {
  readonly #active = new Map<Claimed, { abort: AbortController; ended: Promise<void> }>();
  readonly #routines: Routine[];
  readonly #claiming: Routine;
  #anyEnded = Promise.withResolvers<void>();

  constructor(private readonly parts: SchedulerParts<Services>) {
    const { clock, database, retentionMs } = parts;
    this.#claiming = new Routine("Claiming runs", clock, POLL_MS, () => this.#claim());
    this.#routines = [
      this.#claiming,
      new Routine("Renewing leases", clock, LEASE_MS / 4, () => this.#renewLeases()),
      new Routine(
        "Forgetting runs",
        clock,
        3_600_000,
        () => database.write((tx) => forgetRunsFinishedBefore(tx.sql, clock.now() - retentionMs)),
      ),
    ];
  }

  start(): void {
    for (const routine of this.#routines) routine.start();
  }

  /** Ends every lease at once. Only for a process that knows it is alone on the database. */
  async reclaimAll(): Promise<void> {
    await this.parts.database.write((tx) =>
      tx.sql.updateTable("runs").set({ run_at: 0 }).where("finished_at", "is", null).execute()
    );
  }

  /** Gives runs under way `graceMs` to end, then aborts them. They go on at the next start. */
  async stop(graceMs: number): Promise<void> {
    await Promise.all(this.#routines.map((routine) => routine.stop()));
    await endsWithin(graceMs, Promise.all([...this.#active.values()].map(({ ended }) => ended)));
    for (const { abort } of this.#active.values()) abort.abort();
  }

  /** Queues a run of each strategy that listens, and returns the ids of those that can be waited for. */
  async emit<Payload>(tx: Transaction, type: EventType<Payload>, payload: Payload, urgent = false): Promise<string[]> {
    const awaited: string[] = [];
    for (const strategy of this.parts.strategies) {
      if (!strategy.triggers.some(({ event }) => event.name === type.name)) continue;
      const id = await this.enqueue(tx, strategy, payload, { urgent: urgent && strategy.awaited });
      if (strategy.awaited) awaited.push(id);
    }
    return awaited;
  }

  async enqueue<Payload>(
    tx: Transaction,
    strategy: Strategy<Payload, Services>,
    payload: Payload,
    { id = randomHex(), urgent, taskType, finished }: EnqueueOptions = {},
  ): Promise<string> {
    const now = this.parts.clock.now();
    const { scope = null, owner = null, session = null } = strategy.labels?.(payload) ?? {};
    await insertRun(tx.sql, {
      id,
      strategy: strategy.name,
      key: strategy.key?.(payload) ?? id,
      status: finished ? "success" : "queued",
      run_at: now,
      urgent: urgent ? 1 : 0,
      payload: JSON.stringify(payload),
      scope,
      owner,
      session,
      task_type: taskType ?? null,
      created_at: now,
      finished_at: finished ? now : null,
    });
    if (!finished) tx.afterCommit(() => this.#claiming.wake());
    return id;
  }

  /** Records a memory commit's step and events, in the transaction that completes it. */
  async settle(tx: Transaction, { events, step }: Settlement): Promise<void> {
    if (step) await saveStep(tx.sql, step, this.parts.clock.now());
    for (const { name, payload } of events) await this.emit(tx, { name }, payload);
  }

  /** Waits until all of these runs have ended, one has met a setback, or `timeoutMs` has passed. */
  async outcomeOf(runIds: readonly string[], timeoutMs: number): Promise<Outcome> {
    const deadline = performance.now() + timeoutMs;
    while (runIds.length > 0) {
      const { promise: changed } = this.#anyEnded;
      const runs = await this.parts.database.sql.selectFrom("runs").select(["status", "error"])
        .where("id", "in", runIds).where("status", "!=", "success").execute();
      if (runs.length === 0) break;
      if (runs.some(({ status }) => status === "dead_letter" || status === "cancelled")) return "failed";
      const isLate = performance.now() >= deadline || this.#claiming.stopped;
      if (isLate || runs.some(({ status, error }) => status === "queued" && error !== null)) return "delayed";
      await endsWithin(POLL_MS, changed);
    }
    return "success";
  }

  async #claim(): Promise<void> {
    const { database, clock, maxConcurrent } = this.parts;
    if (this.#active.size >= maxConcurrent) return;
    const claimed = await database.write((tx) =>
      claimRuns(tx.sql, { now: clock.now(), until: clock.now() + LEASE_MS, limit: maxConcurrent - this.#active.size })
    );
    for (const run of claimed) {
      const abort = new AbortController();
      const ended = this.#attempt(run, abort.signal)
        .catch((error) =>
          log.error`Cannot record the end of run ${run.id}, which will be tried again: ${messageOf(error)}`
        )
        .then(() => {
          this.#active.delete(run);
          this.#anyEnded.resolve();
          this.#anyEnded = Promise.withResolvers();
          this.#claiming.wake();
        });
      this.#active.set(run, { abort, ended });
    }
  }

  async #attempt(claimed: Claimed, signal: AbortSignal): Promise<void> {
    const { database, clock, strategies, services, probe } = this.parts;
    const strategy = strategies.find(({ name }) => name === claimed.strategy);
    try {
      await probe?.("run.claimed");
      if (!strategy) throw new Error(`There is no strategy ${claimed.strategy}`);
      await strategy.execute(new Run(claimed, signal, this.parts), services());
      await probe?.("run.before_finish");
      await database.write(async (tx) => {
        if (!await updateHeld(tx.sql, claimed, { status: "success", error: null, finished_at: clock.now() })) return;
        await tx.sql.deleteFrom("steps").where("run_id", "=", claimed.id).execute();
      });
    } catch (error) {
      if (!signal.aborted) await this.#recordFailure(claimed, error, strategy?.maxRetries ?? DEFAULT_RETRIES);
    }
  }

  async #recordFailure(claimed: Claimed, cause: unknown, maxRetries: number): Promise<void> {
    const { database, clock } = this.parts;
    const pause = cause instanceof EverkeepError ? cause.retryAfterMs : undefined;
    const failures = claimed.failures + (pause === undefined ? 1 : 0);
    const error = `${cause instanceof Error ? cause.name : "Error"}: ${messageOf(cause)}`.slice(0, 500);
    const backoff = pause ?? Math.min(1000 * 2 ** claimed.failures, 10_000) + Math.round(Math.random() * 500);
    if (pause === undefined) log.warn`Run ${claimed.id} of ${claimed.strategy} failed: ${error}`;
    await database.write((tx) =>
      updateHeld(tx.sql, claimed, {
        failures,
        error,
        ...failures > maxRetries
          ? { status: "dead_letter", finished_at: clock.now() }
          : { status: "queued", run_at: clock.now() + backoff },
      })
    );
  }

  async #renewLeases(): Promise<void> {
    const { database, clock } = this.parts;
    if (this.#active.size === 0) return;
    await database.write(async (tx) => {
      for (const [run, { abort }] of this.#active) {
        if (!await updateHeld(tx.sql, run, { run_at: clock.now() + LEASE_MS })) abort.abort();
      }
    });
  }
}
