// Adds and searches a second on SQLite and on PostgreSQL, in one run, and what a message and an owner cost.
//
//   source .ci/postgres.sh && deno run -A scripts/bench/databases.ts [owners = 200] [messages each = 60] [seconds = 5]

import { readdirSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { type Node, spawnNodes } from "../../tests/services/support/nodes.ts";
import { PostgresServer } from "../../tests/services/support/postgres_server.ts";
import { queryPostgres } from "../../tests/support/postgres.ts";
import { temporaryRoot } from "../../tests/support/process.ts";
import { said, T0 } from "../../tests/support/server.ts";
import { question, sentence } from "./support/invented.ts";
import { bytesUnder, childrenOf, rounded, usageOf } from "./support/measures.ts";

const [owners = 200, messagesEach = 60, seconds = 5] = Deno.args.map(Number);
const CLIENTS = 16;
/** A session, which makes one episode and one day's files. */
const MESSAGES_A_DAY = 20;

type Figures = Record<string, number>;

let serial = 0;

/** The processor time that a process and its children have used, in ms. */
function cpuOf(pid: number): number {
  return [pid, ...childrenOf(pid)].reduce((sum, each) => sum + usageOf(each).cpuMs, 0);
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
    await pLimit(CLIENTS).map(Array(owners).keys(), async (owner) => {
      for (let day = 0; day * MESSAGES_A_DAY < messagesEach; day++) {
        const session_id = `chat${owner}-${day}`;
        for (let turn = 0; turn < MESSAGES_A_DAY; turn += 2) {
          const at = T0 + day * 86_400_000 + turn * 1000;
          const messages = [
            said(`user${owner}`, sentence(serial++), at),
            said("bot", sentence(serial++), at + 1, { role: "assistant" }),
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
  const bytesOf = (pattern: RegExp): number => bytesUnder(root, pattern);
  const tables = "select sum(pg_total_relation_size(relid)) as bytes from pg_stat_user_tables";
  if (url) await queryPostgres(url, "vacuum full");
  const messages = owners * messagesEach;
  return {
    "bytes a message: markdown": bytesOf(/\.md$/) / messages,
    "bytes a message: vectors": bytesOf(/vectors\.bin$/) / messages,
    "bytes a message: database": (url ? (await queryPostgres(url, tables))[0].bytes : bytesOf(/journal\.db$/)) /
      messages,
    "files and folders an owner": readdirSync(root, { recursive: true }).length / owners,
  };
}

async function measure(nodeCount: number, onPostgres: boolean): Promise<Figures> {
  using root = temporaryRoot();
  await using postgres = onPostgres ? await PostgresServer.start() : null;
  await using nodes = await spawnNodes(nodeCount, root.path, postgres?.url ?? "");
  const deployment = new Deployment(nodes, postgres);
  const search = (owner: number): object => ({
    user_id: `user${owner}`,
    query: question(serial++),
  });
  const add = (owner: number): object => ({
    session_id: `open${owner}`,
    messages: [said(`user${owner}`, sentence(serial++))],
  });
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
  console.log(`| ${name} | ${columns.map((figures) => rounded(figures[name])).join(" | ")} |`);
}
