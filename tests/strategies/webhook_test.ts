import assert from "node:assert/strict";
import { Webhook } from "standardwebhooks";
import { assertGone, erase } from "../support/erasing.ts";
import { freePort, serveOnLoopback } from "../support/loopback.ts";
import { eventually, said, TestServer } from "../support/server.ts";

const SECRET = `whsec_${btoa("twenty-four bytes, or more")}`;

const table = (name: string, url: string, events: string[], secret = SECRET) =>
  `[strategies.${name}]\nuse = "webhook"\nsettings = { url = "${url}", secret = "${secret}", events = ${
    JSON.stringify(events)
  } }\n`;

Deno.test("the chosen events are posted, signed, and sent again under one id until they are taken", async () => {
  const posts: { path: string; id: string; body: Record<string, unknown> }[] = [];
  await using hook = serveOnLoopback(async (request) => {
    const body = new Webhook(SECRET).verify(await request.text(), Object.fromEntries(request.headers)) as never;
    posts.push({ path: new URL(request.url).pathname, id: request.headers.get("webhook-id")!, body });
    return new Response(null, { status: [503, 302][posts.length - 1] ?? 204, headers: { location: "/elsewhere" } });
  });
  const toml = table("webhook", `${hook.url}/first`, ["episode.written"]) + table("crm", `${hook.url}/crm`, ["paid"]);
  await using server = await TestServer.start({}, (root) => Deno.writeTextFileSync(`${root}/ome.toml`, toml));
  await server.remember("s", [said("ann", "I keep bees")]);
  await eventually(() => {
    server.clock.jump(1000);
    assert.equal(posts.length, 3);
  });
  await server.request("POST", "/api/v2/ome/events", { name: "paid", payload: { order: 7 } });
  await server.settled();

  const [{ id }] = await server.episodes("ann");
  const [first, second, third, paid, ...more] = posts;
  assert.deepEqual([second, third, more], [first, first, []]);
  assert.deepEqual([first.path, first.body.type, first.body.data], ["/first", "episode.written", {
    app_id: "default",
    project_id: "default",
    user_id: "ann",
    episode_id: id,
    verbatim: true,
  }]);
  assert.deepEqual([paid.path, paid.body.type, paid.body.data], ["/crm", "paid", { order: 7 }]);

  Deno.writeTextFileSync(`${server.root}/ome.toml`, table("other", hook.url, ["paid"], "hunter2"));
  await server.services.omeFile.load();
  const reasons = (await server.health()).ome.reasons.join();
  assert.deepEqual([/expected whsec_.*settings\.secret/.test(reasons), reasons.includes("hunter2")], [true, false]);

  Deno.writeTextFileSync(`${server.root}/ome.toml`, table("other", hook.url, ["paid", "fact.written"]));
  await server.services.omeFile.load();
  assert.match((await server.health()).ome.reasons.join(), /expected one of .*facts\.written.*settings\.events\.1/);
});

Deno.test("a failed post does not name the URL, which may hold a token", async () => {
  const toml = table("webhook", `http://127.0.0.1:${freePort()}/otter`, ["paid"]);
  await using server = await TestServer.start({}, (root) => Deno.writeTextFileSync(`${root}/ome.toml`, toml));
  await server.request("POST", "/api/v2/ome/events", { name: "paid", payload: {} });
  const runs = () => server.request("GET", "/api/v2/ome/runs?strategy=webhook");
  const error = await eventually(async () => (await runs()).data.items[0].error ?? assert.fail());
  assert.equal(error, "Error: Cannot reach the receiver");
});

Deno.test("an erasure drops the app's own undelivered events that name the user or the session", async () => {
  await using hook = serveOnLoopback(() => new Response(null, { status: 503 }));
  const toml = table("webhook", hook.url, ["noted"]);
  await using server = await TestServer.start({}, (root) => Deno.writeTextFileSync(`${root}/ome.toml`, toml));
  const payloads = [
    { user_id: "ann", text: "Zanzibar" },
    { app_id: "shop", session_id: "s", text: "Timbuktu" },
    { app_id: "shop", user_id: "ann", text: "Oslo" },
    { user_id: 7, app_id: "../", text: "Lima" },
  ];
  for (const payload of payloads) await server.request("POST", "/api/v2/ome/events", { name: "noted", payload });
  await erase(server, "delete", { user_id: "ann" });
  await erase(server, "delete", { app_id: "shop", session_id: "s" });

  await assertGone(server, "Zanzibar", "Timbuktu");
  const runs = await server.services.database.sql.selectFrom("runs").select("payload").where("strategy", "=", "webhook")
    .execute();
  assert.deepEqual(runs.map(({ payload }) => JSON.parse(payload).text).sort(), ["Lima", "Oslo"]);
});
