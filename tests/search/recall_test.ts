// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { caseKind, profileKind, skillKind } from "../../src/memory/kinds/mod.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { keyFor } from "../support/keys.ts";
import { addExperience, addFacts, putProfile } from "../support/records.ts";
import { DAY, eventually, said, T0, TestServer } from "../support/server.ts";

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

Deno.test("a fact stands for its source, and the source of a superseded one is marked and brings its successor", async () => {
  await using server = await TestServer.start();
  await server.remember("booked", [said("ines", "I booked a trip to Tokyo for June 10.")]);
  await server.remember("off", [said("ines", "Work blew up, so forget that.", T0 + 30 * DAY)]);
  const booked = await addFacts(server, "ines", "booked", ["Ines booked a trip to Tokyo."]);
  await addFacts(server, "ines", "off", ["Work keeps Ines from going away."], booked);
  const ask = (more = {}) => server.call("recall", { user_id: "ines", query: "What have I booked?", ...more });
  const { items, context } = await ask();
  assert.deepEqual(items.map(({ text, superseded_by }: any) => [text, superseded_by]), [
    ["Work keeps Ines from going away.", null],
    ["I booked a trip to Tokyo for June 10.", items[0].id],
  ]);
  assert.match(context, /ines \(superseded on 2026-06-03\): I booked/);
  assert.match((await ask({ kinds: ["message"] })).items[0].text, /Work blew up/);
  assert.deepEqual((await ask({ as_of: T0 + DAY })).items.map(({ text }: any) => text), [
    "Ines booked a trip to Tokyo.",
  ]);
});

Deno.test("one recall packs a user, an agent and knowledge, each as far as the key reaches", async (t) => {
  await using server = await TestServer.start();
  await server.remember("s", [
    said("ines", "Our billing service deploys from the release branch.", T0, { metadata: { channel: "sms" } }),
  ]);
  await putProfile(server, "ines", ["Collects stamps", "Always answer in British English"]);
  await server.services.writer.commit(ownerIn(DEFAULT_SCOPE, "user", "ines"), async (draft) => {
    const profile = (await draft.memory()).get(profileKind, "ines")!;
    const explicitInfo = profile.explicitInfo.map((item, at) => ({ ...item, pinned: at === 1 }));
    await draft.put(profileKind, { ...profile, explicitInfo });
  });
  await addExperience(server, "bot", [["roll_back", "Recover a broken release", "Revert, then redeploy."]]);
  await server.services.writer.commit(ownerIn(DEFAULT_SCOPE, "agent", "bot"), async (draft) => {
    const memory = await draft.memory();
    const [{ id: _, ...known }] = memory.all(caseKind);
    const ids: string[] = [];
    for (let run = 0; run < 10; run++) {
      const taskIntent = `Fix the failing deploy of the billing service, run ${run}`;
      ids.push((await draft.add(caseKind, { ...known, taskIntent })).id);
    }
    await draft.put(skillKind, { ...memory.get(skillKind, "roll_back")!, sourceCaseIds: ids.slice(0, 2) });
  });
  const bases = (path: string, body: object) => server.request("POST", `/api/v2/knowledge_bases${path}`, body);
  const { id: base } = (await bases("", { name: "Runbooks" })).data;
  const text = "# Deploys\n\nA failing deploy of the billing service pages the payments team.";
  await bases(`/${base}/documents`, { title: "Runbook", content: { type: "text", text } });
  const query = "Fix the failing deploy of the billing service.";
  const request = { user_id: "ines", agent_id: "bot", knowledge_base_ids: [base], query };
  const kindsIn = ({ items }: any) => items.map(({ kind }: any) => kind);

  await t.step("in one budget, from a least score", async () => {
    const { items, tokens } = await eventually(async () => {
      const answer = await server.call("recall", { ...request, max_tokens: 250 });
      assert.deepEqual(
        new Set(kindsIn(answer)),
        new Set(["message", "agent_skill", "agent_case", "knowledge", "profile"]),
      );
      return answer;
    });
    assert.ok(tokens <= 250);
    assert.deepEqual(items.find(({ kind }: any) => kind === "message").metadata, { channel: "sms" });
    const best = await server.call("recall", { ...request, min_score: items[0].score });
    assert.deepEqual(kindsIn(best), [items[0].kind, "profile"]);
  });

  await t.step("a skill goes before two of its cases, in place of the rest", async () => {
    const answer = await server.call("recall", { agent_id: "bot", query, top_k: 3 });
    assert.deepEqual(kindsIn(answer), ["agent_skill", "agent_case", "agent_case"]);
  });

  await t.step("a standing instruction comes first, and even with nothing else", async () => {
    const profileFor = async (query: string) =>
      textsOf((await server.call("recall", { user_id: "ines", query })).items, "profile");
    assert.deepEqual(await profileFor("Explain how tides work."), ["Always answer in British English"]);
    assert.deepEqual(await profileFor("What do I collect?"), ["Always answer in British English\nCollects stamps"]);
  });

  await t.step("a user's key reaches neither the agent nor another's base", async () => {
    const { headers } = await keyFor(server, { owner: { track: "user", id: "ines" } });
    const statusOf = async (more: object) =>
      (await server.request("POST", "/api/v2/memory/recall", { user_id: "ines", query, ...more }, headers)).status;
    const asked = [{}, { agent_id: "bot" }, { kinds: ["knowledge"] }, { knowledge_base_ids: [base] }];
    assert.deepEqual(await Promise.all(asked.map(statusOf)), [200, 403, 403, 404]);
  });
});
