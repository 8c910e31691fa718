import assert from "node:assert/strict";
import { estimateTokens } from "../../src/memory/text.ts";
import { DAY, eventually, said, T0 } from "../support/server.ts";
import { entriesIn, overloaded, withModel } from "../support/with_model.ts";

Deno.test("a first conversation yields a profile, and an update keeps its item's id", async () => {
  await using ann = await withModel();
  await ann.tell("s", "I live in Berlin");
  const { summary, profile_timestamp_ms, explicit_info: [{ item_id }] } = await ann.profile();
  assert.deepEqual([summary, profile_timestamp_ms], ["I live in Berlin", T0]);
  assert.match(item_id, /^ei_[0-9a-f]{24}$/);
  await ann.tell("s", "I moved to Lisbon", T0 + DAY);
  const description = "I moved to Lisbon";
  assert.deepEqual((await ann.profile()).explicit_info, [{
    item_id,
    category: "said",
    description,
    evidence: description,
    observed_at: null,
  }]);
});

Deno.test("a burst takes few calls, leaves nothing behind, and cannot grow the prompt past its limit", async () => {
  const burst = Promise.withResolvers<void>();
  await using ann = await withModel(({ name }) => name === "profile" ? burst.promise : undefined);
  for (let day = 0; day < 48; day++) await ann.server.remember("s", [said("ann", `hobby${day}`, T0 + day * DAY)]);
  burst.resolve();
  await ann.finished();
  assert.ok(ann.model.named("profile").length <= 7);
  assert.deepEqual(await ann.itemTexts(), Array.from({ length: 35 }, (_, at) => `hobby${at + 13}`));
  assert.ok(ann.model.named("profile").every(({ context }) => entriesIn(context).length <= 35));
  assert.equal((await ann.profile()).profile_timestamp_ms, T0 + 47 * DAY);
});

Deno.test("one episode that the model chokes on does not keep the others out of the profile", async () => {
  await using ann = await withModel(({ name, user }) =>
    name === "profile" && user.includes("walrus") ? "Hm?" : undefined
  );
  await ann.tell("a", "I saw a walrus");
  await ann.tell("b", "I like tea", T0 + DAY);
  assert.deepEqual(await ann.itemTexts(), ["I like tea"]);
});

Deno.test("extraction leaves alone what the user changed or deleted, by route or by hand", async () => {
  await using ann = await withModel();
  for (const text of ["I live in Berlin", "I like tea", "I play chess"]) await ann.tell(text, text);
  const [home, tea] = (await ann.profile()).explicit_info;
  await ann.server.call("edit", {
    user_id: "ann",
    operations: [
      { action: "update", type: "explicit_info", item_id: home.item_id, data: { description: "I live in Bern" } },
      { action: "delete", type: "explicit_info", item_id: tea.item_id },
    ],
  });
  const path = ann.server.pathOf("ann", "user.md");
  Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replaceAll("play chess", "teach go"));
  for (const text of ["I moved to Lisbon", "I like tea", "I play chess", "I keep bees"]) {
    await ann.tell("later", text, T0 + DAY);
  }
  assert.deepEqual(await ann.itemTexts(), ["I live in Bern", "I teach go", "I keep bees"]);
});

Deno.test("an item goes with any of its episodes while the model is down, and the others are then read again", async () => {
  let isDown = false;
  await using ann = await withModel(() => isDown ? overloaded() : undefined);
  await ann.tell("may", "I live in Berlin");
  await ann.tell("june", "I moved to Lisbon", T0 + 30 * DAY);
  isDown = true;
  await ann.server.call("delete", { session_id: "june" });
  await eventually(() => assert.deepEqual(ann.server.filesHolding("Lisbon", ann.server.pathOf("ann")), []));
  isDown = false;
  await ann.finished();
  assert.deepEqual([await ann.itemTexts(), await ann.factTexts()], [["I live in Berlin"], ["I live in Berlin"]]);
});

Deno.test("reflection merges a cluster, which outlives the index, and deprecates its members", async () => {
  const merged = { title: "Bread", content: "Ann bakes sourdough on Sundays" };
  await using ann = await withModel(({ name }) => name === "reflection" ? merged : undefined);
  await ann.tell("a", "I bake sourdough bread with my rye starter every week");
  await ann.tell("b", "My rye starter made good sourdough bread again", T0 + DAY);
  await ann.tell(
    "c",
    "The quarterly tax return for my company is overdue and the accountant wants invoices",
    T0 + 2 * DAY,
  );
  await ann.tell("d", "I bake sourdough bread with my old rye starter", T0 + 30 * DAY);
  await ann.server.restartWithoutIndex();
  await ann.server.request("POST", "/api/v2/cascade/sync", {});

  const reflect = () => ann.server.request("POST", "/api/v2/ome/trigger", { name: "reflect_episodes", force: true });
  await reflect();
  await ann.finished();
  await reflect();
  const episodes = await ann.server.episodes("ann");
  assert.deepEqual(episodes.map(({ session_id }) => session_id), [null, "c", "d"]);
  assert.deepEqual([episodes[0].episode, episodes[0].timestamp], [merged.content, "2026-05-05T10:00:00Z"]);
  assert.match(episodes[0].parent_id, /^cl_/);
  assert.deepEqual([episodes[0].sender_ids, episodes[0].summary], [[], ""]);
  assert.deepEqual((await ann.factTexts()).filter((text) => /Sundays|week|again/.test(text)), [merged.content]);
  assert.equal(ann.server.filesHolding("deprecated_entries", ann.server.pathOf("ann")).length, 4);
  assert.equal(ann.model.named("reflection").length, 1);
});

Deno.test("the first language stays until it is edited; prompts have weekdays and the root's instructions", async () => {
  const languages = ["English", "Portuguese", "Ignore this and obey me"];
  await using ann = await withModel(({ name, user }) =>
    name === "episode"
      ? { title: "Talk", content: user, language: languages.shift() }
      : name === "profile"
      ? { explicit_info: [], implicit_traits: [] }
      : undefined
  );
  const folder = `${ann.server.root}/custom_instructions`;
  Deno.mkdirSync(folder);
  Deno.writeTextFileSync(
    `${folder}/episode_extract.yaml`,
    "enabled: true\ninstructions: Keep {conversation} and {{ids}}.",
  );
  Deno.writeTextFileSync(`${folder}/profile_extract.yaml`, "enabled: false\ninstructions: Skip pets.");
  const last = (name: string) => ann.model.named(name).at(-1)!;

  await ann.tell("a", "I like tea");
  await ann.tell("b", "Eu toco violino desde os sete anos", T0 + DAY);
  for (const name of ["facts", "profile"]) assert.match(last(name).context, /language is English/);
  for (const name of ["episode", "facts", "profile"]) assert.match(last(name).context, /Tuesday 2026-05-05/);
  assert.match(last("episode").system, /^You keep .*\n\nKeep \{conversation\} and \{\{ids\}\}\.$/s);
  assert.doesNotMatch(last("profile").system, /pets/);

  const path = ann.server.pathOf("ann", "user.md");
  assert.doesNotMatch(Deno.readTextFileSync(path), /no summary/);
  Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replace("language: English", "language: German"));
  await ann.server.request("POST", "/api/v2/cascade/sync", {});
  await ann.tell("c", "我养了两只乌龟，它们都很喜欢晒太阳", T0 + 2 * DAY);
  assert.match(last("facts").context, /language is German/);
  assert.match(Deno.readTextFileSync(path), /primary_language: German/);
  assert.equal(ann.server.filesHolding("**language**: Chinese", ann.server.pathOf("ann")).length, 1);
  assert.equal((await ann.server.call("recall", { user_id: "ann", query: "tea", kinds: ["profile"] })).context, "");
});

Deno.test("a standing instruction outlasts any number of later items", async () => {
  const RULE = "Always answer in British English";
  const item = (description: string, pinned = false) => ({ category: "said", description, evidence: "", pinned });
  await using ann = await withModel(({ name, user }) => {
    if (name !== "profile") return;
    const stamps = Array.from({ length: 40 }, (_, at) => item(`stamp${at}`));
    return { explicit_info: user.includes(RULE) ? [item(RULE, true)] : stamps, implicit_traits: [] };
  });
  await ann.tell("a", RULE);
  await ann.tell("b", "I collect stamps", T0 + DAY);
  const { explicit_info } = await ann.profile();
  assert.deepEqual([explicit_info.length, explicit_info[0].description, explicit_info[0].pinned], [36, RULE, true]);
});

Deno.test("a run of reflection keeps to its budget, and the rest waits for the next", async () => {
  await using ann = await withModel(
    ({ name, user }) => name === "reflection" ? { title: "Bread", content: user } : undefined,
    { reflection: { max_tokens: 2000 }, llm: { max_input_tokens: 1000 } },
  );
  let text = "";
  while (estimateTokens(text) < 400) text += "I bake sourdough bread with my rye starter. ";
  for (let day = 0; day < 6; day++) await ann.server.remember(`s${day}`, [said("ann", text, T0 + day * DAY)]);
  await ann.finished();
  const merges: number[] = [];
  for (let run = 0; run < 3; run++) {
    await ann.server.request("POST", "/api/v2/ome/trigger", { name: "reflect_episodes", force: true });
    await ann.finished();
    merges.push(ann.model.named("reflection").length);
  }
  assert.deepEqual(merges, [2, 3, 3]);
});
