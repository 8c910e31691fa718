import { waitingRun } from "../store/runs/queue.ts";
import { type Bucket, noteActivity, passesGate } from "../store/runs/trigger_states.ts";
import type { Database, Transaction } from "../store/sql/database.ts";
import type { Clock } from "../support/clock.ts";
import { digest } from "../support/hash.ts";
import { log } from "../support/log.ts";
import { fieldOf, type Labels, triggersOf } from "../support/triggers.ts";
import type { EnqueueOptions, RunQueue } from "./run_queue.ts";
import type { AnyStrategy, Registry, Strategy } from "./strategy.ts";

/** Follows a strategy's name, in that of the runs which put its firings to it. */
const FIRING = ":firing";

export interface DispatcherParts<Services> {
  database: Database;
  clock: Clock;
  registry: Registry<Services>;
  queue: RunQueue;
  services(): Services;
}

/** The names that `event_field` has in EverOS's events. */
const LABEL_OF_FIELD: Record<string, keyof Labels> = {
  owner_id: "owner",
  user_id: "owner",
  agent_id: "owner",
  session_id: "session",
};

interface Firing {
  /** Absent if a cron or idle trigger fired. */
  event?: string;
  payload: unknown;
}

/**
 * Turns firings into runs. A firing passes `enabled`, then the strategy's condition, then its gate. A transaction
 * cannot wait for another process, so a firing of a `remote` strategy is first queued as a short run of its own.
 */
export class Dispatcher<Services> {
  constructor(private readonly parts: DispatcherParts<Services>) {}

  /** Returns the ids of the runs that can be waited for. */
  async emit(tx: Transaction, event: string, payload: unknown, urgent: boolean): Promise<string[]> {
    const awaited: string[] = [];
    for (const strategy of this.parts.registry.enabled()) {
      if (!strategy.triggers.some((trigger) => "event" in trigger && trigger.event.name === event)) continue;
      const id = await this.dispatch(tx, strategy, { event, payload }, { urgent: urgent && strategy.awaited });
      if (id && strategy.awaited) awaited.push(id);
    }
    return awaited;
  }

  /** Returns the id of the strategy's run, if it got one now. */
  async dispatch(
    tx: Transaction,
    strategy: AnyStrategy<Services>,
    firing: Firing,
    options: EnqueueOptions = {},
  ): Promise<string | null> {
    const { clock, queue } = this.parts;
    const { event, payload } = firing;
    if (strategy.remote) return await queue.add(tx, this.#firingsOf(strategy), firing, {}).then(() => null);
    if (!this.#accepts(strategy, payload)) return null;
    if (event !== undefined) {
      const idle = triggersOf(strategy, "idle").find((trigger) => trigger.event.name === event);
      if (idle) await noteActivity(tx.sql, bucketOf(strategy, "idle", payload, idle.field), payload, clock.now());
      if (!triggersOf(strategy, "event").some((trigger) => trigger.event.name === event)) return null;
    }
    const { gate } = strategy;
    if (gate && !await passesGate(tx.sql, bucketOf(strategy, "gate", payload, gate.eventField), gate, clock.now())) {
      return null;
    }
    return await queue.add(tx, strategy, payload, { ...options, event });
  }

  /** The strategy with its remote answers about this payload filled in, so that a transaction can dispatch it. */
  async answered(
    { remote, ...strategy }: AnyStrategy<Services>,
    payload: unknown,
    caller: { id: string; signal: AbortSignal },
  ): Promise<AnyStrategy<Services>> {
    if (!remote) return strategy;
    const placement = await remote.place(payload, caller);
    if (!placement) return { ...strategy, when: () => false };
    const { key, labels } = placement;
    const placed = { ...strategy, ...labels && { labels: () => labels }, ...key !== undefined && { key: () => key } };
    const waiting = remote.merge && key !== undefined && await waitingRun(this.parts.database.sql, strategy.name, key);
    if (!waiting) return placed;
    const merged = await remote.merge!(JSON.parse(waiting.payload), payload, caller);
    // If that run has started since, this firing gets one of its own.
    return { ...placed, coalesce: (now) => JSON.stringify(now) === waiting.payload ? merged : undefined };
  }

  /** What executes the runs of this name. */
  strategyNamed(name: string): AnyStrategy<Services> | undefined {
    const { registry } = this.parts;
    const fired = name.endsWith(FIRING) && registry.find(name.slice(0, -FIRING.length));
    return fired ? this.#firingsOf(fired) : registry.find(name);
  }

  /** They go one at a time, so that the runs which they queue are in the order of their events. */
  #firingsOf(strategy: AnyStrategy<Services>): Strategy<Firing, Services> {
    const { maxRetries, timeoutMs, endsOnAbort } = strategy;
    const name = strategy.name + FIRING;
    return {
      ...{ name, maxRetries, timeoutMs, endsOnAbort },
      triggers: [],
      pool: name,
      isTransient: true,
      key: () => name,
      labels: ({ payload }) => strategy.labels?.(payload) ?? {},
      execute: async (run) => {
        const answered = await this.answered(strategy, run.payload.payload, run);
        await run.transaction("dispatch", (tx) => this.dispatch(tx, answered, run.payload));
      },
    };
  }

  /** A firing shares the transaction of an add or a commit, which a fault in a strategy must not undo. */
  #accepts(strategy: AnyStrategy<Services>, payload: unknown): boolean {
    try {
      if (strategy.when && !strategy.when(payload, this.parts.services())) return false;
      const names = [strategy.key?.(payload), ...Object.values(strategy.labels?.(payload) ?? {})];
      if (names.some((name) => typeof (name ?? "") !== "string")) throw new TypeError("a key or label is no string");
      return true;
    } catch (error) {
      log.error`A firing of ${strategy.name} was dropped, since its when, key or labels failed: ${error}`;
      return false;
    }
  }
}

function bucketOf(strategy: AnyStrategy<never>, kind: Bucket["kind"], payload: unknown, field?: string): Bucket {
  const shared = { strategy: strategy.name, kind, bucket: "", scope: null, owner: null, session: null };
  if (field === undefined) return shared;
  const labels = strategy.labels?.(payload) ?? {};
  const value = fieldOf(payload, field) ?? labels[LABEL_OF_FIELD[field]];
  const { scope = null, owner = null, session = null } = labels;
  return { ...shared, bucket: digest(JSON.stringify([field, value])), scope, owner, session };
}
