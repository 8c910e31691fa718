import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { MilvusBackend } from "../../src/search/vectors/milvus/backend.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import { milvusSettings } from "../support/milvus.ts";
import { DAY, eventually, said, T0, TestServer } from "../support/server.ts";
import { MilvusServer } from "./support/milvus_server.ts";

let milvus: MilvusServer;
Deno.test.beforeAll(async () => void (milvus = await MilvusServer.start()));
Deno.test.afterAll(() => milvus[Symbol.asyncDispose]());

const ON_DISK = { index: { backend: "orama" } };

const embedded = (server: TestServer) =>
  eventually(async () => assert.equal((await server.health()).index.pending_vectors, 0), 60_000);

const vectorFiles = ({ root }: TestServer) =>
  readdirSync(root, { recursive: true }).filter((path) => String(path).endsWith("vectors.bin"));

Deno.test("vectors are in Milvus alone, by owner and without text, and erasure reaches them", async () => {
  await using server = await TestServer.start(milvusSettings(milvus.url, "erasure"));
  await server.remember("pets", [said("ann", "My puppy chews everything")]);
  await server.remember("food", [said("ann", "I bake sourdough on Sundays")]);
  await server.remember("cars", [said("bo", "I drive an old Volvo")]);
  await embedded(server);
  const rows = () => milvus.rowsOf("erasure_passages_384");
  const perOwner = async () =>
    [...Map.groupBy(await rows(), ({ owner }) => owner).values()].map(({ length }) => length);
  const [each, twice] = (await perOwner()).sort();
  assert.equal(twice, 2 * each);
  assert.deepEqual(vectorFiles(server), []);
  assert.doesNotMatch(JSON.stringify(await rows()), /puppy|sourdough/);
  assert.deepEqual(
    (await server.search("bo", "dog", { method: "vector" })).filter(({ user_id }) => user_id !== "bo"),
    [],
  );

  await server.call("delete", { session_id: "pets" });
  assert.deepEqual(await perOwner(), [each, each]);
  await server.call("delete", { user_id: "ann" });
  assert.deepEqual(await perOwner(), [each]);
  await server.restart();
  assert.equal((await server.search("bo", "car", { method: "vector" }))[0].session_id, "cars");
});

Deno.test("a large owner gets the same answers from either backend, with or without a filter", async () => {
  await using server = await TestServer.start(ON_DISK);
  const things = ["invoice", "meeting", "deadline", "budget", "printer", "contract"];
  for (const [day, thing] of things.entries()) {
    const notes = Array.from(
      { length: 90 },
      (_, at) => said("ann", `The ${thing} number ${at} is due`, T0 + day * DAY + at),
    );
    await server.remember(thing, notes);
  }
  await server.remember("pets", [said("ann", "My puppy chews everything", T0 + 9 * DAY)]);
  const answers = async () => {
    await embedded(server);
    const asked = [{ query: "dog" }, { query: "bill that is due", filters: { session_id: "pets" }, radius: 0 }];
    return await Promise.all(
      ["vector", "hybrid"].flatMap((method) =>
        asked.map(async ({ query, ...more }) =>
          (await server.search("ann", query, { method, top_k: 1, ...more }))[0]?.id
        )
      ),
    );
  };
  const onDisk = await answers();
  assert.equal(new Set(onDisk).size, 1);
  assert.ok(onDisk[0]);

  server.settings = milvusSettings(milvus.url, "large");
  await server.restart();
  assert.deepEqual(await answers(), onDisk);
  assert.ok((await milvus.rowsOf("large_passages_384")).length > 540);
  await server.call("delete", { user_id: "ann" });
  assert.deepEqual([vectorFiles(server), await milvus.rowsOf("large_passages_384")], [[], []]);
});

Deno.test("while Milvus is away, writes succeed and search uses keywords and says so", async () => {
  await using server = await TestServer.start(milvusSettings(milvus.url, "outage"));
  const search = (query: string) => server.call("search", { user_id: "ann", query });
  await server.remember("pets", [said("ann", "My puppy chews everything")]);
  await embedded(server);
  await milvus.crash();

  for (const step of [() => {}, () => server.restart()]) {
    await step();
    await server.remember("cars", [said("ann", "I drive an old Volvo")]);
    const { episodes, notices } = await search("Volvo");
    assert.deepEqual([episodes[0].session_id, notices], ["cars", ["Ranked by keywords alone: Milvus is unavailable"]]);
    assert.match((await server.health()).index.reasons[0], /Milvus is unavailable/);
    assert.equal((await server.request("GET", "/ready")).status, 200);
  }

  await milvus.resume();
  await embedded(server);
  await eventually(async () => {
    assert.deepEqual([(await search("dog")).episodes[0]?.session_id, (await search("car")).episodes[0]?.session_id], [
      "pets",
      "cars",
    ]);
    assert.ok((await server.health()).index.healthy);
  });
});

Deno.test("the consistency level that is set goes out with each call, whatever the collection's own", async () => {
  // The first makes the collection.
  for (const consistency_level of ["Session", "Strong"]) {
    const settings = settingsSchema.parse({
      milvus: { uri: milvus.url, collection_prefix: "level", consistency_level },
    });
    await using backend = new MilvusBackend(settings.milvus, "embedder", () => null!);
    const sent = new Map();
    // The SDK falls back on the collection's level, which Milvus Lite always gives as Strong.
    await backend.connection.use((client) => {
      const describe = client.describeCollection.bind(client);
      client.describeCollection = async (request) => ({ ...await describe(request), consistency_level: "Bounded" });
      return Promise.resolve();
    });
    await backend.connection.use(({ channelPool }) =>
      channelPool.use((stub) => {
        for (const name of ["CreateCollection", "Search", "Query"]) {
          const call = Object.getPrototypeOf(stub)[name];
          Object.getPrototypeOf(stub)[name] = function (request, ...rest) {
            sent.set(name, call.requestDeserialize(call.requestSerialize(request)).consistency_level);
            return call.call(this, request, ...rest);
          };
          Object.assign(Object.getPrototypeOf(stub)[name], call);
        }
        return Promise.resolve();
      })
    );
    const store = backend.storeOf("ann");
    await store.nearest(new Float32Array([1, 0]), 1);
    await store.fetch(["ab"], 2);
    assert.deepEqual([...sent.values()], Array(consistency_level === "Session" ? 3 : 2).fill(consistency_level));
  }
});
