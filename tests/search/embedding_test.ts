import assert from "node:assert/strict";
import { join } from "node:path";
import { createEmbedder } from "../../src/providers/models/embedder.ts";
import { downloadModel, filesIn, modelFolder, platformProblem } from "../../src/providers/models/model_files.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import { MULTILINGUAL_MODEL } from "../../src/providers/models/multilingual_embedder.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { eventually, said, sharedEmbedder, T0, TestServer } from "../support/server.ts";

const embedded = (server: TestServer) =>
  eventually(async () => assert.equal((await server.health()).index.pending_vectors, 0), 120_000);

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

Deno.test("recall does not wait for the vectors of what is in the prompt already", async () => {
  await using provider = remoteEmbedder();
  await using server = await TestServer.start({ embedding: { base_url: provider.url, model: "first" } });
  await server.remember("past", [said("ann", "tea")]);
  await embedded(server);
  await server.services.backfill.routine.stop();
  await server.add("now", [said("ann", "coffee", T0 + 1)]);
  const recall = (in_prompt: string[]) => server.post("recall", { user_id: "ann", query: "tea", top_k: 5, in_prompt });
  const owner = { appId: "default", projectId: "default", track: "user", id: "ann" } as const;
  const missing = () => server.services.indexes.shardOf(owner).missingVectors(owner);

  const { items, notices } = (await recall(["coffee"])).data;
  assert.deepEqual([items.map(({ text }: { text: string }) => text), notices, await missing()], [["tea"], [], 1]);
  await recall([]);
  assert.equal(await missing(), 0);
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

Deno.test("a provider's mistake in the settings is named, and its wait is kept", async () => {
  const replies: [RegExp, number, number, HeadersInit?][] = [
    [/check api_key under \[embedding\]/, 2, 401],
    [/"first" is unknown.*check model/, 2, 404],
    [/overloaded/, 1, 503, { "retry-after": "200" }],
    [/rate limit/, 1, 429, { "retry-after-ms": "200000" }],
  ];
  for (const [problem, requests, status, headers] of replies) {
    let count = 0;
    await using provider = serveOnLoopback(() => (count++, new Response("{}", { status, headers })));
    const { embedding } = settingsSchema.parse({ embedding: { base_url: provider.url, model: "first" } });
    const embedder = createEmbedder(embedding);
    await assert.rejects(embedder.encodePassages(["coffee"]));
    await assert.rejects(embedder.encodePassages(["tea"]));
    assert.match(embedder.problem!, problem);
    assert.equal(count, requests);
  }
});

Deno.test("a gated model comes whole, with its external weights, and its token goes to the hub alone", async () => {
  const graph = "\x08\x07\n\x08location\x12\x0fmodel.onnx_dataj\x0b\n\x06offset";
  const tokensAtCdn: unknown[] = [];
  await using cdn = serveOnLoopback((request) => {
    tokensAtCdn.push(request.headers.get("authorization"));
    return new Response("weights");
  });
  await using hub = serveOnLoopback(({ url, headers }) => {
    if (headers.get("authorization") !== "Bearer hub-otter") return new Response("", { status: 401 });
    if (url.endsWith("onnx/model.onnx_data")) return Response.redirect(cdn.url);
    return /(json|onnx\/model\.onnx)$/.test(url) ? new Response(graph) : new Response("", { status: 404 });
  });
  const folder = Deno.makeTempDirSync();
  const fetchWith = (hub_token: string) =>
    downloadModel("acme/large", folder, { hub_url: hub.url, hub_token }, new AbortController().signal);
  await assert.rejects(fetchWith(""), /set HF_TOKEN/);
  await assert.rejects(fetchWith("wrong"), /refused to HF_TOKEN/);
  assert.deepEqual([await fetchWith("hub-otter"), tokensAtCdn], [filesIn(folder), [null]]);
  Deno.removeSync(join(folder, "onnx", "model.onnx_data"));
  assert.equal(filesIn(folder), null);
  Deno.removeSync(folder, { recursive: true });
});

Deno.test("an Intel Mac is told that it needs an embedding server", () => {
  assert.match(platformProblem({ os: "darwin", arch: "x86_64" })!, /\[embedding\]/);
  assert.equal(platformProblem({ os: "darwin", arch: "aarch64" }), null);
});

Deno.test("the multilingual model is fetched only for another language, and holds nothing else up", async () => {
  await sharedEmbedder();
  const english = "Xenova/all-MiniLM-L6-v2";
  const cache_dir = Deno.makeTempDirSync();
  Deno.mkdirSync(join(cache_dir, "Xenova"));
  Deno.symlinkSync(modelFolder(english, settingsSchema.parse({}).embedding), join(cache_dir, english));
  const fetched: string[] = [];
  await using hub = serveOnLoopback((request) => (fetched.push(request.url), new Response("", { status: 503 })));
  await using server = await TestServer.start({ embedding: { hub_url: hub.url, cache_dir } });
  await server.remember("en", [said("ines", "We had café au lait and crème brûlée in Los Angeles.")]);
  await embedded(server);
  for (const query of ["Las Vegas gambling", "die hard", "kubectl nginx ansible terraform", "de facto standard"]) {
    await server.search("ines", query);
  }
  assert.deepEqual(fetched, []);

  await server.remember("pt", [said("ines", "Eu toco violino desde os sete anos.")]);
  await server.remember("later", [said("ines", "I am allergic to sesame.")]);
  await eventually(async () => {
    const { episodes, notices } = await server.call("search", {
      user_id: "ines",
      query: "food allergy",
      method: "vector",
    });
    assert.deepEqual([episodes[0].session_id, notices], ["later", [
      "1 passages have no vector yet and match by keyword only",
    ]]);
    assert.ok(fetched[0].includes(MULTILINGUAL_MODEL));
  });
  const { episodes, notices } = await server.call("search", {
    user_id: "ines",
    query: "Desde quando eu toco violino?",
  });
  assert.equal(episodes[0].session_id, "pt");
  assert.match(notices[0], /keywords alone.*multilingual/);
  assert.match((await server.health()).index.reasons[0], /Other languages/);
  Deno.removeSync(cache_dir, { recursive: true });
});

Deno.test("silence holds for a remote model, wherever its cosines lie, unless the setting overrules it", async () => {
  const real = await sharedEmbedder();
  const vectors = new Map<string, Promise<number[]>>();
  // "high" adds a part that all texts share, so that cosines start at 0.75. "low" adds one that none do.
  await using provider = serveOnLoopback(async (request) => {
    const { input, model } = await request.json();
    const data = await Promise.all(input.map(async (text: string) => {
      if (!vectors.has(text)) vectors.set(text, real.encodeQuery(text).then(({ whole }) => [...whole]));
      const own = [...vectors.keys()].indexOf(text);
      const extra = Array.from({ length: 128 }, (_, at) => model === "high" ? 0.15 : Number(at === own));
      return { embedding: [...await vectors.get(text)!, ...extra] };
    }));
    return Response.json({ data });
  });
  await using server = await TestServer.start({ embedding: { base_url: provider.url, model: "high" } });
  const KITCHEN = "The tap drips all night. I can't eat gluten or dairy.";
  await server.remember("a", [said("ines", KITCHEN)]);
  await server.remember("b", [said("ines", "Biscuit chewed through another leash.")]);
  for (const [more, answers] of [[{}, true], [{ model: "low" }, true], [{ related_cosine: 0.9 }, false]] as const) {
    Object.assign(server.settings.embedding, more);
    await server.restart();
    await embedded(server);
    // The provider answers promptly only for texts that it has seen.
    for (const query of ["Suggest a dessert for me.", "Who wrote Hamlet?"]) {
      await server.services.embedder.encodeQuery(query);
    }
    const recalled = async (query: string) =>
      (await server.call("recall", { user_id: "ines", query })).items.map(({ text }: { text: string }) => text);
    assert.deepEqual(await recalled("Suggest a dessert for me."), answers ? [KITCHEN] : [], JSON.stringify(more));
    assert.deepEqual(await recalled("Who wrote Hamlet?"), []);
  }
});
