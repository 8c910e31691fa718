import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { episodeKind } from "../../src/memory/kinds/mod.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { liveEpisodes } from "../../src/memory/visibility.ts";
import { type Run, Suspension } from "../../src/ome/run.ts";
import { defineEvent } from "../../src/support/events.ts";
import { CRASH_POINTS } from "../../src/support/probe.ts";
import { onEvent, onIdle } from "../../src/support/triggers.ts";
import { echoModel, task } from "../support/echo_model.ts";
import { deleteIndex, editFile, EPISODES, episodeTexts, SOURCES } from "../support/edits.ts";
import { assertGone, erase, purged } from "../support/erasing.ts";
import { filesHolding } from "../support/files.ts";
import { spawnServer, temporaryRoot } from "../support/process.ts";
import { SDK } from "../support/sdk.ts";
import { answered, DAY, eventually, said, T0, TestServer } from "../support/server.ts";

const listed = (server: TestServer, memory_type: string, owner: object) =>
  server.call("get", { ...owner, memory_type }).then((data) => data[`${memory_type}s`]);

Deno.test("erasing a user leaves no word or id of theirs, and touches no other owner or scope", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  await server.remember("quokka-chat", [said("wombat", "I live in Zanzibar"), answered("How is Zanzibar?")]);
  await server.add("quokka-open", [said("wombat", "Zanzibar is warm")], { async_mode: true });
  await server.remember("other", [said("bob", "I live in Oslo")]);
  await server.settled();
  assert.equal((await server.search("wombat", "Zanzibar")).length, 2);

  const data = await server.call("delete", { user_id: "wombat" });
  assert.deepEqual([data.filters, data.count], [["user_id"], 5]);
  assert.deepEqual(data.counts, {
    ...{ episodes: 2, atomic_facts: 2, profiles: 1, messages: 3 },
    ...{ foresights: 0, agent_cases: 0, agent_skills: 0, knowledge_bases: 0 },
  });
  assert.deepEqual(await server.search("wombat", "Zanzibar"), []);
  assert.deepEqual(await listed(server, "profile", { user_id: "wombat" }), []);
  await purged(server, data);
  await assertGone(server, "Zanzibar", "zanzibar", "wombat", "quokka");
  assert.equal((await server.search("bob", "Oslo")).length, 1);

  await server.remember("s", [said("bob", "I live in Rome")], { app_id: "elsewhere" });
  await erase(server, "delete", { user_id: "bob" });
  assert.equal((await server.search("bob", "Rome", { app_id: "elsewhere" })).length, 1);
});

for (const step of ["episode", "facts", "profile", "agent_case"]) {
  Deno.test(`an erasure beats the model call for the ${step}`, async () => {
    const [asked, answer] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    await using model = echoModel(({ name }) => name === step ? (asked.resolve(), answer.promise) : undefined);
    await using server = await TestServer.start({ llm: model.settings, ome: { max_concurrent_runs: 2 } });
    await server.add("s", task("wombat", "I live in Zanzibar, so fix the build"), { async_mode: true });
    const flushed = server.post("flush", { session_id: "s" });
    await asked.promise;

    await erase(server, "delete", { user_id: "wombat" });
    await assertGone(server, "Zanzibar", "wombat");
    answer.resolve();
    assert.ok((await flushed).status < 300);
    await server.settled();
    await assertGone(server, "Zanzibar");
  });
}

Deno.test("an erasure is finished after a crash at any point", async () => {
  await using server = await TestServer.start();
  await server.remember("kept", [said("ann", "I like tea")]);
  const steps = [1, 2, 3, 4, 5].map((skip) => ["step.before_checkpoint", skip] as const);
  for (const [point, skip] of [...CRASH_POINTS.map((point) => [point, 0] as const), ...steps]) {
    const [session_id, user_id] = [`s-${point}-${skip}`, skip > 0 ? `wombat${skip}` : "ann"];
    await server.remember(session_id, [said(user_id, "Zanzibar")]);
    await server.settled();
    const crashed = server.crashAt(point, skip);
    server.post("delete", skip > 0 ? { user_id } : { session_id });
    await crashed;
    await server.restart();
    await eventually(() => assertGone(server, "Zanzibar", "wombat", session_id));
  }
  assert.equal((await server.episodes("ann")).length, 1);
});

Deno.test("a word erased during extraction is in no file and no log, though the server is killed at the reply", async () => {
  const [asked, answer] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  await using model = echoModel(({ name }) => name === "facts" ? (asked.resolve(), answer.promise) : undefined);
  using root = temporaryRoot();
  await using first = await spawnServer(root.path, { EVEROS_LLM__BASE_URL: model.settings.base_url });
  const post = (verb: string, body: object) =>
    fetch(`${first.url}/api/v2/memory/${verb}`, { method: "POST", body: JSON.stringify(body) }).then((reply) =>
      reply.json()
    );
  await post("add", {
    session_id: "s",
    messages: [said("wombat", "I live in Zanzibar"), said("wombat", "Zanzibar!", T0 + DAY)],
  });
  await asked.promise;
  assert.notDeepEqual(filesHolding(root.path, "Zanzibar"), []);

  const { data } = await post("delete", { user_id: "wombat" });
  await first.stop("SIGKILL");
  answer.resolve();
  await using second = await spawnServer(root.path, { EVEROS_LLM__BASE_URL: model.settings.base_url });
  await eventually(async () => {
    assert.equal((await (await fetch(`${second.url}/api/v2/tasks/${data.task_id}`)).json()).data.status, "success");
  });
  await second.stop();
  assert.deepEqual([...filesHolding(root.path, "Zanzibar"), ...filesHolding(root.path, "wombat")], []);
  assert.doesNotMatch(first.log() + second.log(), /Zanzibar|wombat/);
});

Deno.test("a late retry stays erased, an import does not, and no id is issued twice", async () => {
  await using server = await TestServer.start();
  const messages = [said("ann", "Zanzibar"), said("ann", "Named", T0, { message_id: "m1" })];
  await server.remember("s", messages);
  const [before] = await server.episodes("ann");
  await erase(server, "delete", { user_id: "ann" });

  assert.equal((await server.remember("s", messages)).status, "no_extraction");
  await server.add("s", messages, { restore: true });
  await server.call("flush", { session_id: "s" });
  const [after] = await server.episodes("ann");
  assert.equal(after.episode, before.episode);
  assert.notEqual(after.id, before.id);

  await erase(server, "delete", { session_id: "s" });
  await server.restart(() => server.clock.jump(8 * DAY));
  await eventually(async () => assert.equal((await server.remember("s", messages)).status, "extracted"));
});

Deno.test("erased words with no id and no time are stored when they are said again, and not in a history", async () => {
  await using server = await TestServer.start();
  const turns = ["I keep bees in Leeds.", "Nice.", "I have three hives.", "Good."]
    .map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
  for (const [first, again, kept] of [[1, 1, [0]], [2, 2, [0, 1]], [2, 4, [2, 3]], [4, 4, []]] as const) {
    const user_id = `ann${first}${again}`;
    await server.call("add", { user_id, messages: turns.slice(0, first) });
    await server.call("delete", { user_id });
    await server.call("add", { user_id, messages: turns.slice(0, again) });
    const stored = (await server.buffered(user_id, "default")).map(({ content }) => content);
    assert.deepEqual(stored, kept.map((at) => turns[at].content), user_id);
  }
});

Deno.test("erasing one participant leaves the others' copies, and erasing the session takes them all", async () => {
  await using server = await TestServer.start();
  const chat = [said("ann", "Zanzibar?"), said("bob", "Yes", T0 + 1)];
  await server.remember("group", chat);
  await server.add("group", [said("ann", "Zanzibar!", T0 + 2), said("bob", "Booked", T0 + 3)]);

  await erase(server, "delete", { user_id: "ann", session_id: "group" });
  await server.remember("group", [...chat, said("bob", "Alone now", T0 + 4)]);
  assert.deepEqual(await server.episodes("ann"), []);
  assert.equal((await server.episodes("bob")).length, 3);

  // A rebuilt catalogue knows who holds a session.
  await server.restartWithoutIndex();
  assert.equal((await erase(server, "delete", { session_id: "group" })).count, 3);
  await assertGone(server, "Zanzibar");
});

Deno.test("a session_id alone erases one conversation, never users' own of that id besides", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  const withId = (messages: object[]) => messages.map((message, at) => ({ ...message, message_id: `m${at}` }));
  await server.remember("club", withId(task("ann", "Fix Oslo")), { user_id: "ann" });
  await server.remember("club", withId(task("cy", "Fix Lima")), { user_id: "cy" });
  await server.remember("club", withId([...task("ann", "Fix Zanzibar"), said("bob", "Thanks", T0 + 9000)]));
  await server.add("club", [said("ann", "Oslo again", T0 + DAY)], { user_id: "ann" });
  await server.settled();
  const texts = async () => JSON.stringify([await server.search("ann", "Oslo"), await server.episodes("cy")]);
  const intents = async () =>
    (await listed(server, "agent_case", { agent_id: "bot" })).map(({ approach }: never) => /Fix \w+/.exec(approach)![0])
      .sort();

  assert.equal((await erase(server, "delete_message", { session_id: "club", message_id: "m1" })).counts.messages, 2);
  await server.settled();
  const { counts } = await server.call("delete", { session_id: "club", dry_run: true });
  assert.deepEqual((await erase(server, "delete", { session_id: "club" })).counts, counts);
  await assertGone(server, "Zanzibar");
  assert.match(await texts(), /(?=.*Fix Oslo)(?=.*Oslo again).*Fix Lima/);
  assert.deepEqual(await intents(), ["Fix Lima", "Fix Oslo"]);

  assert.equal((await server.post("delete", { agent_id: "bot", session_id: "club" })).status, 409);
  const memory_ids = (await listed(server, "agent_case", { agent_id: "bot" }))
    .flatMap(({ id, approach }: Record<string, string>) => approach.includes("Lima") ? id : []);
  await erase(server, "delete_by_ids", { memory_type: "agent_case", memory_ids });
  assert.deepEqual([await intents(), server.filesHolding("Lima", server.pathOf("../agents"))], [["Fix Oslo"], []]);

  // Neither with two users' own left, nor with one and the memory of the shared one.
  for (const user_id of ["ann", "cy"]) {
    const { status, error } = await server.post("delete", { session_id: "club" });
    assert.deepEqual([status, /give user_id/.test(error.message)], [409, true]);
    await erase(server, "delete", { user_id, session_id: "club" });
  }
  await server.remember("solo", task("ann", "Fix Rome"), { user_id: "ann" });
  await server.settled();
  await erase(server, "delete", { session_id: "solo" });
  await server.settled();
  await assertGone(server, "Oslo", "Lima", "Rome");
});

Deno.test("erasing a session takes what it gave the profile, and leaves the rest", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  await server.remember("first", [said("ann", "I live in Oslo")]);
  await server.remember("second", [said("ann", "I live in Zanzibar", T0 + DAY)]);
  await server.settled();

  await erase(server, "delete", { session_id: "second" });
  await server.settled();
  const [{ profile_data }] = await listed(server, "profile", { user_id: "ann" });
  assert.deepEqual(profile_data.explicit_info.map((item: { description: string }) => item.description), [
    "I live in Oslo",
  ]);
  await assertGone(server, "Zanzibar", "second");
});

Deno.test("erasing a user reaches the cases made from their sessions, and erasing an agent those to come", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  const cases = () => listed(server, "agent_case", { agent_id: "bot" });
  await server.remember("a", task("ann", "Fix Zanzibar"));
  await server.remember("b", task("bob", "Fix Oslo"));
  await server.settled();
  assert.equal((await erase(server, "delete", { user_id: "ann" })).counts.agent_cases, 1);
  assert.deepEqual((await cases()).map(({ session_id }: { session_id: string }) => session_id), ["b"]);
  await server.settled();
  const skills = await listed(server, "agent_skill", { agent_id: "bot" });
  assert.deepEqual(skills.map(({ name }: { name: string }) => name), ["fix_Oslo"]);
  await assertGone(server, "Zanzibar");

  await server.add("c", task("bob", "Fix Rome"));
  await erase(server, "delete", { agent_id: "bot" });
  await server.call("flush", { session_id: "c" });
  await server.remember("d", task("bob", "Fix Lima"));
  await server.settled();
  assert.deepEqual((await cases()).map(({ session_id }: { session_id: string }) => session_id), ["d"]);
  assert.equal((await server.episodes("bob")).length, 3);
});

Deno.test("delete_by_ids takes episodes by either id, provisional ones too, and skips unknown ids", async () => {
  await using server = await TestServer.start();
  await server.remember("s", [said("ann", "Zanzibar")]);
  await server.remember("s", [said("ann", "Oslo", T0 + 1)]);
  await server.add("s", [said("ann", "Zanzibar again", T0 + 2)]);
  const found = await server.post("search", { user_id: "ann", query: "Zanzibar", method: "keyword" }, SDK);
  const memory_ids = found.data.episodes.map(({ id }: { id: string }) => id);

  const malformed = await server.post("delete_by_ids", { memory_type: "episode", memory_ids: [...memory_ids, "x"] });
  assert.deepEqual([malformed.status, (await server.episodes("ann")).length], [422, 2]);
  const unknown = ["0".repeat(24), "ann_ep_20200101_00000009"];
  const data = await erase(server, "delete_by_ids", {
    memory_type: "episode",
    memory_ids: [...memory_ids, ...unknown],
  });
  assert.deepEqual([data.success, data.count], [true, 2]);
  await assertGone(server, "Zanzibar");
  await server.remember("s", [said("ann", "Lima", T0 + 3)]);
  assert.deepEqual((await server.episodes("ann")).map(({ subject }) => subject), ["Oslo", "Lima"]);
});

Deno.test("a deleted message leaves its episode, facts, profile and case, which are made again without it", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  const secret = said("ann", "I live in Zanzibar", T0 - 1, { message_id: "secret" });
  await server.remember("s", [secret, ...task("ann", "I live in Oslo, so fix the build")]);
  await server.settled();
  const [{ id }] = await server.episodes("ann");
  await server.call("tag/bind", { memory_type: "episode", memory_ids: [id], tags: ["kept"] });

  const data = await erase(server, "delete_message", { session_id: "s", message_id: "secret" });
  assert.equal(data.counts.messages, 1);
  await server.settled();
  await assertGone(server, "Zanzibar");
  const [episode] = await server.episodes("ann");
  assert.deepEqual([episode.id, episode.tags, episode.verbatim], [id, ["kept"], false]);
  assert.match(episode.atomic_facts[0].content, /Oslo/);
  assert.match((await listed(server, "profile", { user_id: "ann" }))[0].profile_data.summary, /Oslo/);
  assert.match((await listed(server, "agent_case", { agent_id: "bot" }))[0].approach, /Oslo/);
  assert.equal((await server.remember("s", [secret])).status, "no_extraction");
});

Deno.test("a message is deleted from a buffer, and from an episode that was corrected", async () => {
  await using server = await TestServer.start();
  const named = (id: string, text: string) => said("ann", text, T0, { message_id: id });
  await server.add("s", [named("1", "Zanzibar"), named("2", "My cat is Tibbles"), named("3", "I live in Berlin")]);
  await erase(server, "delete_message", { user_id: "ann", session_id: "s", message_id: "1" });
  assert.deepEqual((await server.buffered("ann", "s")).map(({ id }) => id), ["2", "3"]);

  await server.call("flush", { session_id: "s" });
  const [{ id }] = await server.episodes("ann");
  const patch = { episode: "Ann has Tibbles. She lives in Lisbon." };
  await server.call("update", { memory_type: "episode", memory_id: id, patch });
  await erase(server, "delete_message", { session_id: "s", message_id: "2" });
  assert.equal((await server.episodes("ann"))[0].episode, "She lives in Lisbon.");
  await assertGone(server, "Zanzibar", "Tibbles");
});

Deno.test("a deleted fact takes its profile item, and neither comes back", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  const aside = said("ann", "Nice weather today", T0 + 2, { message_id: "aside" });
  await server.remember("s", [said("ann", "I live in Oslo"), said("ann", "I keep bees", T0 + 1), aside]);
  await server.settled();
  const facts = async () => (await server.call("facts", { user_id: "ann" })).facts;
  const memory_ids = [(await facts()).at(-1).id];

  assert.equal((await erase(server, "delete_by_ids", { memory_type: "atomic_fact", memory_ids })).count, 1);
  assert.deepEqual((await listed(server, "profile", { user_id: "ann" }))[0].profile_data.explicit_info, []);
  await erase(server, "delete_message", { session_id: "s", message_id: "aside" });
  await server.settled();
  assert.deepEqual((await facts()).map(({ content }: { content: string }) => content), ["I keep bees"]);
  assert.deepEqual((await listed(server, "profile", { user_id: "ann" }))[0].profile_data.explicit_info, []);
});

Deno.test("a merge goes with any of its episodes, whose fellows stand alone again, and takes them all with it", async () => {
  await using server = await TestServer.start();
  const merge = (content: string) =>
    server.services.writer.commit(ownerIn(DEFAULT_SCOPE, "user", "ann"), async (draft) => {
      const members = liveEpisodes(await draft.memory());
      const { id } = await draft.add(episodeKind, {
        ...members[0],
        sessionId: null,
        parentType: "cluster",
        parentId: "c",
        content,
      });
      for (const member of members) await draft.put(episodeKind, { ...member, deprecatedBy: id });
      return `ann_${id}`;
    });
  for (const place of ["Zanzibar", "Oslo", "Lima"]) await server.remember(place.toLowerCase(), [said("ann", place)]);
  await merge("Zanzibar, Oslo and Lima");
  await erase(server, "delete", { session_id: "zanzibar" });
  assert.deepEqual((await server.episodes("ann")).map(({ subject }) => subject), ["Oslo", "Lima"]);

  await erase(server, "delete_by_ids", { memory_type: "episode", memory_ids: [await merge("Oslo and Lima")] });
  await assertGone(server, "Zanzibar", "Oslo", "Lima");
});

Deno.test("a file that does not parse holds no erasure up, and keeps what else it has", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  for (const place of ["Zanzibar", "Oslo", "Lima"]) await server.remember(place, [said("ann", `I live in ${place}`)]);
  const own = { action: "add", type: "explicit_info", data: { category: "plan", description: "Moving to Oslo" } };
  await server.call("edit", { user_id: "ann", operations: [own] });
  await server.settled();
  const [episodes, profile, sources] = [EPISODES, "user.md", SOURCES].map((path) => server.pathOf("ann", path));
  Deno.copyFileSync(episodes, server.pathOf("ann", "episodes", ".episode-2026-05-04.md.tmp.0123abcd"));
  for (const path of [episodes, profile]) editFile(path, (text) => text.replace("---\n", "---\ntitle: [oops\n"));
  Deno.writeFileSync(sources, Buffer.from(`\ufeff${Deno.readTextFileSync(sources)}`, "utf16le"));

  await erase(server, "delete", { session_id: "Zanzibar" });
  await assertGone(server, "Zanzibar");
  for (const path of [episodes, profile]) editFile(path, (text) => text.replace("title: [oops\n", ""));
  await server.services.cascade.sync();
  assert.deepEqual([episodes, profile, sources].filter((path) => server.filesHolding("Oslo").includes(path)).length, 3);
  assert.equal((await server.episodes("ann")).length, 2);
  assert.match(JSON.stringify(await listed(server, "profile", { user_id: "ann" })), /Moving to Oslo/);
});

Deno.test("two clones' entries under one id are told apart, however they were merged", async () => {
  await using server = await TestServer.start();
  const entriesIn = (text: string) => text.match(/<!-- entry:[^]*?<!-- \/entry.*\n/g)!;
  const merges: Record<string, (first: string, second: string) => string> = {
    both: (first, second) => first + second,
    // As git's merge=union does: the lines that both begin and end with are there once.
    union: (first, second) => first.replace(/<!-- \/entry.*\n/, "") + second.replace(/^[^]*?owner_id.*\n/, ""),
  };
  for (const [user, erased, kept] of [["both", 0, 1], ["both", 1, 0], ["union", 0, 1], ["union", 1, 0]] as const) {
    const [user_id, words] = [user + erased, [`Oboe${user}${erased}`, `Kayak${user}${erased}`]];
    for (const word of words) await server.remember(`on-${word}`, [said(user_id, word)]);
    await server.restart(() => {
      for (const path of [EPISODES, SOURCES]) {
        editFile(server.pathOf(user_id, path), (text) => {
          const [first, second] = entriesIn(text);
          const merged = text.replace(first + second, merges[user](first, second.replaceAll("00002", "00001")));
          return user === "union" ? merged.replace(/last_appended_at.*\n/, "$&$&") : merged;
        });
      }
      deleteIndex(server.root);
    });
    assert.equal((await erase(server, "delete", { session_id: `on-${words[erased]}` })).count, 1);
    await assertGone(server, words[erased]);
    assert.deepEqual(await episodeTexts(server, user_id), [words[kept]]);
  }
});

Deno.test("a skill goes with its session. One that is kept quotes none of it, and goes with its user", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  const skills = () => listed(server, "agent_skill", { agent_id: "bot" });
  await server.remember("r", task("ann", "Repair the build at the office in Lima"));
  await server.settled();
  assert.equal((await erase(server, "delete", { session_id: "r" })).counts.agent_skills, 1);
  await server.settled();
  assert.deepEqual(await skills(), []);

  await server.remember("s", task("ann", "Repair the build at the office in Zanzibar"));
  await server.settled();
  await purged(server, (await server.post("delete", { session_id: "s" }, SDK)).data);
  await assertGone(server, "Zanzibar");
  assert.match((await skills())[0].content, /^1\. Look\n2\. Try/);
  assert.equal((await erase(server, "delete", { user_id: "ann" })).counts.agent_skills, 1);
  assert.deepEqual(await skills(), []);
});

Deno.test("what an earlier program left is reached too: items without origins, and stored recall context", async () => {
  await using server = await TestServer.start();
  await server.remember("bees", [said("ann", "I keep bees in Zanzibar")]);
  await server.remember("tea", [said("ann", "I drink tea")]);
  const items = ["Keeps bees.", "Drinks tea.", "Is tall."].map((text) => `- category: life\n  description: ${text}\n`);
  const profile = `---\nsummary: A beekeeper from Zanzibar\nexplicit_info:\n${
    items.join("")
  }profile_timestamp_ms: ${T0}\n---\n`;
  Deno.writeTextFileSync(server.pathOf("ann", "user.md"), profile);
  const context = "<recalled_memory>I keep bees in Zanzibar</recalled_memory>";
  editFile(server.pathOf("ann", SOURCES), (text) => text.replace("I drink tea", `${context}\nI drink tea`));
  await server.services.cascade.sync();
  assert.equal(Date.parse((await listed(server, "profile", { user_id: "ann" }))[0].created_at), T0);

  await erase(server, "delete", { session_id: "bees" });
  await assertGone(server, "Zanzibar", "Keeps bees");
  const [{ profile_data }] = await listed(server, "profile", { user_id: "ann" });
  assert.deepEqual(profile_data.explicit_info.map(({ description }: never) => description), [
    "Drinks tea.",
    "Is tall.",
  ]);
});

Deno.test("an event of one's own loses what it quotes of the erased, wherever a run keeps it", async () => {
  const asked = defineEvent("asked");
  const seen: unknown[] = [];
  const labels = () => ({ owner: "default/default/user/ann" });
  const strategies = [{
    name: "follow_up",
    triggers: [onEvent(asked), onIdle(asked, { seconds: 7200, field: "user_id" })],
    labels,
    async execute(run: Run<unknown>) {
      const reply = await run.wait({ name: "reply", event: "replied" });
      if (!reply) throw new Suspension(["reply"]);
      await run.step("read", () => reply);
      if (!await run.wait({ name: "later", ms: 3_600_000 })) throw new Suspension(["later"]);
      seen.push(run.payload, reply.result);
    },
  }];
  await using server = await TestServer.start();
  const { registry } = server.services.scheduler;
  registry.replace([...registry.all(), ...strategies]);
  await server.remember("s", [said("ann", "Ann is off to Zanzibar", T0, { message_id: "m1" }), said("ann", "Hi")]);
  await server.add("s", [said("ann", "Then Lima", T0 + 1, { message_id: "m2" })]);
  for (
    const [name, note] of [["asked", "Is it Zanzibar? Or Lima? Say so."], ["replied", "Approved. Enjoy Zanzibar."]]
  ) {
    await server.request("POST", "/api/v2/ome/events", { name, payload: { user_id: "ann", note } });
    await server.settled();
  }
  for (const message_id of ["m1", "m2"]) await erase(server, "delete_message", { session_id: "s", message_id });
  await assertGone(server, "Zanzibar", "Lima");
  server.clock.jump(3_600_000);
  await eventually(() =>
    assert.deepEqual(seen, [{ user_id: "ann", note: "Say so." }, { user_id: "ann", note: "Approved." }])
  );
});

Deno.test("a staged export goes only with what it holds", async () => {
  await using server = await TestServer.start();
  const transfer = "a".repeat(32);
  await server.remember("early", [said("ann", "Zanzibar")]);
  await server.request("POST", "/api/v2/transfers/export", { transfer, user_id: "ann" });
  await server.remember("late", [said("ann", "Oslo"), said("bob", "Lima")]);
  for (const body of [{ user_id: "nobody" }, { user_id: "bob" }, { session_id: "late" }]) {
    await server.call("delete", body);
  }
  const staged = () => existsSync(server.services.folders.transfer(transfer));
  assert.equal(staged(), true);
  await server.call("delete", { session_id: "early" });
  assert.equal(staged(), false);
});

Deno.test("no id is issued again after a stale editor's save or an erasure, and the loss of the index", async () => {
  await using server = await TestServer.start();
  await server.remember("s", [said("ann", "One")]);
  const stale = Deno.readTextFileSync(server.pathOf("ann", EPISODES));
  for (const text of ["Two", "Three"]) await server.remember("s", [said("ann", text)]);
  await server.restart(() => {
    Deno.writeTextFileSync(server.pathOf("ann", EPISODES), stale);
    deleteIndex(server.root);
  });
  await server.remember("s", [said("ann", "Four")]);
  assert.deepEqual((await server.episodes("ann")).map(({ id }) => id.at(-1)), ["1", "4"]);

  await erase(server, "delete_by_ids", { memory_type: "episode", memory_ids: ["ann_ep_20260504_00000004"] });
  await server.restart(() => {
    Deno.writeTextFileSync(server.pathOf("ann", EPISODES), stale);
    deleteIndex(server.root);
  });
  await server.remember("s", [said("ann", "Five")]);
  assert.deepEqual((await server.episodes("ann")).map(({ id }) => id.at(-1)), ["1", "5"]);

  await erase(server, "delete", { user_id: "ann" });
  await server.restart(() => deleteIndex(server.root));
  await server.remember("s", [said("ann", "Six")]);
  assert.deepEqual((await server.episodes("ann")).map(({ id }) => id.at(-1)), ["6"]);
});

Deno.test("an erasure takes the entries that are damaged or copied too, and only its own", async () => {
  await using server = await TestServer.start();
  for (const word of ["Zanzibar", "Oslo", "Lima"]) await server.remember(word.toUpperCase(), [said("ann", word)]);
  const path = server.pathOf("ann", EPISODES);
  editFile(path, (text) => text.replaceAll(/<!-- \/entry:ep_20260504_0000000[12] -->\n/g, ""));
  await server.services.cascade.sync();
  await erase(server, "delete", { session_id: "ZANZIBAR" });
  await assertGone(server, "Zanzibar");
  assert.ok(server.filesHolding("Oslo").includes(path));

  Deno.copyFileSync(path, path.replace("05-04.md", "05-05.md"));
  await server.services.cascade.sync();
  await erase(server, "delete", { session_id: "LIMA" });
  await assertGone(server, "Lima");
  assert.deepEqual(await episodeTexts(server, "ann"), []);
});

Deno.test("erasing one's copy of someone else's session changes nothing", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  await server.remember("anns", task("ann", "Zanzibar"));
  await server.settled();
  // As in a case from EverOS, which does not say whose it is.
  const [cases] = server.filesHolding("**user_ids**");
  editFile(cases, (text) => text.replace(/\*\*user_ids.*\n/, ""));
  await server.services.cascade.sync();
  assert.equal((await erase(server, "delete", { user_id: "bob", session_id: "anns" })).count, 0);
  assert.ok(server.filesHolding("Zanzibar").includes(cases));
});

Deno.test("delete refuses to guess what is meant", async () => {
  await using server = await TestServer.start();
  for (const body of [{}, { user_id: "ann", agent_id: "bot" }, { user_id: "ann", sesion_id: "s" }, { user_id: "" }]) {
    assert.equal((await server.post("delete", body)).status, 422);
  }
  assert.match((await server.post("delete", {})).error.message, /at least one of user_id \/ agent_id \/ session_id/);
  assert.equal((await erase(server, "delete", { user_id: "nobody" })).count, 0);
  await assertGone(server, "nobody");
});
