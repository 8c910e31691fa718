import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { openEverkeep } from "../../src/everkeep.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { SHARD_COUNT } from "../../src/search/shards/indexes.ts";
import { LOADS_AT_ONCE } from "../../src/search/shards/shard.ts";
import { ShardThreads } from "../../src/search/shards/threads.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { temporaryRoot } from "../support/process.ts";
import { said, sharedEmbedder, TestServer } from "../support/server.ts";

Deno.test("a worker that fails takes only the searches under way with it", async () => {
  using root = temporaryRoot();
  const worker = pathToFileURL(join(root.path, "worker.ts"));
  using shardThreads = new ShardThreads(worker.href);
  const settings = settingsSchema.parse({});
  await using everkeep = await openEverkeep({
    root: root.path,
    settings,
    embedder: await sharedEmbedder(),
    shardThreads,
  });
  const search = () =>
    everkeep.indexes.run("retrieve", ownerIn(DEFAULT_SCOPE, "user", "ann"), { text: "x", method: "keyword" });
  await assert.rejects(search(), { code: "STORAGE_UNAVAILABLE", message: /search worker failed/ });
  Deno.writeTextFileSync(worker, `import "${import.meta.resolve("../../src/operations/shard_worker.ts")}";`);
  assert.deepEqual(await search(), { hits: [], notices: [] });
});

Deno.test("behind a slow embedder, a rebuild serves from the old index, and adds get only so far ahead", async () => {
  const [reached, gate] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  let isSlow = false;
  await using provider = serveOnLoopback(async (request) => {
    const { input }: { input: string[] } = await request.json();
    if (isSlow && input.includes("green tea")) await (reached.resolve(), gate.promise);
    return Response.json({ data: input.map((text) => ({ embedding: [Number(text.includes("tea")), 0.1] })) });
  });
  await using server = await TestServer.start({ embedding: { base_url: provider.url, model: "slow" } });
  using _ = { [Symbol.dispose]: () => gate.resolve() };
  await server.remember("s", [said("ines", "green tea")]);
  await server.settled();
  await server.search("ines", "tea");
  isSlow = true;
  assert.equal((await server.request("POST", "/api/v2/cascade/rebuild", {})).status, 200);
  const { backfill, database } = server.services;
  backfill.routine.wake();
  await reached.promise;
  const { data } = await server.post("search", { user_id: "ines", query: "tea", method: "vector", top_k: 5 });
  assert.deepEqual([data.episodes.length, data.notices], [1, []]);

  const add = () => server.post("add", { session_id: "t", messages: [said("ines", "black coffee")] });
  // Messages that were only sent again leave nothing to embed, and so do not count.
  await backfill.admit(250_000);
  assert.equal((await add()).status, 200);
  await backfill.admit(250_000);
  await database.write(({ sql }) => sql.updateTable("owners").set({ unembedded: 250_000 }).execute());
  assert.equal((await add()).error.code, "QUEUE_SATURATED");
  gate.resolve();
  await server.embedded();
  assert.equal((await add()).status, 200);
});

Deno.test("owners who are asked for together are loaded a few at a time", async () => {
  await using server = await TestServer.start();
  const { indexes } = server.services;
  const { changesSince } = indexes.host;
  let [loading, most] = [0, 0];
  indexes.host.changesSince = async (owner, version) => {
    most = Math.max(most, ++loading);
    await sleep(20);
    loading--;
    return await changesSince(owner, version);
  };
  const owners = Array.from({ length: 40 }, (_, at) => ownerIn(DEFAULT_SCOPE, "user", `u${at}`));
  await Promise.all(owners.map((owner) => indexes.run("retrieve", owner, { text: "x", method: "keyword" })));
  assert.ok(most > 0 && most <= LOADS_AT_ONCE * SHARD_COUNT, `${most} at once`);
});

Deno.test("queries that come together are embedded once each, and none for an owner with no memory", async () => {
  await using server = await TestServer.start();
  await server.remember("s", [said("ines", "I drink green tea")]);
  await server.embedded();
  await server.search("ines", "tea");
  const { embedder } = server.services;
  const { encodeQuery } = embedder;
  const embedded: string[] = [];
  embedder.encodeQuery = (text) => (embedded.push(text), encodeQuery.call(embedder, text));
  using _ = { [Symbol.dispose]: () => void (embedder.encodeQuery = encodeQuery) };
  await server.search("nobody", "milk");
  const queries = ["coffee", "drink", "green", "water"];
  await Promise.all(queries.map((query) => server.search("ines", query)));
  assert.deepEqual(embedded.sort(), queries);
});
