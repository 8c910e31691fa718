// What the server offers for looking at memory: who the caller is, who has memory, and what is still open.
// deno-lint-ignore-file no-explicit-any

import assert from "node:assert/strict";
import { EXAMPLES } from "../../src/interfaces/http/examples.ts";
import { keyFor } from "../support/keys.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { eventually, said, T0, TestServer } from "../support/server.ts";

Deno.test("browsing", async (t) => {
  await using server = await TestServer.start();
  const api = (method: string, path: string, body?: unknown, headers = {}) =>
    server.request(method, `/api/v2${path}`, body, headers);
  const owners = async (query: Record<string, string>, headers = {}) =>
    (await api("GET", `/owners?${new URLSearchParams(query)}`, undefined, headers)).data.items
      .map(({ id }: { id: string }) => id);

  await t.step("every example of the OpenAPI document succeeds", async () => {
    const { paths } = (await server.request("GET", "/openapi.json")).body;
    for (const name of Object.keys(EXAMPLES)) {
      const path = Object.keys(paths).find((path) => paths[path].post?.operationId === name)!;
      for (const { value } of Object.values<any>(paths[path].post.requestBody.content["application/json"].examples)) {
        const { status, data, error } = await server.request("POST", path, value);
        assert.equal(status, 200, `${name}: ${error?.message}`);
        if (name === "flush") await server.embedded();
        if (name === "recall") assert.match(data.context, /sesame|tram 28/);
      }
    }
    await server.call("delete", { user_id: "ines" });
  });

  await t.step("the OpenAPI document gives the defaults of numbers and switches", async () => {
    const { paths } = (await server.request("GET", "/openapi.json")).body;
    const { properties } = paths["/api/v2/memory/recall"].post.requestBody.content["application/json"].schema;
    assert.deepEqual([properties.max_tokens.default, properties.explain.default], [2000, false]);
  });

  await t.step("owners are found by name, in any case, and by scope", async () => {
    await server.remember("a", [said("u1", "Hello", T0, { sender_name: "Zoë Åberg" })]);
    await server.add("b", [said("Émile", "Hello")], { app_id: "shop" });
    await server.add("c", [said("u2", "Hello", T0, { sender_name: "Олег" })], { app_id: "shop", project_id: "eu" });
    await server.add("d", [said("u3", "Hello")], { app_id: "shop-2" });
    assert.deepEqual(await owners({ search: "zoe ABERG" }), ["u1"]);
    assert.deepEqual(await owners({ search: "éMILE" }), ["Émile"]);
    assert.deepEqual(await owners({ search: "олег" }), ["u2"]);
    assert.deepEqual(await owners({ search: "Shop / EU" }), ["u2"]);
    assert.deepEqual(await owners({ app_id: "shop" }), ["Émile", "u2"]);
    assert.deepEqual(await owners({ app_id: "shop", project_id: "default" }), ["Émile"]);
    assert.deepEqual(await owners({ user_id: "u1" }), ["u1"]);
    assert.deepEqual(
      (await api("GET", "/scopes")).data.scopes.map((scope: object) => Object.values(scope).join("/")).sort(),
      ["default/default", "shop-2/default", "shop/default", "shop/eu"],
    );

    await server.add("e", [said("u1", "Call me Zed", T0 + 1000, { sender_name: "Zed" })]);
    assert.deepEqual([await owners({ search: "zed" }), await owners({ search: "zoe" })], [["u1"], []]);
    await server.call("delete", { session_id: "e" });
    assert.deepEqual([await owners({ search: "zed" }), await owners({ search: "zoe" })], [[], ["u1"]]);
  });

  await t.step("open conversations are listed until they close", async () => {
    await server.add("own", [said("ann", "Mine alone", T0 + 1000)]);
    await server.add("group", [said("ann", "Ours", T0 + 2000), said("bob", "Indeed", T0 + 3000)]);
    const open = async () =>
      (await server.call("open", { user_id: "ann" })).conversations
        .map(({ session_id, shared, message_count }: any) => [session_id, shared, message_count]);
    assert.deepEqual(await open(), [["group", true, 2], ["own", false, 1]]);
    await server.call("flush", { session_id: "group" });
    assert.deepEqual(await open(), [["own", false, 1]]);
  });

  const upload = (doc_id: string, text: string) => {
    const form = new FormData();
    for (const [name, value] of Object.entries({ doc_id, title: "Manual" })) form.set(name, value);
    form.set("file", new File([text], "manual.md"));
    return api("POST", "/knowledge/documents", form);
  };

  await t.step("topics are paged, and a hit names its page and passage", async () => {
    const long = `${"The housing is grey. ".repeat(60)}\n\nDescale the boiler with citric acid.`;
    const text = Array.from({ length: 45 }, (_, at) => `# Part ${at + 1}\n${at === 41 ? long : "Reserved."}`).join(
      "\n",
    );
    const { doc_id } = (await upload("d_0123456789ab", text)).data;
    const [hit] =
      (await api("POST", "/knowledge/search", { query: "citric", method: "keyword", include_content: true }))
        .data.hits;
    assert.match(hit.content.slice(hit.passage.start, hit.passage.end), /^.{0,900}citric acid\.$/s);
    const { page, total, topics } =
      (await api("GET", `/knowledge/documents/${doc_id}/topics?around=${hit.topic_id}`)).data;
    assert.deepEqual([page, total, topics.length, topics[1].content], [3, 45, 5, hit.content]);
    assert.equal((await upload(doc_id, "# Another")).status, 409);
  });

  await t.step("deleting a document turns away its upload, if that comes later", async () => {
    await api("DELETE", "/knowledge/documents/d_aaaaaaaaaaaa");
    assert.equal((await upload("d_aaaaaaaaaaaa", "# Late\nA quokka.")).status, 409);
    assert.equal((await api("GET", "/knowledge/documents")).data.total, 1);
    assert.deepEqual(await server.filesHolding("quokka"), []);
  });

  await t.step("every module that the console imports is served, and none of it counts as traffic", async () => {
    const requests = () => server.services.telemetry.traffic.recent(60).reduce((sum, one) => sum + one.requests, 0);
    const before = requests();
    const { imports } = JSON.parse(/importmap">(.*?)</s.exec((await server.request("GET", "/console")).body)![1]);
    const modules = new Set(["/console/main.js"]);
    for (const path of modules) {
      const { status, body } = await server.request("GET", path);
      assert.equal(status, 200, path);
      for (const [, name] of body.matchAll(/^import [^;]* from "(.*)";/gm)) {
        modules.add(imports[name] ?? new URL(name, `http://localhost${path}`).pathname);
      }
    }
    assert.ok(modules.has("/console/lib/support/errors.js"));
    await api("GET", "/owners", undefined, { "x-everkeep-console": "1" });
    assert.equal(requests(), before);
  });

  await t.step("the console runs no script but its own, and in no other page's frame", async () => {
    const policy = (await server.request("GET", "/console")).headers.get("content-security-policy")!;
    assert.match(policy, /^default-src 'self'; script-src 'self' 'sha256-[^ ;]+';.*frame-ancestors 'none'/);
  });

  await t.step("a key is told its name and reach, and finds nobody beyond it", async () => {
    assert.equal((await api("GET", "/whoami")).data.key, null);
    const scope = { appId: "shop", projectId: "eu" };
    const { id, headers } = await keyFor(server, { access: "read", scope, owner: { track: "user", id: "u2" } }, 600);
    assert.deepEqual((await api("GET", "/whoami", undefined, headers)).data, {
      key: { id, name: "test", requests_per_minute: 600 },
      ...{ access: "read", app_id: "shop", project_id: "eu", user_id: "u2", agent_id: null, timezone: "UTC" },
    });
    assert.deepEqual([await owners({}, headers), await owners({ search: "zoe" }, headers)], [["u2"], []]);
    assert.deepEqual((await api("GET", "/scopes", undefined, headers)).data.scopes, [
      { app_id: "shop", project_id: "eu" },
    ]);
  });
});

Deno.test("a key to one scope is told of trouble that it feels, and nothing of the cause or of other scopes", async () => {
  let isDown = false;
  await using model = scriptedModel(() => isDown ? new Response("No such key", { status: 401 }) : undefined);
  await using server = await TestServer.start({ llm: model.settings });
  const [own, other] = [await keyFor(server, {}), await keyFor(server, { scope: { appId: "a", projectId: "b" } })];
  const reasons = async ({ headers }: typeof own) =>
    (await server.request("GET", "/api/v2/health", undefined, headers)).data.reasons.join("\n");
  const remember = async (session_id: string) => {
    await server.post("add", { session_id, messages: [said("ann", "Hello")] }, own.headers);
    await server.post("flush", { session_id }, own.headers);
  };
  await remember("first");
  await server.settled();
  assert.equal(await reasons(own), "");

  Deno.writeTextFileSync(server.pathOf("ann", "user.md"), "---\n: [\n---\n");
  await eventually(async () => assert.match(await reasons(own), /^1 of your markdown files/));
  isDown = true;
  await remember("second");
  await eventually(async () => assert.match(await reasons(other), /^The chat model is not working[^\n]*$/));
  assert.doesNotMatch(await reasons(own), /127\.0\.0\.1|No such key|user\.md/);
});
