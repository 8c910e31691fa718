import { type Claimed, claimRuns, dueRuns, poolsWithReadyRuns, updateHeld, wakeRun } from "../store/runs/claims.ts";
import type { Transaction } from "../store/sql/database.ts";
import { messageOf } from "../support/errors.ts";
import { log } from "../support/log.ts";
import { endsWithin } from "../support/pacing.ts";
import { Routine } from "../support/routine.ts";
import { Attempt, type AttemptParts, type Verdict } from "./attempt.ts";
import { POOLS } from "./run_queue.ts";
import type { AnyStrategy } from "./strategy.ts";

const LEASE_MS = 10_000;
const POLL_MS = 250;
/** Tells the other nodes of runs that this one has no place for. */
const RUNS_WAITING = "runs";

export interface WorkersParts<Services> extends AttemptParts<Services> {
  strategyNamed(name: string): AnyStrategy<Services> | undefined;
  /** Places in each pool. */
  maxConcurrent: number;
  onAttemptEnded(runId: string): void;
}

/** This node's pools. They claim ready runs, keep their leases alive and hand them back on a stop. */
export class Workers<Services> {
  readonly #active = new Map<Attempt<Services>, Promise<void>>();
  /** Strategies whose provider is down, and until when. Their other runs would only meet the same outage. */
  readonly #paused = new Map<string, number>();
  readonly #claiming: Routine;
  readonly #renewing: Routine;

  constructor(private readonly parts: WorkersParts<Services>) {
    this.#claiming = new Routine("Claiming runs", parts.clock, POLL_MS, () => this.#claim());
    this.#renewing = new Routine("Renewing leases", parts.clock, LEASE_MS / 4, async () => {
      if (this.#active.size > 0) await parts.database.write((tx) => this.#renew(tx));
    });
    parts.database.listen(RUNS_WAITING, () => this.wake());
  }

  get stopped(): boolean {
    return this.#claiming.stopped;
  }

  start(): void {
    this.#claiming.start();
    this.#renewing.start();
  }

  wake(): void {
    this.#claiming.wake();
  }

  /** Gives attempts `graceMs` to end. The rest are interrupted, and any node can take their runs at once. */
  async stop(graceMs: number): Promise<void> {
    await this.#claiming.stop();
    if (graceMs > 0) await endsWithin(graceMs, Promise.all(this.#active.values()));
    for (const attempt of this.#active.keys()) attempt.interrupt();
    await Promise.all([...this.#active.values(), this.#renewing.stop()]);
  }

  /** Other nodes learn that they have lost a run when they next renew its lease. */
  interrupt(runIds: ReadonlySet<string>): void {
    for (const attempt of this.#active.keys()) if (runIds.has(attempt.claimed.id)) attempt.interrupt();
  }

  pausedStrategies(): string[] {
    const now = this.parts.clock.now();
    for (const [name, until] of this.#paused) if (until <= now) this.#paused.delete(name);
    return [...this.#paused.keys()];
  }

  /** Looks before it writes, so that an idle or busy node costs a few index reads. */
  async #claim(): Promise<void> {
    await this.#wakeDue();
    const pools = await Array.fromAsync(poolsWithReadyRuns(this.parts.database.sql));
    if (pools.some((pool) => this.#placesIn(pool) <= 0)) this.parts.database.notify(RUNS_WAITING);
    const claims = pools.filter((pool) => this.#placesIn(pool) > 0).map((pool) => this.#claimFrom(pool));
    // No claim may outlive its turn, or the next turn would count its places as free.
    await Promise.allSettled(claims);
    await Promise.all(claims);
  }

  async #claimFrom(pool: string): Promise<void> {
    const { database, clock } = this.parts;
    const except = pool === POOLS.urgent || pool === POOLS.awaited ? [] : this.pausedStrategies();
    const runs = await database.write(({ sql }) => {
      const [now, limit] = [clock.now(), this.#placesIn(pool)];
      return claimRuns(sql, database.dialect, { pool, except, limit, now, until: now + LEASE_MS });
    });
    for (const run of runs) this.#begin(run);
  }

  async #wakeDue(): Promise<void> {
    const { database, clock } = this.parts;
    const now = clock.now();
    const due = await dueRuns(database.sql, { now });
    if (due.length === 0) return;
    await database.write(async (tx) => {
      // After a suspend or a jump of the clock, our own leases look lapsed too.
      await this.#renew(tx);
      for (const { id } of due) await wakeRun(tx.sql, id, now);
    });
    this.wake();
  }

  #placesIn(pool: string): number {
    return this.parts.maxConcurrent - [...this.#active.keys()].filter(({ claimed }) => claimed.pool === pool).length;
  }

  #begin(run: Claimed): void {
    const attempt = new Attempt(run, this.parts.strategyNamed(run.strategy), this.parts);
    const ended = attempt.perform()
      .then((verdict) => this.#heed(run, verdict))
      .catch((error) => log.error`Cannot record the end of run ${run.id}, which will go on later: ${messageOf(error)}`)
      .then(() => {
        this.#active.delete(attempt);
        this.parts.onAttemptEnded(run.id);
        this.wake();
      });
    this.#active.set(attempt, ended);
  }

  #heed({ strategy }: Claimed, verdict: Verdict): void {
    if (verdict.outcome !== "paused" || !verdict.byProvider) return;
    this.#paused.set(strategy, this.parts.clock.now() + verdict.forMs);
  }

  async #renew({ sql }: Transaction): Promise<void> {
    for (const attempt of [...this.#active.keys()]) {
      if (!await updateHeld(sql, attempt.claimed, { run_at: this.parts.clock.now() + LEASE_MS })) attempt.interrupt();
    }
  }
}
