// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { addExperience, addFacts, putProfile } from "../support/records.ts";
import { DAY, said, T0, TestServer } from "../support/server.ts";

const textsOf = (items: any[], kind: string) => items.filter((item) => item.kind === kind).map(({ text }) => text);

Deno.test("recall packs the profile, facts and messages, and says nothing twice", async () => {
  await using server = await TestServer.start();
  for (const day of [0, 1]) {
    await server.remember(`s${day}`, [said("ines", "I am allergic to sesame.", T0 + day * DAY)]);
  }
  await addFacts(server, "ines", "s0", [
    "Ines cannot eat sesame seeds.",
    "I am allergic to sesame.",
    "Ines plays piano.",
  ]);
  await addFacts(server, "ines", "s1", ["Ines cannot eat sesame seeds."]);
  await putProfile(server, "ines", ["Works as a nurse", "Avoids sesame"]);
  const { context, items } = await server.call("recall", { user_id: "ines", query: "What am I allergic to? Sesame?" });
  assert.deepEqual(textsOf(items, "profile"), ["Avoids sesame\nWorks as a nurse"]);
  assert.ok(textsOf(items, "fact").includes("Ines cannot eat sesame seeds."));
  for (const text of ["I am allergic to sesame.", "Ines cannot eat sesame seeds."]) {
    assert.equal(context.split(text).length, 2);
  }
  assert.match(context, /\[2026-05-04 10:00\] \[2026-05-05 10:00\] ines: I am allergic/);
  assert.doesNotMatch(context, /piano/);
});

Deno.test("recall keeps to any budget in any script, and cuts the best hit rather than drop it", async () => {
  await using server = await TestServer.start();
  const texts = { ラーメン: "ラーメンが好き。", чай: "Я люблю чай. ", tea: "tea 🍵 3f9a07c1 " };
  for (const [query, text] of Object.entries(texts)) {
    await server.remember(query, [40, 41].map((times) => said("ines", text.repeat(times))));
    for (const max_tokens of [1, 90, 700]) {
      const { context, tokens, items } = await server.call("recall", { user_id: "ines", query, max_tokens });
      assert.ok(countTokens(context) <= tokens && tokens <= max_tokens);
      assert.equal(items.length > 0 && context.includes(items[0].text), max_tokens > 1);
    }
  }
});

Deno.test("a long message is recalled once, as the chunk that answers", async () => {
  await using server = await TestServer.start();
  const filler = "The committee reviewed the minutes and adjourned. ".repeat(30);
  await server.remember("s", [said("ines", `${filler}\n\nThe spare key is under the blue flowerpot.\n\n${filler}`)]);
  const { items } = await server.call("recall", {
    user_id: "ines",
    query: "Where is the spare key?",
    kinds: ["message"],
    top_k: 5,
  });
  assert.equal(items.length, 1);
  assert.ok(items[0].text.includes("flowerpot") && items[0].text.length <= 1000);
});

Deno.test("search nests the facts that match and still hold, and obeys radius and min_score", async () => {
  await using server = await TestServer.start();
  await server.remember("old", [said("ines", "Greetings from the flat!")]);
  await server.remember("new", [said("ines", "Boxes everywhere today.", T0 + 30 * DAY)]);
  const [berlin] = await addFacts(server, "ines", "old", ["Ines lives in Berlin.", "Ines owns a parrot."]);
  await addFacts(server, "ines", "new", ["Ines lives in Lisbon."], [berlin]);
  const query = "Which city does Ines live in?";
  const [best, ...rest] = await server.search("ines", query, { top_k: 5 });
  assert.deepEqual(best.atomic_facts.map(({ content, score }: any) => [content, score]), [[
    "Ines lives in Lisbon.",
    best.score,
  ]]);
  assert.doesNotMatch(JSON.stringify(rest), /Berlin/);
  assert.deepEqual((await server.search("ines", query, { top_k: 5, min_score: best.score })).map(({ id }) => id), [
    best.id,
  ]);
  assert.equal((await server.search("ines", "pet bird", { radius: 0.2 }))[0].session_id, "old");
  assert.deepEqual(await server.search("ines", "pet bird", { radius: 0.95 }), []);
  const then = await server.call("recall", { user_id: "ines", query, kinds: ["fact"], as_of: T0 + DAY });
  assert.deepEqual([then.items[0].text, then.items[0].superseded_by], [
    "Ines lives in Berlin.",
    best.atomic_facts[0].id,
  ]);
});

Deno.test("an agent recalls its skills whole", async () => {
  await using server = await TestServer.start();
  const steps = `${"Check the layer cache. ".repeat(60)}\nFinally prune.`;
  await addExperience(server, "bot", [["fix_docker", "Repair a failing Docker build", steps], [
    "book_travel",
    "Book a flight",
    "Compare fares.",
  ]]);
  const { items } = await server.call("recall", {
    agent_id: "bot",
    query: "my container image will not build",
    kinds: ["agent_skill"],
  });
  assert.deepEqual(items.map(({ id }: any) => id), ["bot_fix_docker"]);
  assert.ok(items[0].text.endsWith(steps));
});
