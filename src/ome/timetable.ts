import {
  addAlarm,
  type Alarm,
  allAlarms,
  deleteAlarm,
  moveAlarm,
  quietBuckets,
  takeQuiet,
} from "../store/runs/trigger_states.ts";
import { type IdleOptions, type Tick, triggersOf } from "../support/triggers.ts";
import { nextCronTime } from "./cron.ts";
import type { Dispatcher, DispatcherParts } from "./dispatcher.ts";
import type { AnyStrategy } from "./strategy.ts";

const IDLE_BATCH = 200;

export interface TimetableParts<Services> extends DispatcherParts<Services> {
  dispatcher: Dispatcher<Services>;
  timezone: string;
}

/** Fires cron and idle triggers. Their deadlines are rows, so each fires once, whatever stops and whichever node. */
export class Timetable<Services> {
  constructor(private readonly parts: TimetableParts<Services>) {}

  async fireDue(): Promise<void> {
    const strategies = this.parts.registry.enabled();
    await this.#fireCrons(strategies);
    for (const strategy of strategies) {
      for (const idle of triggersOf(strategy, "idle")) await this.#fireIdle(strategy, idle);
    }
  }

  async #fireCrons(strategies: AnyStrategy<Services>[]): Promise<void> {
    const { database, clock, timezone } = this.parts;
    const unwanted = new Set(await allAlarms(database.sql));
    for (const strategy of strategies) {
      for (const { pattern } of triggersOf(strategy, "cron")) {
        const alarm = { strategy: strategy.name, bucket: `${timezone} ${pattern}` };
        const set = [...unwanted].find((row) => row.strategy === alarm.strategy && row.bucket === alarm.bucket);
        if (set) unwanted.delete(set);
        if (!set) await this.#set(alarm, pattern);
        else if (set.at !== null && set.at <= clock.now()) await this.#ring(strategy, alarm, pattern, set.at);
      }
    }
    // Times that pass while a strategy is switched off are not missed.
    for (const alarm of unwanted) await database.write(({ sql }) => deleteAlarm(sql, alarm));
  }

  async #set(alarm: Alarm, pattern: string): Promise<void> {
    const { database, clock, timezone } = this.parts;
    const at = nextCronTime(pattern, timezone, clock.now());
    await database.write(({ sql }) => addAlarm(sql, alarm, at));
  }

  /** The next time is counted from now, so all the times missed during a stop make one run. */
  #ring(strategy: AnyStrategy<Services>, alarm: Alarm, pattern: string, dueAt: number): Promise<void> {
    const { database, clock, dispatcher, timezone } = this.parts;
    const at = nextCronTime(pattern, timezone, clock.now());
    return database.write(async (tx) => {
      if (await moveAlarm(tx.sql, alarm, dueAt, at)) {
        await dispatcher.dispatch(tx, strategy, { payload: { dueAt } satisfies Tick });
      }
    });
  }

  async #fireIdle(strategy: AnyStrategy<Services>, { seconds }: IdleOptions): Promise<void> {
    const { database, clock, dispatcher } = this.parts;
    const since = clock.now() - Math.round(seconds * 1000);
    while (true) {
      const buckets = await quietBuckets(database.sql, strategy.name, since, IDLE_BATCH);
      if (buckets.length === 0) return;
      await database.write(async (tx) => {
        const payloads = await takeQuiet(tx.sql, strategy.name, since, buckets);
        for (const payload of payloads) await dispatcher.dispatch(tx, strategy, { payload });
      });
    }
  }
}
