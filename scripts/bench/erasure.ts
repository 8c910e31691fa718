// Erases owners, one at a time, from a server that has many, while others search and add. Prints the longest waits.
//
//   deno run -A scripts/bench/erasure.ts [owners = 10000] [erasures = 5]

import { setTimeout as sleep } from "node:timers/promises";
import { forEachConcurrently } from "../../src/support/batches.ts";
import { spawnServer, temporaryRoot } from "../../tests/support/process.ts";

const [owners = 10_000, erasures = 5] = Deno.args.map(Number);
const BYSTANDERS = 50;
const PHASE_MS = 4000;

using root = temporaryRoot();
await using server = await spawnServer(root.path);
let serial = 0;

// deno-lint-ignore no-explicit-any
async function call(path: string, body?: object): Promise<any> {
  const response = await fetch(server.url + path, body && { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return await response.json();
}

function add(user: number): Promise<unknown> {
  const message = { sender_id: `user${user}`, role: "user", timestamp: Date.now(), content: `I keep ${serial++} bees` };
  return call("/api/v2/memory/add", { session_id: `chat${user}`, messages: [message] });
}

function search(user: number): Promise<unknown> {
  return call("/api/v2/memory/search", { user_id: `user${user}`, query: "How many bees?" });
}

/** Sends one request after another until `work` ends. A failed one ends the benchmark. */
async function waitsDuring(
  work: Promise<unknown>,
  request: (user: number) => Promise<unknown>,
  first: number,
): Promise<string> {
  let isOver = false;
  work.finally(() => isOver = true);
  const waits: number[] = [];
  while (!isOver) {
    const started = performance.now();
    await request(first + waits.length % BYSTANDERS);
    waits.push(performance.now() - started);
    await sleep(2);
  }
  waits.sort((a, b) => a - b);
  const at = (share: number): string => waits[Math.floor(share * (waits.length - 1))].toFixed(1);
  return `${waits.length} sent, median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms, longest ${at(1)} ms`;
}

async function measure(name: string, work: Promise<unknown>): Promise<void> {
  const [searches, adds] = await Promise.all([waitsDuring(work, search, 0), waitsDuring(work, add, BYSTANDERS)]);
  console.log(`${name}\n  searches: ${searches}\n  adds: ${adds}`);
}

async function eraseInTurn(): Promise<void> {
  for (let user = owners - erasures; user < owners; user++) {
    const started = performance.now();
    const { data } = await call("/api/v2/memory/delete", { user_id: `user${user}` });
    const answered = performance.now() - started;
    while ((await call(`/api/v2/tasks/${data.task_id}`)).data.status !== "success") await sleep(20);
    console.log(`Erased: reply ${answered.toFixed(0)} ms, purge ${(performance.now() - started).toFixed(0)} ms`);
  }
}

await forEachConcurrently(Array(owners).keys(), 32, async (user) => {
  await add(user);
  await call("/api/v2/memory/flush", { session_id: `chat${user}` });
});
while ((await call("/health")).index.pending_vectors > 0) await sleep(500);
for (let user = 0; user < BYSTANDERS; user++) await search(user);
const { size } = Deno.statSync(`${root.path}/.index/everkeep/journal.db`);
console.log(`${owners} owners, database ${(size / 2 ** 20).toFixed(1)} MB`);

await measure("At rest", sleep(PHASE_MS));
await measure("While erasing", eraseInTurn());
