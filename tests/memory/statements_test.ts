// Correcting and erasing one statement, while the rest stays.

import assert from "node:assert/strict";
import { assertGone, erase } from "../support/erasing.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { answered, said, T0, TestServer } from "../support/server.ts";

const named = (user: string, message_id: string, text: string) => said(user, text, T0, { message_id });
const recalled = async (server: TestServer, user_id: string, query: string): Promise<string> =>
  (await server.call("recall", { user_id, query, top_k: 20 })).context;

Deno.test("with no model", async (test) => {
  await using server = await TestServer.start();

  await test.step("a sentence goes from a message, buffered or not, and a resend does not bring it back", async () => {
    const message = named("ann", "m", "I'm allergic to peanuts. My salary is $95,000. Dr. Okoye is my dentist.");
    const request = { user_id: "ann", session_id: "a", message_id: "m" };
    await server.add("a", [message]);
    const first = await server.call("delete_message", { ...request, quote: "My salary is $95,000." });
    assert.deepEqual([first.removed, first.counts.messages], [["My salary is $95,000."], 1]);
    await server.remember("a", [message]);
    await erase(server, "delete_message", { ...request, quote: "Dr. Okoye is my dentist." });
    assert.match((await server.episodes("ann"))[0].episode, /ann: I'm allergic to peanuts\.$/);
    await assertGone(server, "salary", "Okoye");

    const statuses = [{ quote: "salary" }, { quote: "pea" }, { quote: " " }, { quote: "x", message_id: "other" }]
      .map(async (more) => (await server.post("delete_message", { ...request, ...more })).status);
    assert.deepEqual(await Promise.all(statuses), [409, 409, 422, 404]);
  });

  await test.step("two sentences of one message are corrected at once", async () => {
    await server.remember("b", [named("bob", "m", "My dog is Biscuit. I live in Chicago. I drive a Saab.")]);
    const correct = (quote: string, content: string) =>
      server.call("update_message", { session_id: "b", message_id: "m", quote, content });
    await Promise.all([correct("I live in Chicago.", "I live in Denver."), correct("Saab", "Saab 900")]);
    assert.match(await recalled(server, "bob", "dog"), /My dog is Biscuit\. I live in Denver\. I drive a Saab 900\./);
  });

  await test.step("a dry run says what a correction would lose and who keeps a copy, and changes nothing", async () => {
    await server.remember("c", [named("cat", "1", "My cat is Tibbles"), named("dan", "2", "I live in Berlin")]);
    const [{ id }] = await server.episodes("cat");
    const patch = { episode: "Cat has Tibbles. Dan is in Lisbon.", subject: "Neighbours" };
    await server.call("update", { memory_type: "episode", memory_id: id, patch });
    const request = { user_id: "cat", session_id: "c", message_id: "1" };
    const { task_id: _, ...dry } = await server.call("delete_message", { ...request, dry_run: true });
    assert.deepEqual(
      [dry.corrections, dry.shared_sessions],
      [[{ episode_id: id, lost: ["Cat has Tibbles."] }], ["c"]],
    );
    const whole = await server.call("delete", { user_id: "cat", dry_run: true });
    assert.deepEqual([whole.counts.episodes, whole.counts.messages, whole.shared_sessions], [1, 2, ["c"]]);

    const { task_id: __, ...real } = await server.call("delete_message", request);
    assert.deepEqual(real, dry);
    const [{ episode, subject }] = await server.episodes("cat");
    assert.deepEqual([episode, subject], ["Dan is in Lisbon.", "Neighbours"]);
  });

  await test.step("a long episode can be corrected, but not from a stale version, nor to spaces", async () => {
    await server.remember("e", [said("eve", `I live in Oslo. ${"We talked about bees. ".repeat(400)}`)]);
    const [{ id, episode, version }] = await server.episodes("eve");
    const update = (text: string) =>
      server.post("update", { memory_type: "episode", memory_id: id, version, patch: { episode: text } });
    const statuses = [];
    for (const text of [" \n", episode.repeat(3), episode.replace("Oslo", "Bergen"), "From another tab"]) {
      statuses.push((await update(text)).status);
    }
    assert.deepEqual(statuses, [422, 422, 200, 409]);
    assert.match((await server.episodes("eve"))[0].episode, /Bergen/);
  });

  await test.step("a profile refuses a stale edit, and one that would make it slow to read", async () => {
    const add = (data: object, version?: number) =>
      server.post("edit", {
        user_id: "eve",
        version,
        operations: [{ action: "add", type: "explicit_info", data: { category: "a", description: "b", ...data } }],
      });
    const keys = Object.fromEntries(Array.from({ length: 20_000 }, (_, at) => [`k${at}`, 1]));
    const replies = [await add({}, 0), await add({}, 0), await add(keys), await add({ description: " " })];
    assert.deepEqual(replies.map(({ status }) => status), [200, 409, 422, 422]);
    assert.equal((await server.call("get", { user_id: "eve", memory_type: "profile" })).profiles[0].version, 1);
    const { description, password } = (await add({ description: "Wifi", password: "otter" })).data.profile
      .explicit_info.at(-1);
    assert.deepEqual([description, password], ["Wifi", "[redacted]"]);
  });
});

Deno.test("a fact that repeats an erased conversation, having been drawn beside it, is drawn again", async () => {
  await using model = scriptedModel(({ name, context, user }) => {
    if (name !== "facts") return;
    const move = context.includes("Zanzibar") ? "Ann left Zanzibar for Lisbon." : "Ann lives in Lisbon.";
    const texts = user.includes("Lisbon") ? [move, "Ann keeps bees."] : ["Ann lives in Zanzibar."];
    return { facts: texts.map((text) => ({ text, messages: [1], supersedes: [] })) };
  });
  await using server = await TestServer.start({ llm: model.settings });
  await server.remember("first", [said("ann", "I live in Zanzibar, and keep bees")]);
  await server.remember("second", [said("ann", "I now live in Lisbon, with my bees", T0 + 1)]);
  await server.settled();
  const facts = async () =>
    (await server.call("facts", { user_id: "ann" })).facts.map(({ content }: never) => content).sort();
  assert.ok((await facts()).includes("Ann left Zanzibar for Lisbon."));

  await erase(server, "delete", { session_id: "first" });
  await server.settled();
  await assertGone(server, "Zanzibar");
  assert.deepEqual(await facts(), ["Ann keeps bees.", "Ann lives in Lisbon."]);
});

Deno.test("a fact is corrected in place, or erased with its sentences, and the others stay through an outage", async () => {
  const texts = ["Ann has a dog called Biscuit.", "Ann lives in Chicago.", "Ann earns a salary of $95,000."];
  let isDown = false;
  await using model = scriptedModel(({ name }) => {
    if (isDown) return new Response("", { status: 503 });
    const content = "Ann has a dog called Biscuit and lives in Chicago. Her salary is $95,000.";
    if (name === "episode") return { title: "Life in Chicago", summary: null, content };
    if (name === "facts") return { facts: texts.map((text) => ({ text, messages: [1], supersedes: [] })) };
  });
  await using server = await TestServer.start({ llm: model.settings });
  for (const user of ["ann", "bob"]) {
    await server.remember(user, [
      said(user, "My dog is called Biscuit. I live in Chicago. My salary is $95,000."),
      answered("Nice dog! And $95,000 is a lot."),
    ]);
  }
  await server.settled();
  isDown = true;
  const facts = async (user_id: string) => (await server.call("facts", { user_id })).facts.toReversed();

  const [, home] = await facts("ann");
  const correction = { memory_type: "atomic_fact", memory_id: home.id, version: home.version };
  const { episode } = await server.call("update", { ...correction, patch: { content: "Ann lives in Denver." } });
  assert.equal(episode, "Ann lives in Denver. Ann has a dog called Biscuit. Her salary is $95,000.");
  assert.equal((await server.post("update", { ...correction, patch: { content: "Stale" } })).status, 409);
  const context = await recalled(server, "ann", "Where do I live? Chicago? And my dog?");
  assert.deepEqual(["Denver", "Biscuit", "Chicago"].map((word) => context.includes(word)), [true, true, false]);

  for (const user of ["ann", "bob"]) {
    const before = await facts(user);
    const request = { memory_type: "atomic_fact", memory_ids: [before[2].id], with_sources: true };
    const { removed } = await erase(server, "delete_by_ids", request);
    assert.deepEqual(removed, ["My salary is $95,000.", "And $95,000 is a lot."]);
    assert.deepEqual(await facts(user), before.slice(0, 2));
  }
  await assertGone(server, "95,000");
});
