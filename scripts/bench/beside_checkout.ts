// Times one large owner's searches in this checkout and in another, turn by turn, over HTTP: warm, and the first after
// a restart. Each checkout fills its own store with its `search.ts`, which takes minutes; `--roots` keeps them.

import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { createClient } from "../../src/client/mod.ts";
import { statOrNull } from "../../src/support/files.ts";
import { spawnServer, temporaryRoot } from "../../tests/support/process.ts";
import { readConversations } from "../ranking/conversations.ts";
import { msOf, percentile, rounded, usageOf } from "./support/measures.ts";
import { quiet, type Served } from "./support/servers.ts";

const METHODS = ["keyword", "vector", "hybrid", "recall"] as const;
const RESTARTS = 3;
const REST_MS = 1000;

const command = new Command().argument("<checkout>", "such as that of the last release")
  .argument("<data>", "a folder with locomo*.json")
  .option("--roots <folder>", "keep the stores here between runs")
  .option("--sizes <messages...>", "of each store", ["600", "6000", "100000"]).parse();
const [other, data] = command.args.map((path) => resolve(path));
const { roots: kept, sizes } = command.opts<{ roots?: string; sizes: string[] }>();
using temporary = temporaryRoot();
const sides = Object.entries({ here: join(import.meta.dirname!, "..", ".."), there: other })
  .map(([name, checkout]) => ({ checkout, root: resolve(kept ?? temporary.path, name) }));
const queries = readConversations(data).filter(({ set }) => set === "LoCoMo")
  .flatMap(({ questions }) => questions.map(({ text }) => text)).filter((_, at) => at % 3 === 0);

for (const side of sides) if (!statOrNull(side.root)) await fill(side);
const rows: Record<string, object> = {};
{
  await using here = await start(sides[0]);
  await using there = await start(sides[1]);
  const servers = [here, there];
  for (const size of sizes) {
    for (const method of METHODS) {
      const pass = async (): Promise<number[][]> => {
        const times: number[][] = [[], []];
        for (const query of queries) {
          for (const [at, server] of servers.entries()) times[at].push(await search(server, size, query, method));
        }
        return times;
      };
      await pass();
      const before = servers.map(({ pid }) => usageOf(pid).cpuMs);
      note(`warm ${method}, ${size}: ms`, await pass());
      const used = servers.map(({ pid }, at) => [(usageOf(pid).cpuMs - before[at]) / queries.length]);
      note(`warm ${method}, ${size}: CPU ms`, used);
    }
  }
  note("resident MB", servers.map(({ pid }) => [usageOf(pid).residentMb]));
  await Promise.all([here.stop(), there.stop()]);
}
for (const size of sizes) {
  const times: number[][] = [[], []];
  const cpuTimes: number[][] = [[], []];
  for (let round = 0; round < RESTARTS; round++) {
    for (const [at, side] of sides.entries()) {
      await using server = await start(side);
      await rested(server);
      const { cpuMs } = usageOf(server.pid);
      times[at].push(await search(server, size, queries[round], "hybrid"));
      cpuTimes[at].push(usageOf(server.pid).cpuMs - cpuMs);
      await server.stop();
    }
  }
  note(`first search, ${size}: ms`, times);
  note(`first search, ${size}: CPU ms`, cpuTimes);
}
console.table(rows);

async function fill({ checkout, root }: typeof sides[number]): Promise<void> {
  const args = ["run", "-A", "scripts/bench/search.ts", data, "--root", root, "--sizes", ...sizes];
  const { success } = await new Deno.Command(Deno.execPath(), { args, cwd: checkout, stderr: "inherit" }).output();
  if (!success) throw new Error(`${checkout} could not fill its store`);
}

async function start({ checkout, root }: typeof sides[number]): Promise<Served> {
  const server = await spawnServer(root, {}, join(checkout, "main.ts"));
  const client = createClient({ baseUrl: server.url, retries: 0 });
  await quiet(client);
  return { ...server, client };
}

/** Resolves once it has loaded its model and scanned its files. */
async function rested({ pid }: Served): Promise<void> {
  for (let before = -Infinity; usageOf(pid).cpuMs - before > 20; await sleep(REST_MS)) before = usageOf(pid).cpuMs;
}

function search({ client }: Served, size: string, query: string, method: typeof METHODS[number]): Promise<number> {
  return msOf(async () => {
    const asked = { user_id: "owner", project_id: `grown-${size}`, query };
    const { notices } =
      await (method === "recall" ? client.recall(asked) : client.search({ ...asked, method, top_k: 10 }));
    if (notices.length > 0) throw new Error(notices[0]);
  });
}

function note(name: string, samples: number[][]): void {
  const [here, there] = samples.map((own) => percentile(own, 0.5));
  rows[name] = { here, there, ratio: rounded(here / there) };
}
