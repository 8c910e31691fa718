// Random schedules of work, waits, webhooks, crashes, dying workers, suspensions, stops, outages, cancellations and
// reloads on two nodes.
// SCHEDULES sets how many; FIRST_SEED repeats a failure.

import assert from "node:assert/strict";
import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { overridden } from "../../src/ome/overrides.ts";
import type { Run } from "../../src/ome/run.ts";
import type { AnyStrategy } from "../../src/ome/strategy.ts";
import { onCron, onEvent } from "../../src/support/triggers.ts";
import type { Transaction } from "../../src/store/sql/database.ts";
import { hosted, runnerInThisThread, type StrategyRunner } from "../../src/operations/work/strategy_loader.ts";
import { defineStrategy } from "../../src/sdk/api.ts";
import { webhook } from "../../strategies/webhook.ts";
import type { Services } from "../../src/operations/services.ts";
import { EverkeepError } from "../../src/support/errors.ts";
import { defineEvent } from "../../src/support/events.ts";
import { digest } from "../../src/support/hash.ts";
import { type Node, World } from "./world.ts";

const SCHEDULES = Number(Deno.env.get("SCHEDULES") ?? 20);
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

interface FollowUp {
  job: number;
  word: string | null;
  /** Each from before it began until after it ended. */
  waitedMs: number;
  sleptMs: number;
}

const submitted = defineEvent<Job>("submitted");
const done = defineEvent<{ jobs: number[] }>("done");
const called = defineEvent<{ job: number }>("called");
const replied = defineEvent<{ job: number; word: string }>("replied");
const followed = defineEvent<FollowUp>("followed");
const [NAP_MS, PATIENCE_MS] = [5000, 8000];
const HOOK = { url: "https://hook.invalid", secret: `whsec_${"A".repeat(32)}`, events: [followed.name] };
/** Nobody replies about these. */
const isIgnored = (job: number) => job % 3 === 0;
const milestone: AnyStrategy<Services> = { name: "milestone", triggers: [] };

class Schedule {
  readonly nodes: Node[] = [];
  readonly jobs: Job[] = [];
  /** How many effects each had when it was cancelled. */
  readonly cancelled = new Map<number, number>();
  /** The bodies that the webhook's receiver has taken, by id. */
  readonly delivered = new Map<string, FollowUp>();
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

  strategies(node: () => Node): AnyStrategy<Services>[] {
    const record = (tx: Transaction, { name, job, key, answer }: Effect) =>
      sql`insert into effects values (${name}, ${job}, ${key}, ${answer})`.execute(tx.sql).then(() => {});
    const ask = async () => {
      await node().sleep(this.#calm ? 0 : this.pick([0, 0, 300, 2000, 9000]));
      const retryAfterMs = this.#outageUntil - this.world.now();
      if (retryAfterMs > 0) throw new EverkeepError("EXTERNAL_SERVICE_UNAVAILABLE", "429", { retryAfterMs });
      if (this.chance(0.15)) throw new Error("Rubbish");
      return this.random();
    };
    return [milestone, ...this.strategiesInWorker(node, ask), {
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

  /** These are on the API, and reach the engine by messages. A lost event would leave a run waiting for ever. */
  strategiesInWorker(node: () => Node, ask: () => Promise<number>): AnyStrategy<Services>[] {
    const now = () => this.world.now();
    const followUp = defineStrategy({
      name: "follow_up",
      triggers: [onEvent(done)],
      maxRetries: Infinity,
      async execute(run) {
        const [job] = run.payload.jobs;
        const began = await run.step("begin", now);
        const timeout = isIgnored(job) ? { seconds: PATIENCE_MS / 1000 } : undefined;
        const reply = run.waitFor("reply", replied, { match: { job }, timeout });
        await run.emit("call", called, { job });
        await run.step("ask", ask);
        const word = (await reply)?.word ?? null;
        const woke = await run.step("wake", now);
        await run.sleep("nap", { seconds: NAP_MS / 1000 });
        await run.emit("tell", followed, { job, word, waitedMs: woke - began, sleptMs: now() - woke });
      },
    });
    const reply = defineStrategy({
      name: "reply",
      triggers: [onEvent(called)],
      maxRetries: Infinity,
      async execute(run) {
        await run.step("ask", ask);
        await run.emit("reply", replied, ...["first", "second"].map((word) => ({ ...run.payload, word })));
      },
    });
    const worker = runnerInThisThread([followUp, reply, webhook]);
    // As when a process ends under a run, whose code may go on for a moment.
    const mortal: StrategyRunner = {
      use: (caller, work) => {
        if (!this.chance(0.1)) return worker.use(caller, work);
        this.met.add("a worker's death");
        const death = node().sleep(this.pick([0, 500])).then(() => Promise.reject(new Error("Died")));
        return Promise.race([worker.use(caller, work), death]);
      },
    };
    // As for a user's strategy, whose `when` is slow to reach.
    const remote = { place: (payload: unknown) => ask().then(() => isIgnored((payload as Job).job) ? null : {}) };
    return [hosted(followUp, mortal), { ...hosted(reply, mortal), remote }, hosted(webhook, mortal, HOOK)];
  }

  /** Stands in for `fetch`. It may take a post and then fail all the same. */
  receive = (_url: unknown, { headers, body }: RequestInit = {}) => {
    const isDown = this.chance(0.2);
    if (!isDown) this.delivered.set(new Headers(headers).get("webhook-id")!, JSON.parse(body as string).data);
    const fails = isDown || this.chance(0.1);
    if (fails) this.met.add("a webhook's retry");
    return Promise.resolve(new Response(null, { status: fails ? 503 : 204 }));
  };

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
  const { fetch } = globalThis;
  globalThis.fetch = schedule.receive;
  using _ = { [Symbol.dispose]: () => void (globalThis.fetch = fetch) };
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
  const followUps = [...schedule.delivered.values()].sort((a, b) => a.job - b.job);
  const digested = effects.filter(({ name }) => name === "digest").map(({ job }) => job).sort((a, b) => a - b);
  assert.deepEqual(followUps.map(({ job }) => job), digested, "each event is delivered, under one id");
  for (const { job, word, waitedMs, sleptMs } of followUps) {
    assert.equal(word, isIgnored(job) ? null : "first", "a wait gets the first event that matches it");
    assert.ok(sleptMs >= NAP_MS && (word || waitedMs >= PATIENCE_MS), "no wait ends early");
    schedule.met.add(word ? "reply" : "timeout");
  }
  for (const table of ["run_keys", "run_waits", "step_waits"] as const) {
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
  const inWorkers = ["reply", "timeout", "a worker's death", "a webhook's retry"];
  const wanted = new Set([
    "success",
    "dead_letter",
    "cancelled",
    "coalescing",
    "cron",
    "rewind",
    ...crashes,
    ...inWorkers,
  ]);
  if (SCHEDULES >= 20) assert.deepEqual([...wanted.difference(met)], [], "the schedules reach every hard case");
});
