// Random schedules of work, crashes, suspensions, stops, outages, cancellations and reloads on two nodes.
// SCHEDULES sets how many; FIRST_SEED repeats a failure.

import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { overridden } from "../../src/ome/overrides.ts";
import type { Run } from "../../src/ome/run.ts";
import type { AnyStrategy } from "../../src/ome/strategy.ts";
import { onCron, onEvent } from "../../src/ome/triggers.ts";
import type { Transaction } from "../../src/store/sql/database.ts";
import { EverkeepError } from "../../src/support/errors.ts";
import { defineEvent } from "../../src/support/events.ts";
import { digest } from "../../src/support/hash.ts";
import { type Node, World } from "./world.ts";

const SCHEDULES = Number(Deno.env.get("SCHEDULES") ?? 40);
const FIRST_SEED = Number(Deno.env.get("FIRST_SEED") ?? 1);
const ACTIONS = 40;

interface Job {
  job: number;
  key: string;
}

interface Effect extends Job {
  name: string;
  answer: number;
}

const submitted = defineEvent<Job>("submitted");
const done = defineEvent<{ jobs: number[] }>("done");
const milestone: AnyStrategy<null> = { name: "milestone", triggers: [] };

class Schedule {
  readonly nodes: Node[] = [];
  readonly jobs: Job[] = [];
  /** How many effects each had when it was cancelled. */
  readonly cancelled = new Map<number, number>();
  readonly met = new Set<string>();
  #draws = 0;
  #outageUntil = 0;
  #calm = false;

  constructor(readonly seed: number, readonly world: World) {}

  random = () => parseInt(digest(`${this.seed}:${this.#draws++}`, 8), 16) / 2 ** 32;
  pick = <T>(options: T[]) => options[Math.floor(this.random() * options.length)];
  chance = (share: number) => !this.#calm && this.random() < share;

  startNode(at: number) {
    const node: Node = this.nodes[at] = this.world.node({
      strategies: this.strategies(() => node),
      random: this.random,
      timeoutMs: 8000,
      probe: (point) => {
        if (!this.chance(0.02)) return;
        this.met.add(`crash at ${point}`);
        node.freeze();
      },
    });
  }

  strategies(node: () => Node): AnyStrategy<null>[] {
    const record = (tx: Transaction, { name, job, key, answer }: Effect) =>
      sql`insert into effects values (${name}, ${job}, ${key}, ${answer})`.execute(tx.sql).then(() => {});
    const ask = async () => {
      await node().sleep(this.#calm ? 0 : this.pick([0, 0, 300, 2000, 9000]));
      const retryAfterMs = this.#outageUntil - this.world.now();
      if (retryAfterMs > 0) throw new EverkeepError("EXTERNAL_SERVICE_UNAVAILABLE", "429", { retryAfterMs });
      if (this.chance(0.15)) throw new Error("Rubbish");
      return this.random();
    };
    return [milestone, {
      name: "work",
      triggers: [onEvent(submitted)],
      key: ({ key }) => key,
      labels: ({ key, job }) => ({ owner: key, session: String(job) }),
      execute: async (run: Run<Job>) => {
        const answer = await run.step("ask", ask);
        await run.transaction("first", (tx) => record(tx, { ...run.payload, name: "first", answer }));
        await run.step("ask again", ask);
        await run.transaction("second", (tx) => record(tx, { ...run.payload, name: "second", answer }));
        await run.emit("tell", done, { jobs: [run.payload.job] });
      },
    }, {
      name: "digest",
      triggers: [onEvent(done)],
      key: () => "digest",
      maxRetries: Infinity,
      coalesce: (waiting, next) => ({ jobs: [...waiting.jobs, ...next.jobs] }),
      execute: async (run: Run<{ jobs: number[] }>) => {
        const answer = await run.step("ask", ask);
        if (run.payload.jobs.length > 1) this.met.add("coalescing");
        await run.transaction("save", async (tx) => {
          for (const job of run.payload.jobs) await record(tx, { name: "digest", job, key: "digest", answer });
        });
      },
    }, {
      name: "tick",
      triggers: [onCron("* * * * *")],
      execute: (run) =>
        run.transaction("save", (tx) => record(tx, { name: "tick", job: run.payload.dueAt, key: "tick", answer: 0 })),
    }];
  }

  /** Commits through the node's scheduler, whatever state the node is in. */
  write(work: (tx: Transaction, scheduler: Node["scheduler"]) => Promise<unknown>) {
    const { scheduler } = this.pick(this.nodes);
    return this.world.database.write((tx) => work(tx, scheduler));
  }

  readonly actions = {
    submit: () =>
      this.write(async (tx, scheduler) => {
        const job = { job: this.jobs.length, key: this.pick(["ann", "bob", "cat"]) };
        this.jobs.push(job);
        const id = await scheduler.enqueue(tx, scheduler.registry.find("work")!, job, {
          id: `job${job.job}`,
          urgent: this.chance(0.2),
        });
        await scheduler.enqueue(tx, milestone, null, { id: `task${job.job}`, taskType: "task", after: [id] });
      }),
    wait: () => this.world.advance(this.pick([500, 1000, 3000, 12_000]), 1000),
    turn: () => setImmediate(),
    outage: () => void (this.#outageUntil = this.world.now() + this.pick([1000, 6000])),
    crash: () => {
      const at = this.pick([0, 1]);
      this.nodes[at].freeze();
      this.startNode(at);
    },
    suspend: () => this.pick(this.nodes).freeze(),
    resume: () => this.pick(this.nodes).thaw(),
    stop: async () => {
      const at = this.pick([0, 1]);
      const node = this.nodes[at];
      node.thaw();
      await this.world.settle();
      // Not awaited: it may crash while it stops.
      node.scheduler.stop(0);
      await this.world.settle();
      this.startNode(at);
    },
    cancel: () =>
      this.write(async (tx, scheduler) => {
        const open = await tx.sql.selectFrom("runs").select("session").where("strategy", "=", "work")
          .where("status", "not in", ["success", "cancelled"]).orderBy("seq").limit(4).execute();
        const session = this.pick(open)?.session;
        if (!session) return;
        await scheduler.cancel(tx, { session });
        const { rows } = await sql`select 1 from effects where job = ${Number(session)} and key != 'digest'`.execute(
          tx.sql,
        );
        this.cancelled.set(Number(session), rows.length);
      }),
    rewind: () =>
      this.write((tx, scheduler) => {
        this.met.add("rewind");
        return scheduler.rewind(tx, { owner: "cat" });
      }),
    reload: () => {
      const node = this.pick(this.nodes);
      const override = { max_retries: this.pick([0, 1, 5]), delay_seconds: this.pick([0, 2]) };
      node.scheduler.registry.replace(
        this.strategies(() => node).map((strategy) =>
          overridden(
            strategy,
            {
              work: override,
              digest: { delay_seconds: override.delay_seconds },
              tick: { enabled: !this.chance(0.3) },
            }[strategy.name] ?? {},
          ).strategy
        ),
      );
    },
  };

  async play() {
    const weights = { submit: 8, wait: 8, turn: 4, outage: 1, crash: 1, suspend: 1, resume: 2, stop: 1 };
    const deck = Object.entries({ ...weights, cancel: 1, rewind: 1, reload: 1 })
      .flatMap(([name, weight]) => Array(weight).fill(name) as (keyof Schedule["actions"])[]);
    for (const at of [0, 1]) this.startNode(at);
    for (let count = 0; count < ACTIONS; count++) await this.actions[this.pick(deck)]();
    this.#calm = true;
    for (const node of this.nodes) node.thaw();
    await this.drain();
  }

  async drain() {
    for (let rounds = 0; (await this.runs()).some(({ finished_at }) => finished_at === null); rounds++) {
      assert.ok(rounds < 300, "every run ends");
      await this.world.advance(2000, 2000);
    }
  }

  runs() {
    return this.world.database.sql.selectFrom("runs").selectAll().execute();
  }

  async effects() {
    return (await sql<Effect>`select * from effects order by rowid`.execute(this.world.database.sql)).rows;
  }
}

async function simulate(seed: number) {
  await using world = await World.create();
  await sql`create table effects (name, job, key, answer)`.execute(world.database.sql);
  const schedule = new Schedule(seed, world);
  await schedule.play();

  const statuses = new Map((await schedule.runs()).map(({ id, status }) => [id, status]));
  for (const [key, effects] of Map.groupBy(await schedule.effects(), ({ key }) => key)) {
    const order = effects.map(({ job }) => job);
    if (key !== "digest") assert.deepEqual(order, order.toSorted((a, b) => a - b), `${key}'s effects are in order`);
  }
  for (const { job } of schedule.jobs) {
    assert.equal(statuses.get(`task${job}`) === "success", statuses.get(`job${job}`) === "success", "a task is true");
    schedule.met.add(statuses.get(`job${job}`)!);
    await schedule.write((tx, scheduler) => scheduler.retry(tx, `job${job}`));
  }
  await schedule.drain();

  const effects = await schedule.effects();
  assert.equal(new Set(effects.map(({ name, job }) => name + job)).size, effects.length, "no effect happens twice");
  for (const { job, key } of schedule.jobs) {
    const own = effects.filter((effect) => effect.job === job);
    const names = own.map(({ name }) => name);
    const cutAt = schedule.cancelled.get(job);
    // One that was cancelled after its last effect may or may not have emitted its event.
    const expected = ["first", "second", "digest"].slice(0, cutAt === 2 ? Math.max(2, own.length) : cutAt);
    assert.deepEqual(names, expected, `job ${job} loses nothing, and does nothing once cancelled`);
    if (own.length > 1 && key !== "cat") assert.equal(own[0].answer, own[1].answer, "a saved step is not done again");
  }
  for (const table of ["run_keys", "run_waits"] as const) {
    assert.deepEqual(await world.database.sql.selectFrom(table).selectAll().execute(), [], `${table} is empty`);
  }
  if (effects.some(({ name }) => name === "tick")) schedule.met.add("cron");
  for (const node of schedule.nodes) node.freeze();
  return schedule.met;
}

Deno.test(`each effect happens once, in order per key, in ${SCHEDULES} random schedules`, async () => {
  const met = new Set<string>();
  for (let seed = FIRST_SEED; seed < FIRST_SEED + SCHEDULES; seed++) {
    const seen = await simulate(seed).catch((cause) => Promise.reject(new Error(`Seed ${seed} failed`, { cause })));
    for (const event of seen) met.add(event);
  }
  const crashes = ["run.claimed", "step.before_checkpoint", "run.before_finish"].map((point) => `crash at ${point}`);
  const wanted = new Set(["success", "dead_letter", "cancelled", "coalescing", "cron", "rewind", ...crashes]);
  if (SCHEDULES >= 40) assert.deepEqual([...wanted.difference(met)], [], "the schedules reach every hard case");
});
