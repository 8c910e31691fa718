import assert from "node:assert/strict";
import { join } from "node:path";
import { keyFilePath, revokeKey } from "../../src/store/keys/key_file.ts";
import { keyFor } from "../support/keys.ts";
import { runCli } from "../support/process.ts";
import { answered, MINUTE, said, TestServer } from "../support/server.ts";

const getAnn = { user_id: "ann", memory_type: "episode" };
const adding = (session_id: string, ...messages: unknown[]) => ({ session_id, messages });

Deno.test("a key is ignored until one exists, then needed, also after it is revoked or .index is deleted", async () => {
  await using server = await TestServer.start();
  assert.equal((await server.post("get", getAnn, { authorization: "Bearer anything" })).status, 200);
  const key = await keyFor(server, { access: "read" });
  assert.deepEqual(server.filesHolding(key.secret), []);
  assert.equal((await server.post("get", getAnn, { ...key.headers, host: "memory.example" })).status, 200);
  const refused = await server.post("get", getAnn, { authorization: "Bearer anything" });
  assert.deepEqual([refused.status, refused.headers.get("www-authenticate")], [401, "Bearer"]);

  await revokeKey(server.root, key.id);
  assert.equal((await server.post("get", getAnn, key.headers)).status, 401);
  await server.restart(() => Deno.removeSync(join(server.root, ".index"), { recursive: true }));
  assert.equal((await server.post("get", getAnn)).status, 401);
});

Deno.test("a damaged or deleted key file lets nobody in", async () => {
  await using server = await TestServer.start();
  const { headers } = await keyFor(server, {});
  assert.equal((await server.post("get", getAnn, headers)).status, 200);
  Deno.writeTextFileSync(keyFilePath(server.root), "{");
  assert.equal((await server.post("get", getAnn)).error.code, "CONFIGURATION_ERROR");
  Deno.removeSync(keyFilePath(server.root));
  assert.equal((await server.post("get", getAnn)).status, 401);
});

Deno.test("health is bare liveness for all but a key to the whole server", async () => {
  await using server = await TestServer.start();
  const [limited, whole] = [
    await keyFor(server, { access: "admin" }),
    await keyFor(server, { access: "read", scope: null }),
  ];
  const health = async (headers = {}) => (await server.request("GET", "/health", undefined, headers)).body;
  assert.deepEqual([await health(), await health(limited.headers)], [{ status: "ok" }, { status: "ok" }]);
  assert.ok((await health(whole.headers)).capabilities);
});

Deno.test("a key keeps to its access, scope and owner", async () => {
  await using server = await TestServer.start();
  const reader = await keyFor(server, { access: "read" });
  const ann = await keyFor(server, { owner: { track: "user", id: "ann" } });
  const bot = await keyFor(server, { owner: { track: "agent", id: "bot" } });
  const status = async (verb: string, body: object, key: typeof ann) =>
    (await server.post(verb, body, key.headers)).status;
  assert.equal(await status("add", adding("s", said("ann", "x")), reader), 403);
  assert.equal(await status("get", { ...getAnn, app_id: "other" }, reader), 403);
  assert.equal(await status("get", getAnn, ann), 200);
  assert.equal(await status("get", { ...getAnn, user_id: "bob" }, ann), 403);
  assert.equal(await status("search", { agent_id: "ann", query: "x" }, ann), 403);
  assert.equal(await status("add", adding("s", said("ann", "x"), said("bob", "x")), ann), 403);
  assert.equal(await status("add", adding("t", answered("x")), bot), 200);
  assert.equal(await status("add", adding("u", answered("x", 1e12, { sender_id: "other" })), bot), 403);
});

Deno.test("a key limited to one owner cannot add to, flush or follow another user's session", async () => {
  await using server = await TestServer.start();
  const [ann, bob] = await Promise.all(["ann", "bob"].map((id) => keyFor(server, { owner: { track: "user", id } })));
  const { body } = await server.post("add", { ...adding("s", answered("Hello Ann")), async_mode: true }, ann.headers);
  const taskStatus = async (key: typeof ann) =>
    (await server.request("GET", `/api/v2/tasks/${body.request_id}`, undefined, key.headers)).status;
  assert.deepEqual([await taskStatus(ann), await taskStatus(bob)], [200, 404]);

  for (const _ of ["open", "flushed"]) {
    assert.equal((await server.post("add", adding("s", said("bob", "x")), bob.headers)).status, 403);
    assert.equal((await server.post("flush", { session_id: "s" }, bob.headers)).status, 403);
    assert.equal((await server.post("flush", { session_id: "s" }, ann.headers)).status, 200);
  }
  assert.equal((await server.post("get", getAnn, ann.headers)).data.total_count, 1);
});

Deno.test("a key over its rate limit gets 429 with Retry-After, and others do not", async () => {
  await using server = await TestServer.start();
  const [slow, other] = [await keyFor(server, {}, 2), await keyFor(server, {})];
  const get = (key: typeof slow) => server.post("get", getAnn, key.headers);
  assert.deepEqual([(await get(slow)).status, (await get(slow)).status], [200, 200]);
  const origin = "http://127.0.0.1";
  const refused = await server.post("get", getAnn, { ...slow.headers, origin });
  assert.equal(refused.headers.get("access-control-allow-origin"), origin);
  assert.deepEqual([refused.status, refused.error.code], [429, "RATE_LIMITED"]);
  assert.equal((await get(other)).status, 200);
  assert.ok(Number(refused.headers.get("retry-after")) * 1000 <= MINUTE / 2);
  server.clock.jump(Number(refused.headers.get("retry-after")) * 1000);
  assert.equal((await get(slow)).status, 200);

  const fast = await keyFor(server, {}, 600);
  await get(fast);
  server.clock.jump(-60 * MINUTE);
  assert.deepEqual([(await get(fast)).status, (await get(slow)).status], [200, 429]);
});

Deno.test("the keys command creates, lists and revokes a key for a running server", async () => {
  await using server = await TestServer.start();
  const keys = (...args: string[]) => runCli(["keys", ...args, "--root", server.root]);
  const headers = { authorization: `Bearer ${(await keys("create", "--app", "shop", "--user", "ann")).stdout.trim()}` };
  const status = async (app_id: string) => (await server.post("get", { ...getAnn, app_id }, headers)).status;
  assert.deepEqual([await status("shop"), await status("default")], [200, 403]);
  const [{ id, user_id, access }] = JSON.parse((await keys("list", "--json")).stdout);
  assert.deepEqual([user_id, access], ["ann", "write"]);
  await keys("revoke", id);
  assert.equal(await status("shop"), 401);
});
