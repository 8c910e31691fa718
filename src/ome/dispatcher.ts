import type { Transaction } from "../store/sql/database.ts";
import type { Clock } from "../support/clock.ts";
import type { EventType } from "../support/events.ts";
import { log } from "../support/log.ts";
import type { Registry } from "./registry.ts";
import type { EnqueueOptions, RunQueue } from "./run_queue.ts";
import type { AnyStrategy } from "./strategy.ts";
import { noteActivity, passesGate } from "./trigger_states.ts";
import { triggersOf } from "./triggers.ts";

export interface DispatcherParts<Services> {
  clock: Clock;
  registry: Registry<Services>;
  queue: RunQueue;
  services(): Services;
}

/** Turns firings into runs. A firing passes `enabled`, then the strategy's condition, then its gate. */
export class Dispatcher<Services> {
  constructor(private readonly parts: DispatcherParts<Services>) {}

  /** Returns the ids of the runs that can be waited for. */
  async emit<Payload>(tx: Transaction, type: EventType<Payload>, payload: Payload, urgent: boolean): Promise<string[]> {
    const listens = ({ event }: { event: EventType<unknown> }): boolean => event.name === type.name;
    const awaited: string[] = [];
    for (const strategy of this.parts.registry.enabled()) {
      const idle = triggersOf(strategy, "idle").find(listens);
      if (idle && this.#accepts(strategy, payload)) {
        await noteActivity(tx.sql, strategy, idle, payload, this.parts.clock.now());
      }
      if (!triggersOf(strategy, "event").some(listens)) continue;
      const id = await this.fire(tx, strategy, payload, { urgent: urgent && strategy.awaited });
      if (id && strategy.awaited) awaited.push(id);
    }
    return awaited;
  }

  /** Returns the id of the run, or null if the condition or the gate held the firing back. */
  async fire(
    tx: Transaction,
    strategy: AnyStrategy<Services>,
    payload: unknown,
    options: EnqueueOptions = {},
  ): Promise<string | null> {
    const { clock, queue } = this.parts;
    if (!this.#accepts(strategy, payload)) return null;
    if (strategy.gate && !await passesGate(tx.sql, strategy, strategy.gate, payload, clock.now())) return null;
    return await queue.add(tx, strategy, payload, options);
  }

  /** A firing shares the transaction of an add or a commit, which a fault in a user's strategy must not undo. */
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
