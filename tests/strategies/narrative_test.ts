import assert from "node:assert/strict";
import { answered, DAY, eventually, said, T0 } from "../support/server.ts";
import { overloaded, withModel } from "../support/with_model.ts";

const STORY = { title: "Tea", content: "Ann said that she likes tea.", summary: "Ann likes tea." };

Deno.test("adds cost no call, and a flush returns once the model has told the transcript", async () => {
  await using ann = await withModel(({ name }) => name === "episode" ? STORY : undefined);
  await ann.server.add("s", [said("ann", "I like tea"), answered("Noted"), said("bob", "Me too", T0 + 2000)]);
  await ann.finished();
  assert.equal(ann.model.calls.length, 0);

  assert.deepEqual(await ann.server.call("flush", { session_id: "s" }), { status: "extracted", verbatim: false });
  for (const user of ["ann", "bob"]) {
    const [{ subject, episode, summary, verbatim }] = await ann.server.episodes(user);
    assert.deepEqual([subject, episode, summary, verbatim], [STORY.title, STORY.content, STORY.summary, false]);
  }
  assert.deepEqual(ann.model.named("episode").map(({ user }) => user), [
    "[2026-05-04 10:00] ann: I like tea\n[2026-05-04 10:00] bot: Noted\n[2026-05-04 10:00] bob: Me too",
  ]);
  assert.ok(ann.model.calls.every(({ system }) => !system.includes("like tea")));
});

for (
  const [fault, reply] of Object.entries({
    429: overloaded,
    500: () => new Response("", { status: 500 }),
    rubbish: () => "Hm?",
  })
) {
  Deno.test(`through an outage (${fault}) and a restart, an episode is verbatim, then upgraded under its id`, async () => {
    let isDown = true;
    await using ann = await withModel(() => isDown ? reply() : undefined);
    assert.deepEqual(await ann.server.remember("s", [said("ann", "I like tea")]), {
      status: "extracted",
      verbatim: true,
    });
    const [{ id }] = await ann.server.search("ann", "tea");
    await ann.server.call("update", { memory_type: "episode", memory_id: id, patch: { subject: "Mine" } });
    const { healthy, episodes, awaiting_upgrade } = (await ann.server.health()).llm;
    assert.deepEqual([healthy, episodes, awaiting_upgrade], [false, "verbatim", 1]);

    // More attempts than any strategy has retries.
    await eventually(() => (ann.server.clock.jump(1000), assert.ok(ann.model.named("canary").length > 24)));
    await ann.server.restart(() => isDown = false);
    await ann.finished();
    assert.deepEqual((await ann.server.episodes("ann")).map((each) => [each.id, each.verbatim, each.subject]), [[
      id,
      false,
      "Mine",
    ]]);
    assert.deepEqual([await ann.factTexts(), await ann.itemTexts()], [["I like tea"], ["I like tea"]]);
    assert.equal((await ann.server.health()).llm.healthy, true);
  });
}

Deno.test("a flush does not wait for a model that hangs, health says so, and the late answer is still used", async () => {
  const held = Promise.withResolvers<void>();
  await using ann = await withModel(() => held.promise, { llm: { stall_seconds: 0.05 } });
  assert.equal((await ann.server.remember("s", [said("ann", "I keep bees")])).verbatim, true);
  const { healthy, reasons } = (await ann.server.health()).llm;
  assert.deepEqual([healthy, /"scripted" has taken requests and answered none for \d+ s/.test(reasons[0])], [
    false,
    true,
  ]);
  held.resolve();
  await ann.finished();
  assert.deepEqual([(await ann.server.episodes("ann"))[0].verbatim, await ann.factTexts()], [false, ["I keep bees"]]);
  assert.equal((await ann.server.health()).llm.healthy, true);
});

Deno.test("a conversation that the model chokes on stays verbatim, and the session goes on", async () => {
  await using ann = await withModel(({ user }) => user.includes("walrus") ? "What a fine animal!" : undefined);
  await ann.tell("s", "I saw a walrus");
  await ann.tell("s", "I like tea", T0 + 1000);
  assert.deepEqual((await ann.server.episodes("ann")).map(({ verbatim }) => verbatim), [true, false]);
  assert.deepEqual([await ann.factTexts(), await ann.itemTexts()], [["I like tea"], ["I like tea"]]);
  assert.equal((await ann.server.health()).llm.healthy, true);
});

Deno.test("a late upgrade does not undo a correction", async () => {
  const held = Promise.withResolvers<void>();
  await using ann = await withModel(async ({ name }) => {
    if (name === "episode") return ann.model.named(name).length === 1 ? "Hm?" : await held.promise;
  });
  await ann.server.remember("s", [said("ann", "I like tea")]);
  await eventually(() => assert.equal(ann.model.named("episode").length, 2));
  await ann.correct((await ann.server.episodes("ann"))[0].id, "Ann likes coffee");
  held.resolve();
  await ann.finished();
  assert.equal((await ann.server.episodes("ann"))[0].episode, "Ann likes coffee");
  assert.deepEqual(await ann.factTexts(), ["Ann likes coffee"]);
});

Deno.test("a crash repeats no finished model call", async () => {
  await using ann = await withModel();
  const crashed = ann.server.crashAt("commit.before_intent");
  await ann.server.add("s", [said("ann", "I like tea"), said("ann", "I like rain", T0 + DAY)], { async_mode: true });
  await crashed;
  await ann.server.restart();
  await eventually(async () => assert.deepEqual(await ann.factTexts(), ["I like tea"]));
  assert.equal(ann.model.named("episode").length, 1);
});

Deno.test("a cell that is too long, by the setting or for the provider, is split and nothing is left out", async () => {
  const tooLong = () => Response.json({ error: { message: "maximum context length exceeded" } }, { status: 400 });
  await using ann = await withModel(({ user }) => user.length > 1000 ? tooLong() : undefined, {
    llm: { max_input_tokens: 600 },
  });
  const words = Array.from({ length: 600 }, (_, at) => `w${at}x`);
  await ann.server.remember("s", [said("ann", words.slice(0, 500).join(" ")), answered(words.slice(500).join(" "))]);
  const [{ episode, verbatim }] = await ann.server.episodes("ann");
  assert.deepEqual([episode.match(/w\d+x/g), verbatim], [words, false]);
  assert.ok(ann.model.named("episode").every(({ user }) => user.length <= 1800));
});

Deno.test("memory from before there was a model is upgraded on request, after an estimate", async () => {
  await using ann = await withModel();
  await ann.server.restart(() => ann.server.settings = {});
  await ann.tell("old", "I like tea");
  assert.equal((await ann.server.post("reextract", { confirm: true })).error.code, "CAPABILITY_UNAVAILABLE");
  await ann.server.restart(() => ann.server.settings = { llm: ann.model.settings });
  await ann.tell("new", "I like rain", T0 + DAY);
  ann.model.calls.length = 0;

  const { status, episodes, model_calls } = await ann.server.call("reextract", {});
  await ann.finished();
  assert.deepEqual([status, episodes, model_calls, ann.model.calls.length], ["estimated", 1, 3, 0]);

  await ann.server.call("reextract", { user_id: "ann", confirm: true });
  await ann.finished();
  assert.equal(ann.model.calls.length, 3);
  assert.deepEqual(await ann.factTexts(), ["I like tea", "I like rain"]);
  assert.equal((await ann.server.call("reextract", {})).episodes, 0);
});

Deno.test("a prompt is the call's, else the root's as it is now, else ours", async () => {
  const slot = "prompt_slots/episode_extract.yaml";
  const edited =
    "\ufeffenabled: true\r\ntemplate: |\r\n  At {conversation_start_time} {{x}} {other}:\r\n  {conversation}\r\n";
  await using ann = await withModel(undefined, {}, { [slot]: edited });
  const askedWith = async (session_id: string, more = {}) => {
    await ann.server.add(session_id, [said("ann", "{conversation} {{")]);
    await ann.server.call("flush", { session_id, ...more });
    return ann.model.named("episode").at(-1)!;
  };
  assert.equal(
    (await askedWith("a")).user,
    "At 2026-05-04 10:00 {x} {other}:\n[2026-05-04 10:00] ann: {conversation} {{",
  );
  assert.equal((await askedWith("b", { prompts: { episode_extract: "Be brief." } })).system, "Be brief.");
  for (const [at, text] of ["enabled: false\ntemplate: Unused", "template: ' '", "template: [oops"].entries()) {
    Deno.writeTextFileSync(`${ann.server.root}/${slot}`, text);
    assert.match((await askedWith(`c${at}`)).system, /long-term memory/);
  }
  assert.match((await ann.server.health()).llm.reasons[0], /episode_extract\.yaml/);
});

Deno.test("the model-judged detector cuts where the model says, and the rest stays buffered", async () => {
  const script = ({ name, user }: { name: string; user: string }) =>
    name === "boundaries" ? { boundaries: user.includes("[4]") ? [3, 1, 4, 99, -1] : [] } : undefined;
  await using ann = await withModel(script, { boundary_detection: { detector: "model" } });
  await ann.server.add("s", ["tea", "rain", "snow", "owls"].map((topic, at) => said("ann", topic, T0 + at * 1000)));
  await ann.finished();
  assert.match(ann.model.calls[0].user, /^\[1\] \[2026-05-04 10:00:00\] ann: tea\n/);
  assert.deepEqual((await ann.server.episodes("ann")).map(({ episode }) => episode.match(/(?<=: )\w+/g)), [["tea"], [
    "rain",
    "snow",
  ]]);
  assert.deepEqual((await ann.server.buffered("ann", "s")).map(({ content }) => content), ["owls"]);
});

Deno.test("a second flush answers only once the first one's episode can be read", async () => {
  const told = Promise.withResolvers<object>();
  await using ann = await withModel(({ name }) => name === "episode" ? told.promise : undefined);
  const first = ann.server.remember("s", [said("ann", "I like tea")]);
  await eventually(() => assert.equal(ann.model.named("episode").length, 1));
  const second = ann.server.call("flush", { session_id: "s" })
    .then(async ({ status }) => [status, (await ann.server.episodes("ann")).length]);
  setTimeout(() => told.resolve(STORY), 200);
  assert.deepEqual([await second, (await first).status], [["no_extraction", 1], "extracted"]);
});
