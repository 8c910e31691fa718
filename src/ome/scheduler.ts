import { endLeasesAndBackoffs, makeReady } from "../store/runs/claims.ts";
import { isBusy } from "../store/runs/counts.ts";
import { clearErrors, deleteMatching, lockResumableRuns, type RunFilter, trimHistory } from "../store/runs/history.ts";
import { dismissDeadLetter } from "../store/runs/queue.ts";
import { dropResults, forgetReads, saveStepIfResumable } from "../store/runs/steps.ts";
import { deliver, forgetEvents } from "../store/runs/waits.ts";
import type { Transaction } from "../store/sql/database.ts";
import type { Settlement } from "../store/writer.ts";
import type { EventType } from "../support/events.ts";
import { randomHex } from "../support/hash.ts";
import { Routine } from "../support/routine.ts";
import type { Labels } from "../support/triggers.ts";
import type { AttemptParts } from "./attempt.ts";
import { Dispatcher } from "./dispatcher.ts";
import { type EnqueueOptions, RunQueue } from "./run_queue.ts";
import { type AnyStrategy, Registry, type Strategy } from "./strategy.ts";
import { Timetable } from "./timetable.ts";
import { type Outcome, Watchers } from "./watchers.ts";
import { Workers } from "./workers.ts";

/** For the remote functions of a strategy that is fired by hand. */
const FIRING_TIMEOUT_MS = 60_000;

export interface SchedulerParts<Services> extends Omit<AttemptParts<Services>, "queue" | "emit"> {
  strategies: AnyStrategy<Services>[];
  /** Places in each pool. */
  maxConcurrent: number;
  retentionMs: number;
  /** Of cron triggers. */
  timezone: string;
  /** Whom an event is about, so that erasing them reaches the runs that waited for it. */
  labelsOfEvent?: (payload: unknown) => Labels;
}

/** Runs strategies durably from the `runs` table. Any number of nodes can share one. */
export class Scheduler<Services> {
  readonly registry: Registry<Services>;
  readonly #queue: RunQueue;
  readonly #dispatcher: Dispatcher<Services>;
  readonly #workers: Workers<Services>;
  readonly #watchers: Watchers;
  readonly #timetable: Routine;
  readonly #routines: Routine[];

  constructor(private readonly parts: SchedulerParts<Services>) {
    const { clock, database } = parts;
    const announce = (runId: string): void => this.#watchers.announce(runId);
    const registry = this.registry = new Registry(parts.strategies);
    const queue = this.#queue = new RunQueue({ clock, onReady: () => this.#workers.wake(), onEnded: announce });
    const dispatcher = this.#dispatcher = new Dispatcher({ ...parts, registry, queue });
    const timetable = new Timetable({ ...parts, registry, queue, dispatcher });
    this.#workers = new Workers({
      ...parts,
      strategyNamed: (name) => dispatcher.strategyNamed(name),
      queue,
      emit: this.emit.bind(this),
      onAttemptEnded: announce,
    });
    this.#watchers = new Watchers(database, () => this.#workers.stopped);
    this.#timetable = new Routine("Firing cron and idle triggers", clock, 1000, () => timetable.fireDue());
    this.#routines = [this.#timetable, new Routine("Forgetting old runs", clock, 60_000, () => this.#trimHistory())];
  }

  start(): void {
    for (const part of [this.#workers, ...this.#routines]) part.start();
  }

  /** Gives runs under way `graceMs` to end, then aborts them and hands their leases back. */
  async stop(graceMs: number): Promise<void> {
    await Promise.all([this.#workers.stop(graceMs), ...this.#routines.map((routine) => routine.stop())]);
  }

  /** Ends every lease and backoff at once. Only for a process that knows it is alone on the database. */
  async reclaimAll(): Promise<void> {
    await this.parts.database.write(({ sql }) => endLeasesAndBackoffs(sql));
  }

  /** Ends the waits for an event and fires each strategy that listens. Returns the runs that can be waited for. */
  async emit<Payload>(
    tx: Transaction,
    { name }: EventType<Payload>,
    payload: Payload,
    urgent = false,
  ): Promise<string[]> {
    const { clock, labelsOfEvent } = this.parts;
    if (await deliver(tx.sql, name, payload, clock.now(), labelsOfEvent) > 0) {
      tx.afterCommit(() => this.#workers.wake());
    }
    return await this.#dispatcher.emit(tx, name, payload, urgent);
  }

  /** Fires one strategy now, enabled or not. Returns null if its condition or its gate holds it back. */
  async fire(strategy: AnyStrategy<Services>, payload: unknown): Promise<string | null> {
    const limit = Math.ceil(Math.min(strategy.timeoutMs || Infinity, FIRING_TIMEOUT_MS));
    const caller = { id: randomHex(), signal: AbortSignal.timeout(limit) };
    const answered = await this.#dispatcher.answered(strategy, payload, caller);
    return await this.parts.database.write((tx) =>
      this.#dispatcher.dispatch(tx, answered, { payload }, { delayMs: 0 })
    );
  }

  /** Fires the cron and idle triggers that are due, without waiting for their next look. */
  fireDue(): Promise<void> {
    this.#timetable.wake();
    return this.#timetable.idle();
  }

  /** Queues a run whatever the strategy's triggers, condition and gate say. */
  enqueue<Payload>(
    tx: Transaction,
    strategy: Strategy<Payload, Services>,
    payload: Payload,
    options: EnqueueOptions = {},
  ): Promise<string> {
    return this.#queue.add(tx, strategy, payload, options);
  }

  /** Records a memory commit's step and events, in the transaction that completes it. */
  async settle(tx: Transaction, { events, step }: Settlement): Promise<void> {
    if (step) await saveStepIfResumable(tx.sql, { ...step, isEffect: true }, this.parts.clock.now());
    for (const { name, payload } of events) await this.emit(tx, { name }, payload);
  }

  /** Gives a dead letter fresh retries. It goes on from its saved steps. Says whether it was one. */
  retry(tx: Transaction, runId: string): Promise<boolean> {
    return this.#queue.revive(tx, runId);
  }

  /** Ends the matching runs that are unfinished, aborting their attempts, and dismisses the dead letters. */
  async cancel(tx: Transaction, filter: RunFilter): Promise<void> {
    const runs = await this.#interrupt(tx, filter);
    for (const { id, status } of runs) {
      if (status !== "dead_letter") await this.#queue.end(tx, id, "cancelled");
      // Also a run that an earlier turn of this loop made one.
      await dismissDeadLetter(tx.sql, id);
      await dropResults(tx.sql, id);
    }
  }

  /**
   * Cancels the matching runs and deletes every trace of them: rows, steps, gate counts and idle deadlines. Other runs
   * that took an event with these labels forget it and what they have read, and so wait again.
   */
  async purge(tx: Transaction, filter: Omit<RunFilter, "id">): Promise<void> {
    await this.cancel(tx, filter);
    await deleteMatching(tx.sql, filter);
    for (const id of await forgetEvents(tx.sql, filter)) await this.rewind(tx, { id });
  }

  /** Makes the matching runs forget what they have read and start again. Their effects stay done. */
  async rewind(tx: Transaction, filter: RunFilter): Promise<void> {
    for (const { id, status } of await this.#interrupt(tx, filter)) {
      await forgetReads(tx.sql, id);
      if (status === "running") await makeReady(tx.sql, { id });
    }
    await clearErrors(tx.sql, filter);
    tx.afterCommit(() => this.#workers.wake());
  }

  /** Waits until all of these runs have ended, an attempt has failed, or `timeoutMs` has passed. */
  outcomeOf(runIds: readonly string[], timeoutMs: number): Promise<Outcome> {
    return this.#watchers.outcomeOf(runIds, timeoutMs);
  }

  /** Waits until these runs have ended, retries included, and no other is due or under way. Says whether that came. */
  async idleAfter(runIds: readonly string[], timeoutMs: number): Promise<boolean> {
    const { database, clock } = this.parts;
    const isIdle = async (): Promise<true | undefined> =>
      await isBusy(database.sql, runIds, clock.now()) ? undefined : true;
    return await this.#watchers.until(timeoutMs, isIdle, runIds) ?? false;
  }

  /** Strategies whose background runs wait for a provider. */
  pausedStrategies(): string[] {
    return this.#workers.pausedStrategies();
  }

  /** Locks the matching runs that could still go on, and aborts their attempts after the commit. Newest first. */
  async #interrupt(tx: Transaction, filter: RunFilter): Promise<{ id: string; status: string }[]> {
    const runs = await lockResumableRuns(tx.sql, filter);
    tx.afterCommit(() => this.#workers.interrupt(new Set(runs.map(({ id }) => id))));
    return runs;
  }

  #trimHistory(): Promise<void> {
    const { database, clock, retentionMs } = this.parts;
    return trimHistory(database, this.registry.all().map(({ name }) => name), clock.now() - retentionMs);
  }
}
