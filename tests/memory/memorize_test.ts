import assert from "node:assert/strict";
import { answered, DAY, eventually, MINUTE, said, T0, TestServer } from "../support/server.ts";

const pair = [said("ines", "I am allergic to sesame."), answered("Noted. Casa Verde cooks without it.")];
const call = (id: string, at: number) =>
  answered("", at, { tool_calls: [{ id, function: { name: "df", arguments: "{}" } }] });
const result = (id: string, at: number) => said("df", "98% full", at, { role: "tool", tool_call_id: id });

Deno.test("a flushed conversation becomes a dated, verbatim episode", async () => {
  await using server = await TestServer.start({ memory: { timezone: "Asia/Shanghai" } });
  assert.deepEqual(await server.add("s", pair), { message_count: 2, status: "accumulated" });
  assert.deepEqual(await server.episodes("ines"), []);
  assert.equal((await server.call("flush", { session_id: "s" })).status, "extracted");
  assert.equal((await server.call("flush", { session_id: "s" })).status, "no_extraction");

  const [episode, ...others] = await server.episodes("ines");
  assert.deepEqual(others, []);
  assert.equal(episode.id, "ines_ep_20260504_00000001");
  assert.equal(episode.timestamp, "2026-05-04T18:00:01+08:00");
  assert.equal(
    episode.episode,
    "[2026-05-04 18:00] ines: I am allergic to sesame.\n[2026-05-04 18:00] bot: Noted. Casa Verde cooks without it.",
  );
  assert.deepEqual([episode.sender_ids, episode.parent_type, episode.verbatim], [["ines", "bot"], "memcell", true]);
  assert.deepEqual(await server.episodes("bot"), []);
  assert.deepEqual(await server.episodes("ines", { app_id: "other" }), []);
});

Deno.test("a resend is stored once: at once, while buffered and after extraction", async () => {
  await using server = await TestServer.start();
  await Promise.all([server.add("s", pair), server.add("s", pair)]);
  await server.add("s", pair.slice(1));
  assert.equal((await server.buffered("ines", "s")).length, 2);
  await server.call("flush", { session_id: "s" });
  await server.restart();
  assert.equal((await server.remember("s", pair)).status, "no_extraction");
  assert.equal((await server.episodes("ines")).length, 1);
});

Deno.test("different messages with one timestamp, and a word said twice, are all kept", async () => {
  await using server = await TestServer.start();
  await server.add("s", [said("ines", "yes"), said("ines", "yes")]);
  await server.add("s", [said("ines", "no")]);
  const buffered = await server.buffered("ines", "s");
  assert.deepEqual(buffered.map(({ content }) => content), ["yes", "yes", "no"]);
  assert.equal(new Set(buffered.map(({ id }) => id)).size, 3);
});

Deno.test("one message_id with two contents is 409 and stores none of its batch", async () => {
  await using server = await TestServer.start();
  await server.add("s", [said("ines", "one", T0, { message_id: "a" })]);
  await server.add("s", [said("ines", "one", T0 + 5, { message_id: "a" })]);
  const messages = [said("ines", "new"), said("ines", "two", T0, { message_id: "a" })];
  assert.equal((await server.post("add", { session_id: "s", messages })).status, 409);
  assert.deepEqual((await server.buffered("ines", "s")).map(({ id }) => id), ["a"]);
});

Deno.test("a long gap closes the cell and leaves the new messages buffered", async () => {
  await using server = await TestServer.start();
  await server.add("s", pair);
  assert.equal((await server.add("s", [said("ines", "Good morning", T0 + DAY)])).status, "extracted");
  assert.equal((await server.episodes("ines")).length, 1);
  assert.deepEqual((await server.buffered("ines", "s")).map(({ content }) => content), ["Good morning"]);
});

Deno.test("an abandoned chat becomes an episode after the idle deadline, across a restart", async () => {
  await using server = await TestServer.start();
  await server.add("live", pair);
  await server.add("deferred", [said("tomas", "Later.")], { defer_extraction: true });
  await server.restart();
  server.clock.jump(6 * MINUTE);
  await eventually(async () => assert.equal((await server.episodes("ines")).length, 1));
  assert.equal((await server.buffered("tomas", "deferred")).length, 1);
  server.clock.jump(DAY);
  await eventually(async () => assert.equal((await server.episodes("tomas")).length, 1));
});

Deno.test("no limit parts a tool call from its result, and only a hard one cuts a task short", async () => {
  await using server = await TestServer.start({ boundary_detection: { soft_msg_limit: 2, hard_msg_limit: 5 } });
  await server.add("s", [
    said("ines", "Free some space"),
    call("1", T0 + 1),
    result("1", T0 + 2),
    said("ines", "Hurry", T0 + DAY),
  ]);
  await server.add("s", [call("2", T0 + DAY + 1)]);
  assert.equal((await server.buffered("ines", "s")).length, 5);
  assert.equal((await server.add("s", [result("2", T0 + DAY + 2)])).status, "extracted");
  assert.deepEqual(await server.buffered("ines", "s"), []);
});

Deno.test("chat mode drops tool traffic", async () => {
  await using server = await TestServer.start({ memorize: { mode: "chat" } });
  assert.equal((await server.add("s", [said("ines", "Go"), call("1", T0 + 1), result("1", T0 + 2)])).message_count, 3);
  assert.equal((await server.buffered("ines", "s")).length, 1);
});

Deno.test("a change of topic is cut in the background", async () => {
  await using server = await TestServer.start();
  const talk = (subject: string, aspects: string) =>
    aspects.split(" ").map((aspect) => `Tell me about the ${aspect} of ${subject}.`);
  const lines = [
    ...talk("my sourdough bread", "crust flour starter crumb oven rise salt water scoring taste proofing shape"),
    ..."cluster pods ingress secrets nodes logs volumes probes quotas charts rollouts daemons".split(" ")
      .map((part) => `Kubernetes ${part} crash after the upgrade; kubectl shows errors.`),
  ];
  await server.add("s", lines.map((line, at) => said("ines", line, T0 + at)));
  const [episode] = await eventually(async () => {
    const episodes = await server.episodes("ines");
    assert.equal(episodes.length, 1);
    return episodes;
  });
  assert.doesNotMatch(episode.episode, /Kubernetes/);
  assert.deepEqual((await server.buffered("ines", "s")).map(({ content }) => content), lines.slice(12));
});

Deno.test("a group keeps each other's turns until a flush, and a reused session id leaks nothing", async () => {
  await using server = await TestServer.start();
  await server.add("s", [said("ann", "Shall we read Middlemarch?"), said("bob", "Gladly.")]);
  await server.remember("s", [said("ann", "Chapter one is long.", T0 + DAY)]);
  await server.remember("s", [said("ann", "My diary is private.", T0 + 2 * DAY)]);
  await server.remember("s", [answered("Anything else?", T0 + 3 * DAY)]);
  assert.equal((await server.episodes("ann")).length, 4);
  assert.deepEqual((await server.episodes("bob")).map(({ subject }) => subject), [
    "Shall we read Middlemarch?",
    "Chapter one is long.",
  ]);
});

Deno.test("an agent holds a transcript only when no user ever spoke", async () => {
  await using server = await TestServer.start();
  const recalled = async () =>
    (await server.call("recall", { agent_id: "bot", query: "disk", top_k: 10 })).items.map((
      { text }: { text: string },
    ) => text);
  await server.remember("alone", [answered("The disk is full.")]);
  await server.add("served", [answered("Which disk?")]);
  await server.remember("served", [said("ines", "The second disk.", T0 + 2000)]);
  assert.deepEqual(await recalled(), ["The disk is full."]);
});

Deno.test("a queued add answers 202, and its task succeeds once the episode is there", async () => {
  await using server = await TestServer.start();
  const messages = [...pair, said("ines", "Good morning", T0 + DAY)];
  const { status, body, data } = await server.post("add", { session_id: "s", messages, async_mode: true });
  assert.deepEqual([status, data], [202, { status: "queued", message_count: 3, pending: 1 }]);
  await eventually(async () =>
    assert.equal((await server.request("GET", `/api/v1/tasks/${body.request_id}`)).data.status, "success")
  );
  assert.equal((await server.episodes("ines")).length, 1);
  assert.equal((await server.request("GET", "/api/v2/tasks?session_id=s&status=success")).data.total, 1);
  assert.equal((await server.request("GET", "/api/v2/tasks?session_id=s&app_id=other")).data.total, 0);
  assert.equal((await server.request("GET", "/api/v2/tasks/nothing")).status, 404);
});

Deno.test("calls behind an unfinished task are queued too, and a full queue stores nothing", async () => {
  await using server = await TestServer.start({ memorize: { async_queue: { max_pending_per_session: 2 } } });
  const frozen = server.crashAt("commit.before_intent");
  await server.add("s", [...pair, said("ines", "Second", T0 + DAY)], { async_mode: true });
  await frozen;
  assert.deepEqual(await server.call("flush", { session_id: "s" }), { status: "queued", message_count: 0, pending: 2 });
  const refused = await server.post("add", { session_id: "s", messages: [said("ines", "Third", T0 + DAY + 1)] });
  assert.deepEqual([refused.status, refused.error.code, refused.headers.get("retry-after")], [
    429,
    "QUEUE_SATURATED",
    "1",
  ]);
  await server.restart();
  await server.settled();
  assert.equal((await server.episodes("ines")).length, 2);
  assert.deepEqual(await server.buffered("ines", "s"), []);
});

Deno.test("credentials are masked before they reach any file, and talk of them is not", async () => {
  await using server = await TestServer.start();
  const tool_calls = [{ id: "1", function: { name: "sh", arguments: '{"cmd":"DB_PASSWORD=fake-otter ./run"}' } }];
  await server.remember("s", [said("ines", "I forgot my password"), answered("", T0 + 1, { tool_calls })]);
  assert.deepEqual(server.filesHolding("fake-otter"), []);
  assert.notDeepEqual(server.filesHolding("DB_PASSWORD=[redacted] ./run"), []);
  assert.match((await server.episodes("ines"))[0].episode, /I forgot my password/);
});
