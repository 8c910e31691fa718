import assert from "node:assert/strict";
import { join } from "node:path";
import { modelFolder } from "../../src/providers/models/model_files.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { eventually, said, sharedEmbedder, T0, TestServer } from "../support/server.ts";

const embedded = (server: TestServer) =>
  eventually(async () => assert.equal((await server.health()).index.pending_vectors, 0));

/** Each model gives a word its own axis, and another model gives it another. */
function remoteEmbedder() {
  return serveOnLoopback(async (request) => {
    const { input, model } = await request.json();
    if (input.some((text: string) => text.includes("walrus"))) return new Response("refused", { status: 400 });
    const axes = model === "first" ? ["tea", "coffee"] : ["coffee", "tea"];
    return Response.json({
      data: input.map((text: string) => ({ embedding: [...axes.map((word) => Number(text.includes(word))), 0.01] })),
    });
  });
}

Deno.test("offline on the first start, keyword search works and says so, and vectors come later", async () => {
  await sharedEmbedder();
  const cached = modelFolder("Xenova/all-MiniLM-L6-v2", settingsSchema.parse({}).embedding);
  let online = false;
  await using hub = serveOnLoopback((request) =>
    online
      ? new Response(Deno.readFileSync(join(cached, request.url.split("/resolve/main/")[1])))
      : new Response("", { status: 503 })
  );
  const cache_dir = Deno.makeTempDirSync();
  await using server = await TestServer.start({ embedding: { hub_url: hub.url, cache_dir } });
  await server.remember("s", [said("ines", "I am allergic to sesame.")]);
  const { episodes, notices } = await server.call("search", { user_id: "ines", query: "sesame" });
  assert.equal(episodes.length, 1);
  assert.match(notices[0], /keywords alone/);
  const { capabilities, index } = await server.health();
  assert.deepEqual([capabilities.embed, index.pending_vectors > 0], [false, true]);

  online = true;
  await embedded(server);
  assert.equal((await server.search("ines", "food allergy", { method: "vector" })).length, 1);
  Deno.removeSync(cache_dir, { recursive: true });
});

Deno.test("a text that the provider refuses costs the others nothing, and is found by keyword", async () => {
  await using provider = remoteEmbedder();
  await using server = await TestServer.start({ embedding: { base_url: provider.url, model: "first" } });
  await server.remember("s", ["green tea", "a walrus", "black coffee"].map((text, at) => said("ines", text, T0 + at)));
  await embedded(server);
  assert.equal((await server.search("ines", "coffee", { method: "vector" })).length, 1);
  assert.equal((await server.search("ines", "walrus", { method: "keyword" })).length, 1);
});

Deno.test("another model of the same width refills the vectors and never mixes them", async () => {
  await using provider = remoteEmbedder();
  await using server = await TestServer.start({ embedding: { base_url: provider.url, model: "first" } });
  for (const drink of ["tea", "coffee"]) await server.remember(drink, [said("ines", drink)]);
  await embedded(server);
  server.settings.embedding.model = "second";
  await server.restart();
  await embedded(server);
  assert.deepEqual((await server.search("ines", "tea", { method: "vector" })).map(({ session_id }) => session_id), [
    "tea",
  ]);
});
