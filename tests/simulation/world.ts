// Scheduler nodes on one real SQLite database and a clock that moves only when told. A node can be frozen or killed.

import { setImmediate } from "node:timers/promises";
import { Scheduler, type SchedulerParts } from "../../src/ome/scheduler.ts";
import { labelsIn } from "../../src/operations/work/strategy_loader.ts";
import type { Services } from "../../src/operations/services.ts";
import type { Database } from "../../src/store/sql/database.ts";
import { migrate } from "../../src/store/sql/migrations.ts";
import { SqliteDatabase } from "../../src/store/sqlite/sqlite.ts";
import type { Clock } from "../../src/support/clock.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";

export type NodeOptions = Pick<SchedulerParts<Services>, "strategies"> & Partial<SchedulerParts<Services>>;

const settings = settingsSchema.parse({});

export class World implements Clock {
  readonly database = new SqliteDatabase(":memory:");
  writes = 0;
  #now = Date.UTC(2026, 4, 4, 10);
  readonly #timers = new Set<{ at: number; action(): void }>();

  static async create() {
    const world = new World();
    await migrate(world.database);
    return world;
  }

  now() {
    return this.#now;
  }

  after(ms: number, action: () => void) {
    const timer = { at: this.#now + ms, action };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** Lets everything happen that needs no time to pass. */
  async settle() {
    for (let quiet = 0; quiet < 3; quiet++) {
      const before = this.writes;
      // A commit may give way to a real timer first, so only a write behind it shows that it is done.
      await (quiet === 0 ? this.database.write(() => Promise.resolve()) : setImmediate());
      if (this.writes !== before) quiet = -1;
    }
  }

  /** Moves time on in strides, each of which fires the timers that it passes. */
  async advance(ms: number, strideMs = 500) {
    await this.settle();
    for (const end = this.#now + ms; this.#now < end;) {
      this.#now = Math.min(end, this.#now + strideMs);
      for (const timer of [...this.#timers].sort((a, b) => a.at - b.at)) {
        if (timer.at <= this.#now && this.#timers.delete(timer)) timer.action();
      }
      await this.settle();
    }
  }

  node(options: NodeOptions) {
    return new Node(this, options);
  }

  async [Symbol.asyncDispose]() {
    await this.settle();
    await this.database.close();
  }
}

export class Node {
  readonly scheduler: Scheduler<Services>;
  readonly database: Database;
  readonly clock: Clock;
  #frozen: PromiseWithResolvers<void> | null = null;

  constructor(world: World, options: NodeOptions) {
    const { database } = world;
    this.clock = { now: () => world.now(), after: (ms, action) => world.after(ms, () => this.#awake().then(action)) };
    this.database = {
      dialect: database.dialect,
      shared: true,
      sql: database.sql,
      write: async (work) => {
        await this.#awake();
        world.writes++;
        // A node can stop between a commit and hearing of it.
        return await database.write(work).finally(() => (world.writes++, this.#awake()));
      },
      notify() {},
      listen() {},
    } as Partial<Database> as Database;
    this.scheduler = new Scheduler({
      database: this.database,
      clock: this.clock,
      // All that a strategy needs which leaves memory alone.
      services: () => ({ settings, chat: null, clock: this.clock }) as Services,
      labelsOfEvent: labelsIn,
      maxConcurrent: 2,
      timeoutMs: 0,
      retentionMs: 86_400_000,
      timezone: "UTC",
      ...options,
    });
    this.scheduler.start();
  }

  get isFrozen() {
    return this.#frozen !== null;
  }

  /** As a suspended process. Never thawed, it is a crash. */
  freeze() {
    this.#frozen ??= Promise.withResolvers();
  }

  thaw() {
    this.#frozen?.resolve();
    this.#frozen = null;
  }

  /** Heeds no signal, like the worst of strategies. */
  sleep(ms: number) {
    return new Promise<void>((resolve) => this.clock.after(ms, resolve));
  }

  #awake() {
    return this.#frozen?.promise ?? Promise.resolve();
  }
}
