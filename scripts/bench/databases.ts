// Adds and searches a second on SQLite and on PostgreSQL, in one run, and what a message and an owner cost.
//
//   source .ci/postgres.sh && deno run -A scripts/bench/databases.ts [owners = 200] [messages each = 60] [seconds = 5]

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { forEachConcurrently } from "../../src/support/batches.ts";
import { type Node, spawnNodes } from "../../tests/services/support/nodes.ts";
import { PostgresServer } from "../../tests/services/support/postgres_server.ts";
import { queryPostgres } from "../../tests/support/postgres.ts";
import { temporaryRoot } from "../../tests/support/process.ts";
import { said, T0 } from "../../tests/support/server.ts";

const [owners = 200, messagesEach = 60, seconds = 5] = Deno.args.map(Number);
const CLIENTS = 16;
/** A session, which makes one episode and one day's files. */
const MESSAGES_A_DAY = 20;
const SUBJECTS = "garden bicycle sister piano lisbon recipe invoice puppy marathon landlord dentist novel".split(" ");
const TICK_MS = 10;

type Figures = Record<string, number>;

let serial = 0;

function sentence(): string {
  const [one, other] = [serial++, serial >> 4].map((at) => SUBJECTS[at % SUBJECTS.length]);
  return `I spent most of week ${serial} thinking about the ${one}, although I had promised to deal with the ${other} ` +
    "before my friends came to stay for the holidays.";
}

/** The processor time that a process and its children have used, in ms. Linux only. */
function cpuOf(pid: number): number {
  const processes = [...Deno.readDirSync("/proc")].filter(({ name }) => Number(name)).flatMap(({ name }) => {
    try {
      return [{ id: Number(name), stat: Deno.readTextFileSync(`/proc/${name}/stat`).split(") ")[1].split(" ") }];
    } catch {
      return [];
    }
  });
  return processes.filter(({ id, stat }) => id === pid || Number(stat[1]) === pid)
    .flatMap(({ stat }) => stat.slice(11, 15)).reduce((sum, ticks) => sum + Number(ticks) * TICK_MS, 0);
}

class Deployment {
  constructor(private readonly nodes: Node[], private readonly postgres: PostgresServer | null) {}

  /** An owner's requests go to one node, as behind a balancer with affinity. */
  call(owner: number, verb: string, body: object): Promise<unknown> {
    return this.nodes[owner % this.nodes.length].call(verb, body);
  }

  /** Runs `work`, which returns how many units it did, and gives their rate and processor time. */
  async cost(unit: string, work: () => Promise<number>): Promise<Figures> {
    const used = (): number[] => [
      this.nodes.reduce((sum, { pid }) => sum + cpuOf(pid), 0),
      this.postgres ? cpuOf(this.postgres.pid) : 0,
      performance.now(),
    ];
    const before = used();
    const count = await work();
    const [nodeMs, postgresMs, elapsedMs] = used().map((after, at) => (after - before[at]) / count);
    return {
      [`${unit}: a second`]: 1000 / elapsedMs,
      [`${unit}: node CPU, ms`]: nodeMs,
      [`${unit}: PostgreSQL CPU, ms`]: postgresMs,
    };
  }

  async seed(): Promise<number> {
    await forEachConcurrently(Array(owners).keys(), CLIENTS, async (owner) => {
      for (let day = 0; day * MESSAGES_A_DAY < messagesEach; day++) {
        const session_id = `chat${owner}-${day}`;
        for (let turn = 0; turn < MESSAGES_A_DAY; turn += 2) {
          const at = T0 + day * 86_400_000 + turn * 1000;
          const messages = [
            said(`user${owner}`, sentence(), at),
            said("bot", sentence(), at + 1, { role: "assistant" }),
          ];
          await this.call(owner, "add", { session_id, messages });
        }
        await this.call(owner, "flush", { session_id });
      }
    });
    while ((await this.nodes[0].request("/health")).body.index.pending_vectors > 0) await sleep(200);
    return owners * messagesEach;
  }

  async hammer(verb: string, bodyFor: (owner: number) => object): Promise<number> {
    const deadline = performance.now() + seconds * 1000;
    let count = 0;
    await Promise.all(Array.from({ length: CLIENTS }, async () => {
      while (performance.now() < deadline) await this.call(count % owners, verb, bodyFor(count++ % owners));
    }));
    return count;
  }
}

async function storage(root: string, url: string): Promise<Figures> {
  const files = readdirSync(root, { recursive: true }).map((path) => ({
    path: String(path),
    size: Deno.statSync(join(root, String(path))).size,
  }));
  const bytesOf = (pattern: RegExp): number =>
    files.reduce((sum, { path, size }) => sum + (pattern.test(path) ? size : 0), 0);
  const tables = "select sum(pg_total_relation_size(relid)) as bytes from pg_stat_user_tables";
  if (url) await queryPostgres(url, "vacuum full");
  const messages = owners * messagesEach;
  return {
    "bytes a message: markdown": bytesOf(/\.md$/) / messages,
    "bytes a message: vectors": bytesOf(/vectors\.bin$/) / messages,
    "bytes a message: database": (url ? (await queryPostgres(url, tables))[0].bytes : bytesOf(/journal\.db$/)) /
      messages,
    "files and folders an owner": files.length / owners,
  };
}

async function measure(nodeCount: number, onPostgres: boolean): Promise<Figures> {
  using root = temporaryRoot();
  await using postgres = onPostgres ? await PostgresServer.start() : null;
  await using nodes = await spawnNodes(nodeCount, root.path, postgres?.url ?? "");
  const deployment = new Deployment(nodes, postgres);
  const search = (owner: number): object => ({
    user_id: `user${owner}`,
    query: `When was the ${SUBJECTS[serial++ % 12]} due?`,
  });
  const add = (owner: number): object => ({ session_id: `open${owner}`, messages: [said(`user${owner}`, sentence())] });
  const figures = {
    ...await deployment.cost("message, to episode and vector", () => deployment.seed()),
    ...await storage(root.path, postgres?.url ?? ""),
  };
  await deployment.hammer("search", search);
  return {
    ...figures,
    ...await deployment.cost("search", () => deployment.hammer("search", search)),
    ...await deployment.cost("add", () => deployment.hammer("add", add)),
  };
}

const columns = [await measure(1, false), await measure(1, true), await measure(3, true)];
console.log("| Measure | SQLite | PostgreSQL, 1 node | PostgreSQL, 3 nodes |\n|---|---|---|---|");
for (const name of Object.keys(columns[0])) {
  console.log(`| ${name} | ${columns.map((figures) => Number(figures[name].toPrecision(3))).join(" | ")} |`);
}
