// Erases owners, one at a time, from a server that has many, while others search and add. Prints the longest waits.
//
//   deno run -A scripts/bench/erasure.ts [owners = 10000] [erasures = 5]

import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { temporaryRoot } from "../../tests/support/process.ts";
import { question, turns } from "./support/invented.ts";
import { spreadOf, until, waitsDuring } from "./support/measures.ts";
import { quiet, serve } from "./support/servers.ts";

const [owners = 10_000, erasures = 5] = Deno.args.map(Number);
const BYSTANDERS = 50;
const PHASE_MS = 4000;

using root = temporaryRoot();
await using server = await serve(root.path);
const { client } = server;
let serial = 0;

function add(user: number): Promise<unknown> {
  return client.add({ session_id: `chat${user}`, messages: turns(`user${user}`, 0, 1, serial++) });
}

function search(user: number): Promise<unknown> {
  return client.search({ user_id: `user${user}`, query: question(user) });
}

async function measure(name: string, work: Promise<unknown>): Promise<void> {
  const [searches, adds] = await Promise.all([
    waitsDuring(work, (at) => search(at % BYSTANDERS)),
    waitsDuring(work, (at) => add(BYSTANDERS + at % BYSTANDERS)),
  ]);
  console.table({ [`${name}: searches`]: spreadOf(searches), [`${name}: adds`]: spreadOf(adds) });
}

async function eraseInTurn(): Promise<void> {
  for (let user = owners - erasures; user < owners; user++) {
    const started = performance.now();
    const { task_id } = await client.deleteMemory({ user_id: `user${user}` });
    const answered = performance.now() - started;
    await until(async () => (await client.getTask({ task_id: task_id! })).status === "success", 20);
    console.log(`Erased: reply ${answered.toFixed(0)} ms, purge ${(performance.now() - started).toFixed(0)} ms`);
  }
}

await pLimit(32).map(Array(owners).keys(), async (user) => {
  await add(user);
  await client.flush({ session_id: `chat${user}` });
});
await quiet(client);
for (let user = 0; user < BYSTANDERS; user++) await search(user);
const { size } = Deno.statSync(`${root.path}/.index/everkeep/journal.db`);
console.log(`${owners} owners, database ${(size / 2 ** 20).toFixed(1)} MB`);

await measure("At rest", sleep(PHASE_MS));
await measure("While erasing", eraseInTurn());
