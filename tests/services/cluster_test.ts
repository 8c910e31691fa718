import assert from "node:assert/strict";
import { join } from "node:path";
import { UNLIMITED } from "../../src/memory/grant.ts";
import { createKey, revokeKey } from "../../src/store/keys/key_file.ts";
import { Scheduler } from "../../src/ome/scheduler.ts";
import { onCron, type Tick } from "../../src/support/triggers.ts";
import { PostgresDatabase } from "../../src/store/postgres/postgres.ts";
import { migrate } from "../../src/store/sql/migrations.ts";
import { systemClock } from "../../src/support/clock.ts";
import { filesHolding } from "../support/files.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { queryPostgres } from "../support/postgres.ts";
import { temporaryRoot } from "../support/process.ts";
import { DAY, eventually, said, T0 } from "../support/server.ts";
import { type Node, spawnNode, spawnNodes } from "./support/nodes.ts";
import { PostgresServer } from "./support/postgres_server.ts";

let postgres: PostgresServer;
Deno.test.beforeAll(async () => void (postgres = await PostgresServer.start()));
Deno.test.afterAll(() => postgres[Symbol.asyncDispose]());

async function episodesOf(node: Node, user_id: string): Promise<string[]> {
  const { episodes } = await node.call("get", { user_id, memory_type: "episode", sort_order: "asc", page_size: 100 });
  return episodes.map(({ episode }: { episode: string }) => episode);
}

async function remember(node: Node, user: string, text: string, timestamp = T0) {
  await node.call("add", { session_id: user, messages: [said(user, text, timestamp)] });
  return await node.call("flush", { session_id: user });
}

Deno.test("any node takes any request", async (test) => {
  using root = temporaryRoot();
  const url = await postgres.createDatabase();
  await using nodes = await spawnNodes(3, root.path, url);
  const [first, second, third] = nodes;
  const found = async (node: Node, user_id: string, query: string) =>
    JSON.stringify((await node.call("search", { user_id, query })).episodes).includes(query);

  await test.step("nodes that make the same folders at once agree on their names", async () => {
    const users = ["ida", "Ida", "IDA", "jo", "kit", "lu"];
    await Promise.all(users.map((user, at) => remember(nodes[at % 3], user, `I am ${user}`)));
    for (const user of users) assert.match((await episodesOf(first, user)).join(), new RegExp(`I am ${user}$`));
    const folders = [...Deno.readDirSync(join(root.path, "default_app", "default_project", "users"))];
    assert.equal(new Set(folders.map(({ name }) => name.toLowerCase())).size, users.length);
  });

  await test.step("what one acknowledges the next one finds, buffered or written, and in order", async () => {
    for (let turn = 0; turn < 12; turn++) {
      await nodes[turn % 3].call("add", {
        session_id: "relay",
        messages: [said("ann", `word${turn}x`)],
        defer_extraction: true,
      });
      assert.ok(await found(nodes[(turn + 1) % 3], "ann", `word${turn}x`));
    }
    assert.equal((await second.call("flush", { session_id: "relay" })).status, "extracted");
    const words = (await episodesOf(third, "ann")).join().match(/word\d+x/g);
    assert.deepEqual(words, Array.from({ length: 12 }, (_, turn) => `word${turn}x`));
  });

  await test.step("one message sent to all at once is stored once", async () => {
    await Promise.all(nodes.map((node) => remember(node, "bo", "I play the oboe")));
    await eventually(async () => assert.equal((await episodesOf(first, "bo")).join().match(/oboe/g)?.length, 1));
  });

  await test.step("an erasure holds on every node, and reaches PostgreSQL's table files", async () => {
    await remember(first, "wombat", "I live in Zanzibar");
    await second.call("add", { session_id: "open", messages: [said("wombat", "Zanzibar is warm")] });
    for (const node of nodes) assert.ok(await found(node, "wombat", "Zanzibar"));
    const tables = join(postgres.folder, "base");
    await queryPostgres(url, "analyze; checkpoint");
    assert.notDeepEqual(filesHolding(tables, "Zanzibar"), []);

    const { task_id } = await third.call("delete", { user_id: "wombat" });
    for (const node of nodes) assert.ok(!await found(node, "wombat", "Zanzibar"));
    await eventually(async () =>
      assert.equal((await first.request(`/api/v2/tasks/${task_id}`)).body.data.status, "success")
    );
    await queryPostgres(url, "checkpoint");
    for (const folder of [root.path, tables]) {
      assert.deepEqual([...filesHolding(folder, "Zanzibar"), ...filesHolding(folder, "wombat")], []);
    }
    await remember(second, "wombat", "I am back", T0 + DAY);
    for (const node of nodes) {
      assert.deepEqual((await episodesOf(node, "wombat")).map((text) => /back/.test(text)), [true]);
    }
  });

  await test.step("a revoked key is refused by every node at once, and readiness needs none", async () => {
    const key = await createKey(root.path, { name: "app", grant: UNLIMITED, requestsPerMinute: null });
    const statuses = (path: string) =>
      Promise.all(
        nodes.map(async (node) =>
          (await node.request(path, undefined, { headers: { authorization: `Bearer ${key.secret}` } })).status
        ),
      );
    assert.deepEqual(await statuses("/api/v2/tasks"), [200, 200, 200]);
    await revokeKey(root.path, key.id);
    assert.deepEqual(await statuses("/api/v2/tasks"), [401, 401, 401]);
    assert.deepEqual(await statuses("/ready"), [200, 200, 200]);
  });
});

Deno.test("nodes share the vectors that any of them has made", async () => {
  const embedded: string[] = [];
  await using provider = serveOnLoopback(async (request) => {
    const { input } = await request.json();
    embedded.push(...input);
    return Response.json({
      data: input.map((text: string, index: number) => ({ index, embedding: [1, text.length] })),
    });
  });
  using root = temporaryRoot();
  const url = await postgres.createDatabase();
  await using nodes = await spawnNodes(3, root.path, url, {
    EVEROS_EMBEDDING__BASE_URL: provider.url,
    EVEROS_EMBEDDING__API_KEY: "any",
  });
  for (const [round, writer] of nodes.entries()) {
    await writer.call("add", {
      session_id: "s",
      messages: [said("ann", `I have ${round} hives`)],
      defer_extraction: true,
    });
    await eventually(async () => assert.equal((await writer.request("/health")).body.index.pending_vectors, 0));
    for (const node of nodes) {
      assert.equal((await node.call("search", { user_id: "ann", query: "bees", method: "vector" })).episodes.length, 1);
    }
  }
  assert.equal(embedded.filter((text) => text.startsWith("I have") && text.endsWith(" hives")).length, 3);
});

Deno.test("a node that is paused in the middle of commits holds up only their owners, and corrupts nothing", async () => {
  using root = temporaryRoot();
  const url = await postgres.createDatabase();
  const env = { EVEROS_BOUNDARY_DETECTION__IDLE_SECONDS: "8" };
  await using paused = await spawnNode(root.path, url, env, new URL("./support/pausing_node.ts", import.meta.url));
  const [claimed, ...locked] = ["ann", "bo", "cy", "di"];
  const waiting: Promise<unknown>[] = [];
  for (const user of [claimed, ...locked]) {
    // Leaves an idle deadline behind.
    if (user === "di") await paused.call("add", { session_id: "left", messages: [said("eve", "I stopped talking")] });
    waiting.push(remember(paused, user, "before the pause"));
    await eventually(() => assert.equal(paused.log().match(/holding/g)?.length, waiting.length));
  }

  await using other = await spawnNode(root.path, url, env);
  for (const user of locked) {
    await other.call("add", { session_id: user, messages: [said(user, "during the pause", T0 + 1)] });
    const { episodes } = await other.call("search", { user_id: user, query: "during", method: "keyword" });
    assert.equal(episodes.length, 1);
  }
  assert.equal((await remember(other, "fay", "I am not held up")).status, "extracted");
  for (const user of [claimed, "eve"]) {
    await eventually(async () => assert.equal((await episodesOf(other, user)).length, 1));
  }
  const overtaken = "select from runs where strategy = 'extract_episode' and attempt > 1";
  await eventually(async () => assert.equal((await queryPostgres(url, overtaken)).length, 4));

  paused.resume();
  await Promise.all(waiting);
  for (const user of locked) await other.call("flush", { session_id: user });
  await eventually(async () => assert.deepEqual(await queryPostgres(url, "select from cell_messages"), []));
  for (const node of [paused, other]) {
    for (const user of [claimed, ...locked]) {
      const said = (await episodesOf(node, user)).join().match(/before|during/g);
      assert.deepEqual(said, user === claimed ? ["before"] : ["before", "during"]);
    }
  }
  const copies = filesHolding(join(root.path, "default_app"), "before the pause").filter((path) =>
    path.includes("source")
  );
  assert.deepEqual(copies.map((path) => Deno.readTextFileSync(path).match(/before the pause/g)!.length), [1, 1, 1, 1]);
});

Deno.test("a cron run fires once, however many nodes watch the clock", async () => {
  const url = await postgres.createDatabase();
  const fired: number[] = [];
  const tick = {
    name: "tick",
    triggers: [onCron("* * * * * *")],
    execute: ({ payload }: { payload: Tick }) => Promise.resolve(void fired.push(payload.dueAt)),
  };
  await using nodes = new AsyncDisposableStack();
  await Promise.all([1, 2, 3].map(async () => {
    const database = nodes.adopt(await PostgresDatabase.open(url, 4), (opened) => opened.close());
    await migrate(database);
    const limits = { maxConcurrent: 2, retentionMs: DAY, timeoutMs: 0, timezone: "UTC" };
    const scheduler = new Scheduler({
      database,
      clock: systemClock,
      strategies: [tick],
      services: () => null,
      ...limits,
    });
    nodes.adopt(scheduler, () => scheduler.stop(1000)).start();
  }));
  await eventually(() => assert.ok(fired.length >= 3));
  assert.deepEqual(fired, [...new Set(fired)]);
});
