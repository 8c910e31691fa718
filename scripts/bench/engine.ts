// The engine alone, on a SQLite file with full sync: deno run -A scripts/bench/engine.ts [finished tasks]

import { join } from "node:path";
import process from "node:process";
import { setImmediate } from "node:timers/promises";
import { sql as raw } from "kysely";
import { UNLIMITED } from "../../src/memory/grant.ts";
import { startTelemetry } from "../../src/support/telemetry/telemetry.ts";
import type { Route } from "../../src/interfaces/http/route.ts";
import { ROUTES } from "../../src/interfaces/http/routes.ts";
import type { Services } from "../../src/operations/services.ts";
import { defineStrategy } from "../../src/sdk/strategy.ts";
import { Trial } from "../../src/interfaces/testing/mod.ts";
import { systemClock } from "../../src/support/clock.ts";
import { startLogging } from "../../src/support/log.ts";

const FINISHED_TASKS = Number(Deno.args[0] ?? 1_000_000);

const nothing = defineStrategy<{ key: string; owner: string }>({
  name: "nothing",
  triggers: [],
  key: ({ key }) => key,
  labels: ({ owner }) => ({ owner }),
  execute: () => Promise.resolve(),
});

async function measure(what: string, count: number, work: () => Promise<unknown>): Promise<void> {
  const [cpuBefore, startedAt] = [process.cpuUsage(), performance.now()];
  await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  const [wall, cpu] = [(performance.now() - startedAt) * 1000, user + system].map((us) => (us / count).toFixed(1));
  console.log("%s %s µs each, %s µs of CPU", what.padEnd(52), wall.padStart(9), cpu);
}

async function drain(shape: string, count: number, placeOf: (at: number) => object): Promise<void> {
  await using trial = await Trial.of(nothing);
  const { database, scheduler } = trial.services;
  await measure(`queue and run ${count} on ${shape}`, count, async () => {
    await database.write(async (tx) => {
      for (let at = 0; at < count; at++) {
        await scheduler.enqueue(tx, scheduler.registry.find(nothing.name)!, placeOf(at));
      }
    });
    await scheduler.idleAfter([], Infinity);
  });
}

async function readBesideTasks(): Promise<void> {
  await using trial = await Trial.of(nothing);
  const { services } = trial;
  await services.database.write(({ sql }) =>
    raw`with recursive numbers (n) as (select 1 union all select n + 1 from numbers where n < ${FINISHED_TASKS})
      insert into runs (id, strategy, status, fairness_key, behind, awaits, not_before, payload, scope, session, task_type,
        created_at, finished_at)
      select lower(hex(randomblob(16))), 'await_episodes', 'success', '', 0, 0, 0, 'null', 'default/default',
        'default/default/s' || (n / 100), 'memory_add', ${Date.now()}, ${Date.now()} from numbers`.execute(sql)
  );
  const { health, listTasks, listRuns, listStrategies } = ROUTES;
  const reads: [Route, object][] = [
    [health, {}],
    [listTasks, {}],
    [listTasks, { status: "success" }],
    [listTasks, { status: "failed" }],
    [listTasks, { session_id: "s7" }],
    [listTasks, { session_id: "s7", status: "success" }],
    [listRuns, {}],
    [listRuns, { status: "dead_letter" }],
    [listStrategies, {}],
  ];
  console.log("With %d finished tasks, in %d MB:", FINISHED_TASKS, journalMegabytes(services));
  for (const [operation, input] of reads) {
    await measure(`  ${operation.path} ${JSON.stringify(input)}`, 10, async () => {
      const call = { services, requestId: "", conventions: {}, grant: UNLIMITED };
      for (let turn = 0; turn < 10; turn++) await operation.run(operation.input.parse(input), call);
    });
  }
}

function journalMegabytes({ folders }: Services): number {
  return Math.round(Deno.statSync(join(folders.state, "journal.db")).size / 1e6);
}

/** The log goes to stderr, so send that to a file. */
async function observe(count: number): Promise<void> {
  startLogging("info", { serving: true });
  const settings = { enabled: false, endpoint: "", headers: {}, service_name: "", sample_rate: 1 };
  await using telemetry = await startTelemetry(settings, systemClock);
  const request = { requestId: "0".repeat(32), method: "POST", path: "/api/v2/memory/add", headers: new Headers() };
  const response = Promise.resolve(new Response());
  await measure("count and log a request", count, async () => {
    for (let at = 1; at <= count; at++) {
      await telemetry.request({ ...request, from: "app" }, () => response);
      if (at % 1000 === 0) await setImmediate();
    }
  });
}

for (const count of [2000, 20_000]) {
  await drain("one key", count, () => ({ key: "one", owner: "one" }));
  await drain("one owner's keys", count, (at) => ({ key: `key ${at}`, owner: "one" }));
  await drain("as many owners", count, (at) => ({ key: `key ${at}`, owner: `owner ${at}` }));
}
await readBesideTasks();
await observe(100_000);
