// A root of many owners: its resident memory, its start-up, and an owner's first search beside their later ones.
//
//   deno run -A scripts/bench/owners.ts [owners = 10000] [messages each = 100]
//
// The root is written as markdown, and the vectors are made up.

import pLimit from "p-limit";
import { temporaryRoot } from "../../tests/support/process.ts";
import { question, writeHistory } from "./support/invented.ts";
import { bytesUnder, msOf, percentile, rounded, usageOf } from "./support/measures.ts";
import { madeUpEmbedder, quiet, serve, type Served } from "./support/servers.ts";

const [owners = 10_000, messagesEach = 100] = Deno.args.map(Number);
const SAMPLE = Math.min(300, owners);
const STARTS = 5;

await using embedder = madeUpEmbedder();
using root = temporaryRoot();
using emptyRoot = temporaryRoot();

function report(name: string, value: number): void {
  console.log(`| ${name} | ${rounded(value)} |`);
}

function search({ client }: Served, owner: number, turn = 0): Promise<unknown> {
  return client.search({ user_id: `user${owner}`, query: question(owner + turn), top_k: 10 });
}

async function takeIn(): Promise<void> {
  for (let owner = 0; owner < owners; owner++) writeHistory(root.path, `user${owner}`, messagesEach, owner * 1000);
  await using server = await serve(root.path, embedder.env);
  report("Seconds to catalogue and embed it all", await msOf(() => quiet(server.client)) / 1000);
  report("Most MB resident meanwhile", usageOf(server.pid).peakMb);
  await server.stop();
  report("MB of markdown", bytesUnder(root.path, /\.md$/) / 1e6);
  report("MB of journal and vectors", bytesUnder(root.path, /\.(db|bin)$/) / 1e6);
}

async function msToHealthy(path: string): Promise<number> {
  const started = performance.now();
  await using server = await serve(path, embedder.env);
  await server.client.health();
  return performance.now() - started;
}

async function startUp(): Promise<void> {
  const [empty, full]: number[][] = [[], []];
  for (let turn = 0; turn < STARTS; turn++) {
    empty.push(await msToHealthy(emptyRoot.path));
    full.push(await msToHealthy(root.path));
  }
  report("Median ms to healthy, empty", percentile(empty, 0.5));
  report("Median ms to healthy, full", percentile(full, 0.5));
}

async function searchAll(): Promise<void> {
  await using server = await serve(root.path, embedder.env);
  report("Seconds until every file is checked", await msOf(() => quiet(server.client)) / 1000);
  report("MB resident, idle", usageOf(server.pid).residentMb);
  const findByName = (): Promise<unknown> => server.client.listOwners({ search: "Nobody" });
  report("Ms to list a page of owners", await msOf(() => server.client.listOwners()));
  report("Ms to look for a name, the first time", await msOf(findByName));
  report("Ms to look for it again", await msOf(findByName));
  const [cold, warm]: number[][] = [[], []];
  for (let owner = 0; owner < SAMPLE; owner++) {
    cold.push(await msOf(() => search(server, owner)));
    warm.push(await msOf(() => search(server, owner, 1)));
  }
  report("Median ms of an owner's first search", percentile(cold, 0.5));
  report("Median ms of their second", percentile(warm, 0.5));
  await pLimit(8).map(Array(owners).keys(), async (owner) => void await search(server, owner));
  report("Most MB resident while every owner searches", usageOf(server.pid).peakMb);
}

console.log(`| ${owners} owners with ${messagesEach} messages each | |\n|---|---|`);
await takeIn();
await startUp();
await searchAll();
