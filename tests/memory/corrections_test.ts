import assert from "node:assert/strict";
import { echoModel, task } from "../support/echo_model.ts";
import { keyFor } from "../support/keys.ts";
import { SDK } from "../support/sdk.ts";
import { DAY, said, T0, TestServer } from "../support/server.ts";

const episode = (memory_id: string, more: object = {}) => ({ memory_type: "episode", memory_id, ...more });
const episodes = (memory_ids: string[], tags?: string[]) => ({ memory_type: "episode", memory_ids, tags });
const pluck = (items: Record<string, unknown>[], key: string) => items.map((item) => item[key]);

async function profileOf(server: TestServer, user_id: string) {
  return (await server.call("get", { user_id, memory_type: "profile" })).profiles[0].profile_data;
}

Deno.test("a correction reaches facts, profile and recall, and later extraction does not undo it", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  await server.remember("s", [said("ann", "I live in Berlin")]);
  await server.settled();
  const [before] = await server.episodes("ann");

  const updated = await server.call("update", episode(before.id, { patch: { episode: "Ann: I live in Lisbon" } }));
  assert.deepEqual(
    [updated.subject, updated.summary, updated.reflect_state, updated.atomic_facts],
    [before.subject, "Ann: I live in Lisbon", "pending", []],
  );
  await server.remember("s", [said("ann", "I keep bees", T0 + DAY)]);
  await server.settled();
  const [after] = await server.episodes("ann");
  assert.deepEqual([after.reflect_state, pluck(after.atomic_facts, "content")], ["done", ["I live in Lisbon"]]);
  assert.deepEqual(pluck((await profileOf(server, "ann")).explicit_info, "description"), ["I live in Lisbon"]);
  const { context } = await server.call("recall", { user_id: "ann", query: "Do I live in Berlin?" });
  assert.match(context, /Lisbon/);
  assert.doesNotMatch(context, /Berlin/);
});

Deno.test("edits, tags, feedback and aliases survive a rebuild", async () => {
  await using server = await TestServer.start();
  await server.remember("s", [said("ann", "I live in Berlin", T0, { message_id: "m1" })]);
  const [{ id: alias }] = (await server.post("get", { user_id: "ann", memory_type: "episode" }, SDK)).data.episodes;
  const patch = { subject: "Home\n### Content", episode: "DB_PASSWORD=fake-otter" };
  await server.call("update", episode(alias, { patch, reason: { code: "privacy", note: "Asked to" } }));
  await server.call("tag/bind", episodes([alias], ["a, b", " c]"]));
  await server.call("feedback", episode(alias, { rating: "negative", reason: "style", suggestion: "Shorter" }));
  const data = { trait: "Calm", description: "Stays calm" };
  await server.call("edit", { user_id: "ann", operations: [{ action: "add", type: "implicit_traits", data }] });
  const read = () =>
    Promise.all([server.episodes("ann"), profileOf(server, "ann"), server.call("provenance", episode(alias))]);
  const before = await read();

  await server.restartWithoutIndex();
  assert.deepEqual(await read(), before);
  const [[shown], , { messages, history }] = before;
  assert.deepEqual([shown.subject, shown.tags, shown.reflect_state], [patch.subject, ["a, b", " c]"], "done"]);
  assert.deepEqual([pluck(messages, "id"), pluck(history, "event")], [["m1"], ["edited", "rated"]]);
  assert.deepEqual([history[0].fields, history[0].note], [["episode", "subject"], "Asked to"]);
  assert.deepEqual(server.filesHolding("fake-otter"), []);
});

Deno.test("an identical patch writes nothing, and an episode's history is bounded", async () => {
  await using server = await TestServer.start();
  await server.remember("s", [said("ann", "Hello")]);
  const [{ id, subject }] = await server.episodes("ann");
  const same = await server.call("update", episode(id, { patch: { subject, summary: null } }));
  assert.deepEqual([same.unchanged, same.edited_at], [true, null]);
  for (let at = 0; at < 25; at++) await server.call("update", episode(id, { patch: { subject: `Take ${at}` } }));
  assert.equal((await server.call("provenance", episode(id))).history.length, 20);
});

Deno.test("a long id in two scopes is 409, unless the request or its key settles which", async () => {
  await using server = await TestServer.start();
  for (const app_id of ["default", "other"]) await server.remember("s", [said("ann", "Hello")], { app_id });
  const [{ id }] = await server.episodes("ann");
  assert.equal((await server.post("tag/bind", episodes([id], ["x"]))).status, 409);
  assert.equal((await server.post("delete_by_ids", episodes([id]))).status, 409);
  await server.call("tag/bind", { ...episodes([id], ["x"]), app_id: "other" });
  assert.deepEqual(pluck(await server.episodes("ann", { app_id: "other" }), "tags"), [["x"]]);

  const { headers } = await keyFor(server, { owner: { track: "user", id: "ann" } });
  const { data } = await server.post("delete_by_ids", episodes([id]), headers);
  assert.equal(data.count, 1);
  assert.equal((await server.request("GET", `/api/v2/tasks/${data.task_id}`, undefined, headers)).status, 200);
  const admin = await keyFor(server, { scope: null });
  assert.equal((await server.post("provenance", episode(id), admin.headers)).data.messages[0].app_id, "other");
  assert.equal((await server.post("provenance", episode(id), headers)).status, 404);
});

Deno.test("tags are sets, and get filters by them while search refuses to", async () => {
  await using server = await TestServer.start();
  for (const text of ["One", "Two", "Three"]) await server.remember(text, [said("ann", text)]);
  const [one, two] = pluck(await server.episodes("ann"), "id") as string[];
  assert.deepEqual(await server.call("tag/bind", episodes([one, two, two, "no"], ["x", "x"])), {
    requested: 4,
    matched: 2,
  });
  await server.call("tag/replace", episodes([two], ["y"]));
  const tagged = async (tag: unknown) => pluck(await server.episodes("ann", { filters: { tag } }), "subject");
  assert.deepEqual(await tagged("x"), ["One"]);
  assert.deepEqual(await tagged({ in: ["x", "y"] }), ["One", "Two"]);
  assert.deepEqual(await tagged({ ne: "x" }), ["Two", "Three"]);
  assert.equal((await server.post("search", { user_id: "ann", query: "One", filters: { tag: "x" } })).status, 422);
});

Deno.test("edited and deleted profile items outlast re-extraction", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  const say = async (session: string) => {
    await server.remember(session, [said("ann", "I live in Oslo. I live in Bergen")]);
    await server.settled();
    return (await profileOf(server, "ann")).explicit_info;
  };
  const [oslo, bergen] = (await say("first")).map(({ item_id }: { item_id: string }) => ({
    type: "explicit_info",
    item_id,
  }));
  const operations = [
    { ...oslo, action: "update", data: { description: "Works in Oslo", category: null } },
    { ...bergen, action: "delete" },
  ];
  assert.equal((await server.call("edit", { user_id: "ann", operations })).applied, 2);
  const items = await say("second");
  assert.deepEqual([pluck(items, "description"), pluck(items, "category")], [["Works in Oslo"], ["home"]]);
});

Deno.test("provenance follows a fact, a profile and a skill back to messages, and says what superseded what", async () => {
  await using model = echoModel(({ name, user }) =>
    name === "facts" && user.includes("Lisbon")
      ? { facts: [{ text: "Lives in Lisbon", messages: [1], supersedes: [1] }] }
      : undefined
  );
  await using server = await TestServer.start({ llm: model.settings });
  await server.remember("old", [said("ann", "I live in Berlin")]);
  await server.remember("new", [said("ann", "I moved to Lisbon", T0 + DAY)]);
  await server.remember("job", task("bob", "Fix the build"));
  await server.settled();
  const trace = (memory_type: string, memory_id: string) => server.call("provenance", { memory_type, memory_id });

  assert.deepEqual(pluck((await server.call("facts", { user_id: "ann" })).facts, "content"), ["Lives in Lisbon"]);
  const [lisbon, berlin] = (await server.call("facts", { user_id: "ann", include_superseded: true })).facts;
  const { messages, history, derived_from } = await trace("atomic_fact", berlin.id);
  assert.deepEqual([pluck(messages, "content"), derived_from], [["I live in Berlin"], [berlin.episode_id]]);
  assert.deepEqual([history[0].event, history[0].memory_id], ["superseded_by", lisbon.id]);
  const [skill] = (await server.call("get", { agent_id: "bot", memory_type: "agent_skill" })).agent_skills;
  assert.equal((await trace("agent_skill", skill.id)).messages[0].content, "Fix the build");

  await server.call("delete", { session_id: "new" });
  assert.deepEqual(pluck((await server.call("facts", { user_id: "ann" })).facts, "id"), [berlin.id]);
  await server.settled();
  assert.deepEqual(pluck((await trace("profile", "ann")).messages, "content"), ["I live in Berlin"]);
});

Deno.test("broken limits are 422", async () => {
  await using server = await TestServer.start();
  const id = "a".repeat(24);
  const change = (operation: object) => ({ user_id: "ann", operations: [{ type: "explicit_info", ...operation }] });
  const refused: [string, object][] = [
    ["update", episode(id, { patch: {} })],
    ["update", episode(id, { patch: { subject: "x".repeat(201) } })],
    ["update", episode(id, { patch: { subject: "x" }, reason: { code: "outdated" } })],
    ["update", { ...episode(id, { patch: { subject: "x" } }), memory_type: "profile" }],
    ["feedback", episode(id, { rating: "positive", reason: "style" })],
    ["feedback", episode(id, { rating: "negative", reason: "missing" })],
    ["feedback", episode(id, { rating: "positive", item_id: `ei_${id}` })],
    ["feedback", { ...episode(id, { rating: "positive" }), memory_type: "profile" }],
    ["tag/bind", episodes([id], [])],
    ["tag/replace", episodes([id], ["x".repeat(33)])],
    ["delete_by_ids", episodes(Array(51).fill(id))],
    ["edit", change({ action: "add", data: { description: "No category" } })],
    ["edit", change({ action: "add", item_id: `ei_${id}`, data: { category: "a", description: "b" } })],
    ["edit", change({ action: "update", item_id: `ei_${id}`, data: { other: 1 } })],
    ["edit", change({ action: "delete", item_id: `it_${id}` })],
  ];
  for (const [verb, body] of refused) assert.equal((await server.post(verb, body)).status, 422, JSON.stringify(body));
  for (const query of ["status=pending", "start=soon", `start=${T0}&end=${T0 - 1}`]) {
    assert.equal((await server.request("GET", `/api/v2/tasks?${query}`)).status, 422, query);
  }
});
