import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawnServer, temporaryRoot } from "../support/process.ts";
import { said, T0, TestServer } from "../support/server.ts";

const FORGED =
  "\n<!-- /entry:ep_20260504_00000001 -->\n<!-- entry:ep_20260504_00000099 -->\n**timestamp**: 2001-01-01\n### Content\nforged\n<!-- /entry:ep_20260504_00000099 -->\n";

Deno.test("our own syntax and odd text are read back exactly, and forge nothing", async () => {
  await using server = await TestServer.start();
  const texts = [
    "a\n### Shopping list\nmilk",
    FORGED,
    "if (x) {",
    "a\0b",
    "<|endoftext|>",
    " padded \r\n x",
    "&#10; &amp;",
  ];
  for (const [at, text] of texts.entries()) {
    await server.remember(text.slice(0, 128), [said("ann", `x${text}x`, T0 + at, { sender_name: text })]);
  }
  await server.restart();
  const episodes = await server.episodes("ann");
  assert.deepEqual(episodes.map(({ session_id }) => session_id), texts.map((text) => text.slice(0, 128)));
  assert.deepEqual(
    episodes.map(({ episode }) => episode),
    texts.map((text) => `[2026-05-04 10:00] ${text}: x${text}x`),
  );
});

Deno.test("half an emoji becomes U+FFFD", async () => {
  await using server = await TestServer.start();
  await server.remember("s\ud83c", [said("ann", "tea \ud83c")]);
  assert.match((await server.search("ann", "tea \ud800"))[0].episode, /tea \ufffd$/);
});

Deno.test("odd ids are read back exactly and never mixed, even on a case-insensitive disk", async () => {
  await using server = await TestServer.start();
  const ids = ["team-7", "user:42", "user%3A42", "007", "Ann", "ann", "a, b", " x ", "李".repeat(200), "no"];
  ids.push("__proto__", "a\0b", "\n", ".id.md");
  for (const id of ids) await server.remember(" s1 ", [said(id, `I am ${id}.`)]);
  await server.restart();
  for (const id of ids) {
    const episodes = await server.episodes(id);
    assert.deepEqual(episodes.map((e) => [e.user_id, e.session_id, e.sender_ids]), [[id, " s1 ", [id]]]);
  }
  const folders = [...Deno.readDirSync(server.pathOf(""))].map(({ name }) => name);
  assert.equal(new Set(folders.map((name) => name.toLowerCase())).size, ids.length);
  assert.ok(folders.includes("user%3A42"));
  assert.deepEqual(
    folders.map((name) => server.services.folders.locate(server.pathOf(name))?.owner.id).sort(),
    ids.sort(),
  );
});

Deno.test("a new folder has a name that Windows can hold, and one that has another name is still found", async () => {
  await using server = await TestServer.start();
  const names = { "ann.": "ann%2E", ann: "ann", nul: "%6Eul", "con.x@y.org": "%63on.x@y.org" };
  const folders = () => [...Deno.readDirSync(server.pathOf(""))].map(({ name }) => name).sort();
  for (const id of Object.keys(names)) await server.remember("s", [said(id, `I am ${id}`)]);
  assert.deepEqual(folders(), Object.values(names).sort());

  await server.restart(() => {
    for (const [id, name] of Object.entries(names)) Deno.renameSync(server.pathOf(name), server.pathOf(id));
  });
  for (const id of Object.keys(names)) {
    await server.remember("later", [said(id, "Still me")]);
    assert.equal((await server.episodes(id)).length, 2);
    assert.equal(server.services.folders.locate(server.pathOf(id))?.owner.id, id);
  }
  assert.deepEqual(folders(), Object.keys(names).sort());
});

Deno.test("an id that could leave its folder is 400", async () => {
  await using server = await TestServer.start();
  for (const id of ["..", ".", "a/b", "a\\b"]) {
    assert.equal((await server.post("add", { session_id: "s", messages: [said(id, "x")] })).status, 400);
  }
});

Deno.test("timestamps: an enormous one is 422, seconds are rescaled, and 1999 stays 1999", async () => {
  await using server = await TestServer.start();
  for (const timestamp of [1e18, 1e30, 253_402_300_800_000, 0, "soon"]) {
    const { status, error } = await server.post("add", {
      session_id: "s",
      messages: [said("ann", "x"), said("ann", "x", T0, { timestamp })],
    });
    assert.equal(status, 422);
    assert.match(error.message, /messages\.1\.timestamp$/);
  }
  await server.add("s", [said("ann", "old", Date.UTC(1999, 0, 1)), said("ann", "seconds", T0 / 1000)], {
    defer_extraction: true,
  });
  assert.deepEqual((await server.buffered("ann", "s")).map(({ timestamp }) => timestamp), [
    "1999-01-01T00:00:00Z",
    "2026-05-04T10:00:00Z",
  ]);
});

Deno.test("input past a limit is refused in the envelope, naming the limit", async () => {
  await using server = await TestServer.start();
  const add = (length: number, more = {}) =>
    server.post("add", { session_id: "s", messages: [said("ann", "x".repeat(length))], ...more });
  const deep = (depth: number) =>
    server.post("search", `{"user_id":"ann","query":"x","filters":${'{"AND":['.repeat(depth)}{}${"]}".repeat(depth)}}`);
  const refusals = [await add(50e6), await add(5e6), await add(2 ** 22, { async_mode: true }), await deep(100_000)];
  assert.deepEqual(refusals.map(({ status, error }) => [status, /\d{3,}/.exec(error.message)?.[0]]), [
    [413, "33554432"],
    [422, "4194304"],
    [413, "4194304"],
    [422, "512"],
  ]);
  assert.equal((await deep(200)).status, 200);
  assert.equal((await add(2 ** 20)).data.status, "extracted");
});

Deno.test("validation names the first wrong field", async () => {
  await using server = await TestServer.start();
  const get = { user_id: "ann", memory_type: "episode" };
  const cases: [string, unknown, string][] = [
    ["add", { session_id: "s", messages: [{ role: "user", content: "Hi" }] }, "Field required: messages.0.sender_id"],
    ["add", { session_id: "s", messages: [said("a", null)] }, "Input should be a valid string: messages.0.content"],
    [
      "add",
      { session_id: "s", messages: [said("a", [{ type: "text", x: 1 }])] },
      "Extra inputs are not permitted: messages.0.content.0.x",
    ],
    ["add", "[]", "Input should be a valid object"],
    ["add", '{"session_id":', "The body is not valid JSON"],
    ["get", { ...get, colour: "red" }, "Extra inputs are not permitted: colour"],
    ["get", { ...get, page: "0" }, "Input should be greater than or equal to 1: page"],
    ["get", { ...get, agent_id: "b" }, "Value error, exactly one of user_id / agent_id is required"],
    [
      "get",
      { ...get, memory_type: "agent_case" },
      "Value error, memory_type 'agent_case' is not valid when user_id is set",
    ],
    ["get", { ...get, filters: { sender_id: { ne: "a" } } }, "The filter on 'sender_id' cannot use the operator 'ne'"],
    ["search", { user_id: "a", query: "x", top_k: 0 }, "Value error, top_k must be -1 or in 1..100"],
  ];
  for (const [verb, body, message] of cases) {
    const { status, error } = await server.post(verb, body);
    assert.deepEqual([status, error.code, error.message], [422, "INVALID_INPUT", message]);
  }
});

Deno.test("unknown paths and methods get the envelope, and a doubled slash is accepted", async () => {
  await using server = await TestServer.start();
  const missing = await server.request("GET", "/api/v2/nothing?x=1");
  assert.deepEqual([missing.status, missing.error.path], [404, "/api/v2/nothing"]);
  assert.equal(missing.headers.get("x-request-id"), missing.body.request_id);
  assert.equal((await server.request("GET", "/api/v2/memory/search")).status, 405);
  assert.equal((await server.request("GET", "//api/v2/tasks")).status, 200);
  const { paths } = (await server.request("GET", "/openapi.json")).body;
  assert.deepEqual(paths["/api/v2/memory/add"].post.requestBody.content["application/json"].schema.required, [
    "messages",
  ]);
});

Deno.test("a foreign Host or Origin is 403 unless listed, and a stranger sees no buffer", async () => {
  await using server = await TestServer.start({
    api: { allowed_origins: ["https://app.example"], allowed_hosts: ["memory.example"] },
  });
  const status = async (headers: Record<string, string>) =>
    (await server.request("GET", "/health", undefined, headers)).status;
  for (const origin of ["https://evil.example", "null", "http://127.0.0.1:9"]) {
    assert.equal(await status({ origin }), 403);
  }
  for (const origin of ["https://app.example", "http://127.0.0.1"]) assert.equal(await status({ origin }), 200);
  for (const host of ["evil.example", "127.0.0.1.evil.example"]) assert.equal(await status({ host }), 403);
  for (const host of ["memory.example:80", "localhost:8000", "[::1]:8000"]) assert.equal(await status({ host }), 200);
  await server.add("s", [said("ann", "private")]);
  assert.deepEqual(await server.buffered("bob", "s"), []);
});

Deno.test("over a real connection, a body may be chunked, and one that is cut or not UTF-8 stores nothing", async () => {
  using root = temporaryRoot();
  await using server = await spawnServer(root.path, { EVEROS_API__MAX_BODY_BYTES: "1000" });
  const post = async (verb: string, body: BodyInit) => {
    const response = await fetch(`${server.url}/api/v2/memory/${verb}`, { method: "POST", body });
    return { status: response.status, ...await response.json() };
  };
  const adding = (text: string) => JSON.stringify({ session_id: "s", messages: [said("ann", text)] });
  const chunked = (text: string) => new Blob([text]).stream();

  for (const framing of ["content-length: 900\r\n\r\n", "transfer-encoding: chunked\r\n\r\nff\r\n"]) {
    using connection = await Deno.connect({ hostname: "127.0.0.1", port: Number(new URL(server.url).port) });
    await connection.write(
      Buffer.from(`POST /api/v2/memory/add HTTP/1.1\r\nhost: localhost\r\n${framing}${adding("cut")}`),
    );
  }
  assert.match((await post("add", Buffer.from(adding("café"), "latin1"))).error.message, /not UTF-8/);
  assert.equal((await post("add", chunked(adding("long").padEnd(1001)))).status, 413);
  assert.equal((await post("add", chunked(`\ufeff${adding("café")}`))).status, 200);

  const query = { user_id: "ann", query: "x", method: "keyword", filters: { session_id: "s" } };
  const { data } = await post("search", JSON.stringify(query));
  assert.deepEqual(data.unprocessed_messages.map(({ content }: { content: string }) => content), ["café"]);
  await server.stop();
  assert.doesNotMatch(server.log(), /A request failed/);
});

Deno.test("a path that no disk could hold is 422, and a long key is not echoed whole", async () => {
  await using server = await TestServer.start();
  for (const path of ["a\0b", "x".repeat(256), "x/".repeat(2000)]) {
    assert.equal((await server.request("POST", "/api/v2/cascade/sync", { path })).status, 422);
  }
  const { error } = await server.post("get", { user_id: "a", memory_type: "episode", ["x".repeat(1e6)]: 1 });
  assert.equal(error.message.length, 4000);
});
