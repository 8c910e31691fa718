import assert from "node:assert/strict";
import manifest from "../../package.json" with { type: "json" };
import { API_FILE, apiSource } from "../../scripts/generate_client.ts";
import { createClient, EverkeepError } from "../../src/client/mod.ts";
import { VERSION } from "../../src/support/version.ts";
import { freePort, serveOnLoopback } from "../support/loopback.ts";
import { said, TestServer } from "../support/server.ts";

Deno.test("the client's types are those of the server's schemas", async () => {
  assert.ok(Deno.readTextFileSync(API_FILE) === await apiSource(), "An operation has changed: run `deno task client`");
});

Deno.test("the client fills paths, queries and bodies, and follows a task", async () => {
  await using server = await TestServer.start();
  const client = createClient({ baseUrl: "http://localhost/", fetch: server.handler });
  const session_id = "a b&c";
  const { task_id } = await client.add({ session_id, messages: [said("ines", "Hello")], async_mode: true });
  assert.equal((await client.waitForTask(task_id)).status, "success");
  assert.deepEqual((await client.listTasks({ session_id })).items.map(({ id }) => id), [task_id]);
  assert.equal((await client.health()).status, "ok");
  await assert.rejects(client.getTask({ task_id: "a/b" }), { code: "NOT_FOUND", message: /no task a\/b/ });
  await assert.rejects(
    client.search({ query: "x" }),
    (error) => error instanceof EverkeepError && error.code === "INVALID_INPUT",
  );
});

Deno.test("the client sends again after a 429, and names a server that is not there or not ours", async () => {
  const bodies: string[] = [];
  const fetch = async (request: Request) =>
    bodies.push(await request.text()) < 3
      ? Response.json({ error: { code: "RATE_LIMITED" } }, { status: 429, headers: { "retry-after": "0.01" } })
      : Response.json({ request_id: "r", data: { status: "extracted" } });
  assert.deepEqual(await createClient({ fetch }).flush({ session_id: "s" }), { status: "extracted" });
  assert.deepEqual(bodies, Array(3).fill('{"session_id":"s"}'));
  const baseUrl = `http://127.0.0.1:${freePort()}`;
  await assert.rejects(createClient({ baseUrl }).health(), { message: new RegExp(`No server answers at ${baseUrl}`) });
  await using otherApp = serveOnLoopback(() => new Response("<html>"));
  await assert.rejects(createClient({ baseUrl: otherApp.url }).health(), { message: /200, and not as Everkeep would/ });
});

Deno.test("the npm package has the server's version", () => assert.equal(manifest.version, VERSION));
