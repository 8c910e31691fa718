import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { queryPostgres } from "../support/postgres.ts";
import { temporaryRoot } from "../support/process.ts";
import { eventually, said, T0 } from "../support/server.ts";
import { type Node, spawnNode, spawnNodes } from "./support/nodes.ts";
import { PostgresServer } from "./support/postgres_server.ts";

const USERS = 6;
const SESSIONS = 18;
const PAST_THE_LEASE_MS = 13_000;
const PATIENCE_MS = 120_000;
/** Small cells, so that nodes are nearly always writing markdown. */
const ENV = { EVEROS_BOUNDARY_DETECTION__HARD_MSG_LIMIT: "3", EVEROS_BOUNDARY_DETECTION__SOFT_MSG_LIMIT: "3" };

/** One session's client behind a round-robin balancer. It resends until it is acknowledged. */
class Client {
  readonly acknowledged: string[] = [];
  readonly statuses = new Set<number>();
  givesUp = false;
  readonly user: string;
  readonly session_id: string;

  constructor(private readonly number: number, private readonly nodes: Node[]) {
    this.user = `user${number % USERS}`;
    this.session_id = `chat${number}`;
  }

  async talk(until: AbortSignal) {
    const { user, session_id } = this;
    for (let turn = 0; !until.aborted && !this.givesUp; turn++) {
      const text = `note_${this.number}_${turn}_end`;
      await this.#send("add", { session_id, messages: [said(user, text, T0 + turn)], async_mode: turn % 2 === 0 });
      this.acknowledged.push(text);
      await sleep(50);
    }
    await this.#send("flush", { session_id });
  }

  async #send(verb: string, body: object) {
    for (let turn = this.number + this.acknowledged.length; !this.givesUp; turn++) {
      const reply = await this.nodes[turn % this.nodes.length].post(verb, body, { signal: AbortSignal.timeout(2000) })
        .catch(() => null);
      if (reply) this.statuses.add(reply.status);
      if (reply && reply.status < 300) return;
      await sleep(50);
    }
  }
}

/** The text of a user's files of one kind, such as `episode`. */
function filesOf(root: string, user: string, kind: string) {
  const folder = join(root, "default_app", "default_project", "users", user);
  return readdirSync(folder, { recursive: true }).map(String).filter((path) => new RegExp(`${kind}.*\\.md$`).test(path))
    .sort().map((path) => Deno.readTextFileSync(join(folder, path))).join("");
}

Deno.test("three nodes lose, double and reorder nothing through a kill, a pause and a database crash", async () => {
  using root = temporaryRoot();
  await using postgres = await PostgresServer.start();
  await using nodes = await spawnNodes(3, root.path, postgres.url, ENV);
  const balanced = [...nodes];
  const clients = Array.from({ length: SESSIONS }, (_, number) => new Client(number, balanced));
  const total = () => clients.reduce((sum, { acknowledged }) => sum + acknowledged.length, 0);
  const progress = (adds: number, goal = total() + adds) => eventually(() => assert.ok(total() >= goal), PATIENCE_MS);
  const enough = new AbortController();
  using _onFailure = { [Symbol.dispose]: () => clients.forEach((client) => client.givesUp = true) };
  const talking = Promise.all(clients.map((client) => client.talk(enough.signal)));

  await progress(150);
  await nodes[0].stop("SIGKILL");
  await progress(100);
  nodes[1].pause();
  await Promise.all([progress(50), sleep(PAST_THE_LEASE_MS)]);
  nodes[1].resume();
  await using replacement = balanced[0] = await spawnNode(root.path, postgres.url, ENV);
  await progress(150);

  await postgres.crash();
  for (const node of balanced) {
    assert.equal((await node.request("/ready")).status, 503);
    const { status, body } = await node.post("add", {
      session_id: "refused",
      messages: [said("user0", "note_refused")],
    });
    assert.deepEqual([status, body.error.code], [503, "STORAGE_UNAVAILABLE"]);
  }
  await sleep(2000);
  await postgres.resume();
  for (const node of balanced) await eventually(async () => assert.equal((await node.request("/ready")).status, 200));
  await progress(150);
  enough.abort();
  await talking;

  const left = "select (select count(*) from cell_messages) + (select count(*) from intents) as rows";
  await eventually(async () => assert.equal((await queryPostgres(postgres.url, left))[0].rows, "0"), PATIENCE_MS);
  for (const [number, { user, session_id, acknowledged, statuses }] of clients.entries()) {
    const notes = new RegExp(`note_${number}_\\d+_end`, "g");
    const sources = filesOf(root.path, user, "source");
    assert.deepEqual(sources.match(notes), acknowledged);
    const entryIds = sources.match(/<!-- entry:\S+/g)!;
    assert.equal(new Set(entryIds).size, entryIds.length);

    const query = { user_id: user, memory_type: "episode", filters: { session_id }, sort_order: "asc", page_size: 100 };
    for (const node of [replacement, nodes[1], nodes[2]]) {
      const served: string[] = [];
      for (let page = 1; served.length === (page - 1) * 100; page++) {
        const { episodes } = await node.call("get", { ...query, page });
        served.push(...episodes.map(({ episode }) => episode));
      }
      assert.deepEqual(served.join().match(notes), acknowledged);
    }
    assert.deepEqual([...statuses].filter((status) => ![200, 202, 503].includes(status)), []);
  }
  console.log(`${total()} acknowledged messages, each stored once and in order`);
});
