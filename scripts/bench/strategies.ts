// What strategies cost in their workers, and what a spinning one costs others. The vectors are made up.
//
//   deno run -A scripts/bench/strategies.ts [main.ts of other checkouts, to compare the first table with]

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type Client, createClient } from "../../src/client/mod.ts";
import { echoModel } from "../../tests/support/echo_model.ts";
import { spawnServer, temporaryRoot } from "../../tests/support/process.ts";
import { MESSAGES_A_SESSION, question, turns, writeHistory } from "./support/invented.ts";
import { childrenOf, msOf, percentile, rounded, spreadOf, until, usageOf, waitsDuring } from "./support/measures.ts";
import { chatAt, madeUpEmbedder, quiet, serve } from "./support/servers.ts";

const SESSIONS = 400;
const OWNERS = 20;
const ROUNDS = 3;
const PHASE_MS = 4000;

const USERS = `
  import { defineEvent, defineStrategy, onEvent, onManual } from "everkeep/strategy";
  const go = defineEvent("go");
  export const spin = defineStrategy({
    name: "spin", triggers: [onManual()], timeoutMs: ${PHASE_MS}, maxRetries: 0,
    async execute() { while (true); },
  });
  export const step = defineStrategy({
    name: "step", triggers: [onEvent(go)], execute: (run) => run.step("one", () => {}),
  });
  export const keyed = defineStrategy({ ...step, name: "keyed", triggers: [onEvent(defineEvent("keyed"))], key: ({ at }) => "" + at });`;

await using embedder = madeUpEmbedder();
await using model = echoModel();

async function settled(client: Client): Promise<void> {
  await until(async () =>
    (await client.listStrategies()).strategies.every(({ runs }) => runs.queued + runs.running === 0)
  );
  await quiet(client);
}

async function remember(client: Client, user: string, at: number): Promise<void> {
  const session_id = `session${at}`;
  await client.add({ session_id, messages: turns(user, at * MESSAGES_A_SESSION, MESSAGES_A_SESSION) });
  await client.flush({ session_id });
}

function requestThreadMs(pid: number): number {
  return Number(Deno.readTextFileSync(`/proc/${pid}/task/${pid}/schedstat`).split(" ")[0]) / 1e6;
}

/** Sessions are added and flushed by 16 clients, and followed through to their facts and profile. */
async function costOf(main: string | undefined, hasModel: boolean): Promise<Record<string, number>> {
  using root = temporaryRoot();
  await using server = await spawnServer(root.path, { ...embedder.env, ...hasModel && chatAt(model.settings) }, main);
  const client = createClient({ baseUrl: server.url });
  await remember(client, "first", -1);
  await settled(client);
  const [cpuMs, threadMs] = [usageOf(server.pid).cpuMs, requestThreadMs(server.pid)];
  model.calls.length = 0;
  await pLimit(16).map(Array(SESSIONS).keys(), (at) => remember(client, `user${at % OWNERS}`, at));
  await settled(client);
  return {
    "CPU ms a session": rounded((usageOf(server.pid).cpuMs - cpuMs) / SESSIONS),
    "of them in the requests' thread": rounded((requestThreadMs(server.pid) - threadMs) / SESSIONS),
    "chat calls": model.calls.length,
    "peak MB": usageOf(server.pid).peakMb,
  };
}

const costs: Record<string, object> = {};
for (const hasModel of [false, true]) {
  for (const main of [undefined, ...Deno.args]) {
    costs[`${main ?? "this"}, ${hasModel ? "with a" : "no"} model`] = await costOf(main, hasModel);
  }
}
console.table(costs);

using root = temporaryRoot();
for (let owner = 0; owner < OWNERS; owner++) writeHistory(root.path, `user${owner}`, 600, owner * 1000);
Deno.writeTextFileSync(join(root.path, "users.ts"), USERS);
const tables = ["spin", "step", "keyed"].map((name) => `[strategies.${name}]\nfile = "users.ts"`);
Deno.writeTextFileSync(join(root.path, "ome.toml"), tables.join("\n"));
await using server = await serve(root.path, embedder.env);
const { client } = server;
await settled(client);
console.log("A user's strategy's process holds %d MB", usageOf(childrenOf(server.pid)[0]).residentMb);

for (const name of ["go", "keyed"]) {
  const ms = await msOf(async () => {
    await pLimit(16).map(Array(1000).keys(), async (at) => void await client.emitEvent({ name, payload: { at } }));
    await until(async () => (await client.listRuns({ status: "queued" })).total === 0, 20);
  });
  console.log("Runs of one step a second, %s a key: %s", name === "go" ? "without" : "with", rounded(1e6 / ms));
}

const search = (at: number): Promise<unknown> => client.search({ user_id: `user${at % OWNERS}`, query: question(at) });
await waitsDuring(sleep(PHASE_MS), search);
const [atRest, beside]: number[][] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  atRest.push(...await waitsDuring(sleep(PHASE_MS), search));
  beside.push(...await waitsDuring(client.trigger({ name: "spin" }), search));
}
console.table({ "searches at rest": spreadOf(atRest), "beside a spinning strategy": spreadOf(beside) });
console.log("Times the quiet p99: %s", rounded(percentile(beside, 0.99) / percentile(atRest, 0.99)));
