import assert from "node:assert/strict";
import { KEPT_RUNS } from "../../src/store/runs/history.ts";
import type { EnqueueOptions } from "../../src/ome/run_queue.ts";
import type { AnyStrategy } from "../../src/ome/strategy.ts";
import { onCron, onEvent, onIdle } from "../../src/support/triggers.ts";
import { hosted, labelsIn, runnerInThisThread } from "../../src/operations/work/strategy_loader.ts";
import type { Run } from "../../src/sdk/api.ts";
import type { Services } from "../../src/operations/services.ts";
import { EverkeepError } from "../../src/support/errors.ts";
import { defineEvent } from "../../src/support/events.ts";
import { type NodeOptions, World } from "./world.ts";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const ping = defineEvent<{ owner: string; n?: number }>("ping");
const never = () => new Promise<void>(() => {});

/** A node with one strategy, which notes the payload of each attempt before it does what `options` say. */
async function start(options: Partial<AnyStrategy<Services>>, more: Partial<NodeOptions> = {}) {
  const world = await World.create();
  const seen: { owner: string; n: number; dueAt: number }[] = [];
  const strategy: AnyStrategy<Services> = {
    name: "subject",
    triggers: [onEvent(ping)],
    labels: ({ owner }) => ({ owner }),
    ...options,
    async execute(run, services) {
      seen.push(run.payload);
      await options.execute?.(run, services);
    },
  };
  const boot = () => world.node({ ...more, strategies: [strategy, ...more.strategies ?? []] });
  const rig = {
    world,
    seen,
    node: boot(),
    async emit(...payloads: { owner: string; n?: number }[]) {
      await world.database.write(async (tx) => {
        for (const payload of payloads) await rig.node.scheduler.emit(tx, ping, payload);
      });
      await world.settle();
    },
    async enqueue(name: string, payload: object, options?: EnqueueOptions) {
      const { scheduler } = rig.node;
      const id = await world.database.write((tx) =>
        scheduler.enqueue(tx, scheduler.registry.find(name)!, payload, options)
      );
      await world.settle();
      return id;
    },
    async crashFor(ms: number) {
      rig.node.freeze();
      await world.advance(ms, ms);
      rig.node = boot();
      await world.settle();
    },
    rows: (table: "runs" | "steps" | "trigger_states") =>
      world.database.sql.selectFrom(table as "runs").selectAll().execute(),
    statuses: async () => (await rig.rows("runs")).map(({ status }) => status),
    [Symbol.asyncDispose]: () => world[Symbol.asyncDispose](),
  };
  await world.settle();
  return rig;
}

/** The same, with work that is written on the strategy API. */
function startOnApi(execute: (run: Run<{ owner: string; n?: number }>) => Promise<void>, options = {}) {
  const strategy = { name: "subject", triggers: [], execute };
  return start({ ...options, execute: hosted(strategy, runnerInThisThread([strategy])).execute });
}

const times = (count: number, owner: string) => Array.from({ length: count }, (_, n) => ({ owner, n }));

Deno.test("cron counts Monday as 1, in the display zone, and the times missed while stopped make one run", async () => {
  await using rig = await start({ triggers: [onCron("0 2 * * 1")] }, { timezone: "Asia/Tokyo" });
  await rig.world.advance(7 * DAY, 6 * HOUR);
  await rig.crashFor(22 * DAY);
  await rig.world.advance(DAY, 6 * HOUR);
  const fired = rig.seen.map(({ dueAt }) => new Date(dueAt).toISOString());
  assert.deepEqual(fired, ["2026-05-10T17:00:00.000Z", "2026-05-17T17:00:00.000Z"]);
});

Deno.test("an idle trigger fires once for each quiet value, with its last event, across a restart", async () => {
  await using rig = await start({ triggers: [onIdle(ping, { seconds: 60, field: "owner" })] });
  await rig.emit({ owner: "ann", n: 1 }, { owner: "bob", n: 1 });
  await rig.crashFor(40_000);
  await rig.emit({ owner: "ann", n: 2 });
  await rig.world.advance(30_000, 5000);
  assert.deepEqual(rig.seen, [{ owner: "bob", n: 1 }]);
  await rig.world.advance(HOUR, 10 * MINUTE);
  assert.deepEqual(rig.seen.slice(1), [{ owner: "ann", n: 2 }]);
});

Deno.test("a gate counts each value by itself, keeps its cooldown and survives a restart", async () => {
  await using rig = await start({ gate: { threshold: 3, cooldownSeconds: 60, eventField: "owner_id" } });
  await rig.emit(...times(2, "ann"), ...times(2, "bob"));
  await rig.crashFor(1000);
  await rig.emit(...times(5, "ann"));
  assert.deepEqual(rig.seen, [{ owner: "ann", n: 0 }]);
  await rig.world.advance(MINUTE, MINUTE);
  await rig.emit({ owner: "ann", n: 9 });
  assert.deepEqual(rig.seen.slice(1), [{ owner: "ann", n: 9 }]);
});

Deno.test("a condition that is false, or throws, queues nothing and spoils no transaction", async () => {
  await using rig = await start({ when: ({ n }) => n.toFixed() === "1" });
  await rig.emit({ owner: "ann", n: 0 }, { owner: "ann" }, { owner: "ann", n: 1 });
  assert.deepEqual(await rig.statuses(), ["success"]);
});

Deno.test("a burst makes one delayed run, and firings during it one successor", async () => {
  const { promise, resolve } = Promise.withResolvers<void>();
  await using rig = await start({ key: () => "one", coalesce: true, delayMs: 5000, execute: () => promise });
  await rig.emit(...times(10, "ann"));
  await rig.world.advance(4000);
  assert.equal(rig.seen.length, 0);
  await rig.world.advance(1500);
  await rig.emit(...times(5, "ann"));
  resolve();
  await rig.world.advance(20_000);
  assert.deepEqual(rig.seen.map(({ n }) => n), [9, 4]);
});

Deno.test("owners take turns, however much one of them queued first", async () => {
  await using rig = await start({}, { maxConcurrent: 1 });
  await rig.emit(...times(30, "ann"), ...times(2, "bob"));
  const places = rig.seen.flatMap(({ owner }, at) => owner === "bob" ? at : []);
  assert.equal(rig.seen.length, 32);
  assert.deepEqual(places, [2, 4]);
});

Deno.test("a pool is bounded, and a waiting caller's run passes those that fill it", async () => {
  await using rig = await start({ execute: ({ payload }) => payload.owner === "slow" ? never() : Promise.resolve() });
  await rig.emit(...times(5, "slow"));
  await rig.enqueue("subject", { owner: "ann" }, { urgent: true });
  assert.deepEqual(await rig.statuses(), ["running", "running", "queued", "queued", "queued", "success"]);
});

Deno.test("failures wait 1 and 2 s, then make a dead letter, which goes on from its steps when retried", async () => {
  let [asked, isBroken] = [0, true];
  await using rig = await start({
    async execute(run) {
      await run.step("ask", () => `secret ${++asked}`);
      if (isBroken) throw new TypeError("No");
    },
  }, { random: () => 0 });
  await rig.emit({ owner: "ann" });
  for (const [ms, attempts] of [[750, 1], [250, 2], [1750, 2], [250, 3], [20_000, 3]]) {
    await rig.world.advance(ms, 250);
    assert.equal(rig.seen.length, attempts);
  }
  const [{ id, status, error }] = await rig.rows("runs");
  assert.deepEqual([status, error], ["dead_letter", "TypeError: No"]);

  isBroken = false;
  await rig.world.database.write((tx) => rig.node.scheduler.retry(tx, id));
  await rig.world.settle();
  assert.deepEqual([await rig.statuses(), asked], [["success"], 1]);
  assert.match(JSON.stringify(await rig.rows("steps")), /"name":"ask","result":null/);
});

Deno.test("an outage spends no retries, and holds the strategy's other runs back but no other strategy's", async () => {
  let isDown = true;
  const other = { name: "other", triggers: [], execute: () => Promise.resolve() };
  const outage = new EverkeepError("EXTERNAL_SERVICE_UNAVAILABLE", "429", { retryAfterMs: 5000 });
  await using rig = await start(
    { maxRetries: 0, execute: () => isDown ? Promise.reject(outage) : Promise.resolve() },
    { strategies: [other] },
  );
  await rig.emit(...times(50, "ann"));
  await rig.enqueue("other", {});
  assert.equal((await rig.statuses()).at(-1), "success");
  await rig.world.advance(19_000);
  assert.equal(rig.seen.length, 8);
  isDown = false;
  await rig.world.advance(6000);
  assert.deepEqual(new Set(await rig.statuses()), new Set(["success"]));
});

Deno.test("a run that ignores its timeout loses its place and can save nothing more", async () => {
  const { promise, resolve } = Promise.withResolvers<void>();
  await using rig = await start({
    timeoutMs: 30_000,
    maxRetries: 0,
    execute: (run) => run.step("late", () => promise),
  });
  await rig.emit({ owner: "ann" });
  await rig.world.advance(31_000, 1000);
  resolve();
  await rig.world.settle();
  assert.equal((await rig.rows("runs"))[0].error, "TimeoutError: It ran for 30 s");
  assert.deepEqual([rig.seen.length, await rig.rows("steps")], [1, []]);
});

Deno.test("a stopped node's run passes on at once, and a dead node's within 11 s", async () => {
  await using rig = await start({ execute: never });
  await rig.emit({ owner: "ann" });
  await rig.node.scheduler.stop(0);
  await rig.crashFor(1);
  assert.equal(rig.seen.length, 2);
  await rig.crashFor(9000);
  assert.equal(rig.seen.length, 2);
  await rig.world.advance(2000);
  assert.deepEqual([rig.seen.length, (await rig.rows("runs"))[0].failures], [3, 0]);
});

Deno.test("purging an owner aborts their run and leaves nothing of theirs", async () => {
  const signals = new Map<string, AbortSignal>();
  await using rig = await start({
    triggers: [onEvent(ping), onIdle(ping, { seconds: 60, field: "owner" })],
    key: ({ owner }) => owner,
    async execute(run) {
      signals.set(run.payload.owner, run.signal);
      await run.step("read", () => `${run.payload.owner}'s words`);
      await never();
    },
  });
  await rig.emit(...times(3, "ann"), { owner: "bob" });
  await rig.world.database.write((tx) => rig.node.scheduler.purge(tx, { owner: "ann" }));
  assert.deepEqual([signals.get("ann")!.aborted, signals.get("bob")!.aborted], [true, false]);
  for (const table of ["runs", "steps", "trigger_states"] as const) {
    const rows = JSON.stringify(await rig.rows(table));
    assert.deepEqual([/"ann|ann's/.test(rows), /bob/.test(rows)], [false, true], table);
  }
});

Deno.test("a rewound run reads again, but repeats neither a wait nor a step that gave nothing", async () => {
  const done: string[] = [];
  await using rig = await startOnApi(async (run) => {
    await run.step("read", () => done.push("read"));
    await run.step("post", () => void done.push("post"));
    for (const name of ["first", "second"]) await run.sleep(name, { minutes: 1 });
  });
  await rig.emit({ owner: "ann" });
  await rig.world.advance(MINUTE, MINUTE);
  await rig.world.database.write((tx) => rig.node.scheduler.rewind(tx, { owner: "ann" }));
  await rig.world.advance(MINUTE, MINUTE);
  assert.deepEqual([done, await rig.statuses()], [["read", "post", "read"], ["success"]]);
});

Deno.test("two steps of one name are refused", async () => {
  await using rig = await start({
    async execute(run) {
      for (const _ of [1, 2]) await run.step("same", () => 1);
    },
  });
  await rig.emit({ owner: "ann" });
  assert.match((await rig.rows("runs"))[0].error!, /Two steps are named "same"/);
});

Deno.test("history is capped for each strategy, and tasks are kept until they are old", async () => {
  await using rig = await start({});
  const { scheduler } = rig.node;
  await rig.world.database.write(async (tx) => {
    for (const taskType of [undefined, "task"]) {
      for (const payload of times(KEPT_RUNS + 20, "ann")) {
        await scheduler.enqueue(tx, scheduler.registry.find("subject")!, payload, { finished: true, taskType });
      }
    }
  });
  await rig.world.advance(MINUTE, MINUTE);
  assert.equal((await rig.rows("runs")).length, 2 * KEPT_RUNS + 20);
  await rig.world.advance(DAY, DAY);
  assert.deepEqual(await rig.rows("runs"), []);
});

Deno.test("sleeping runs hold no place, outlast their timeout and a crash, and wake once", async () => {
  const woken: number[] = [];
  await using rig = await startOnApi(async (run) => {
    try {
      await run.sleep("nap", { hours: 1, minutes: 30 });
    } finally {
      woken.push(run.payload.n!);
    }
  }, { timeoutMs: 1000, maxRetries: 0 });
  await rig.emit(...times(5, "ann"));
  await rig.crashFor(HOUR);
  await rig.node.scheduler.reclaimAll();
  await rig.world.advance(29 * MINUTE, 29 * MINUTE);
  assert.deepEqual([rig.seen.length, woken], [5, []]);
  await rig.world.advance(MINUTE, MINUTE);
  assert.deepEqual([woken.toSorted(), new Set(await rig.statuses())], [[0, 1, 2, 3, 4], new Set(["success"])]);
});

Deno.test("a wait takes the first event that matches, even one that its own run causes, or else times out", async () => {
  const pong = defineEvent<{ to: { id: string }; n: number }>("pong");
  const replies: Record<string, unknown> = {};
  await using rig = await startOnApi(async (run) => {
    const to = { id: run.payload.owner };
    const reply = run.waitFor("reply", pong, { match: { to }, timeout: { minutes: 5 } });
    await run.step("think", () => 1);
    await run.emit("call", pong, { to: { id: "ann" }, n: 1 }, { to: { id: "ann" }, n: 2 });
    replies[to.id] = (await reply)?.n ?? null;
  });
  await rig.emit({ owner: "ann" }, { owner: "bob" });
  await rig.world.advance(4 * MINUTE, MINUTE);
  assert.deepEqual(replies, { ann: 1 });
  await rig.world.advance(MINUTE, MINUTE);
  assert.deepEqual(replies, { ann: 1, bob: null });
});

Deno.test("an event that a run waited for is erased with the owner or session that it names", async () => {
  const reply = defineEvent<{ user_id: string; session_id: string; text: string }>("reply");
  const heard: string[] = [];
  await using rig = await startOnApi(async (run) => {
    const { text } = (await run.waitFor("reply", reply))!;
    const loud = await run.step("shout", () => text.toUpperCase());
    await run.sleep("nap", { minutes: 5 });
    heard.push(loud);
  });
  const answer = async (payload: { user_id: string; session_id: string; text: string }) => {
    await rig.world.database.write((tx) => rig.node.scheduler.emit(tx, reply, payload));
    await rig.world.settle();
  };
  const secret = { user_id: "bob", session_id: "s", text: "my secret" };
  const { owner, session } = labelsIn(secret);
  for (const labels of [{ owner }, { session }]) {
    await rig.emit({ owner: "ann" });
    await answer(secret);
    assert.match(JSON.stringify(await rig.rows("steps")), /my secret.*MY SECRET/);
    await rig.world.database.write((tx) => rig.node.scheduler.purge(tx, labels));
    assert.doesNotMatch(JSON.stringify(await rig.rows("steps")), /secret|bob/i);
    await rig.world.advance(5 * MINUTE, MINUTE);
    await answer({ user_id: "cat", session_id: "t", text: "hello" });
  }
  assert.deepEqual(heard, ["HELLO", "HELLO"]);
});

Deno.test("a wait that cannot work says why", async () => {
  const waits: [RegExp, (run: Run<unknown>) => Promise<unknown>][] = [
    [/no duration/, (run) => run.sleep("nap", 5000 as never)],
    [/no duration/, (run) => run.sleep("nap", { second: 5 } as never)],
    [/inside another step/, (run) => run.step("outer", () => run.sleep("nap", { seconds: 1 }))],
    [/no value for owner/, (run) => run.waitFor("reply", ping, { match: { owner: undefined } })],
    [/has to be an object/, (run) => run.waitFor("reply", ping, { match: (() => true) as never })],
  ];
  await using rig = await startOnApi(async (run) => void await waits[run.payload.n!][1](run), { maxRetries: 0 });
  await rig.emit(...times(waits.length, "ann"));
  for (const [at, { error }] of (await rig.rows("runs")).entries()) assert.match(error!, waits[at][0]);
});
