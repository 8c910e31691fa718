import assert from "node:assert/strict";
import { answered, DAY, said, T0, TestServer } from "../support/server.ts";

async function withMemories() {
  const server = await TestServer.start();
  await server.remember("food", [said("ines", "I am allergic to sesame."), answered("Casa Verde cooks without it.")]);
  await server.remember("bike", [said("ines", "I cycle to the office along the canal.", T0 + DAY)]);
  await server.remember("music", [
    said("ines", "I began piano lessons.", T0 + 2 * DAY),
    said("tomas", "Play some Satie!", T0 + 2 * DAY),
  ]);
  return server;
}

const sessions = (episodes: { session_id: string }[]) => episodes.map(({ session_id }) => session_id);

Deno.test("search finds by meaning and by stem, and an unrelated query finds nothing", async () => {
  await using server = await withMemories();
  for (const method of ["hybrid", "vector"]) {
    const [best] = await server.search("ines", "Which foods make me ill?", { method, top_k: 3 });
    assert.equal(best.session_id, "food");
    assert.ok(best.score > 0 && best.score <= 1);
  }
  assert.deepEqual(sessions(await server.search("ines", "CYCLING", { method: "keyword" })), ["bike"]);
  assert.deepEqual(await server.search("ines", "quantum chromodynamics"), []);
  assert.deepEqual(await server.search("tomas", "sesame", { method: "keyword" }), []);
});

Deno.test("buffered messages are found at once, as a provisional episode", async () => {
  await using server = await TestServer.start();
  await server.add("s", [said("ines", "My passport expires in May.")]);
  const shown = async () => (await server.search("ines", "passport")).map(({ provisional }) => provisional);
  assert.deepEqual(await shown(), [true]);
  await server.call("flush", { session_id: "s" });
  assert.deepEqual(await shown(), [false]);
});

Deno.test("keyword search works in every script", async () => {
  await using server = await TestServer.start();
  const cases = Object.entries({
    "ラーメンが好き": "ラーメン",
    "Я живу в Казани": "казани",
    "我喝茶": "茶",
    "서울에 살아요": "서울",
    "São Bento": "sao",
    "ฉันชอบกินข้าวผัด": "ข้าวผัด",
    "मुझे चाय पसंद है": "चाय",
    "أُحِبُّ القَهْوَةَ": "قهوة",
    "שָׁלוֹם לכולם": "שלום",
    "Mieszkam w Łodzi": "lodzi",
    "ISPARTA güzel": "ısparta",
    "Donau\u00addampfer": "Donaudampfer",
  });
  for (const [text] of cases) await server.remember(text, [said("ines", text)]);
  for (const [text, query] of cases) {
    assert.deepEqual(sessions(await server.search("ines", query, { method: "keyword" })), [text]);
  }
});

Deno.test("filters apply before paging and ranking", async () => {
  await using server = await withMemories();
  const matching = async (filters: object) => sessions(await server.episodes("ines", { filters }));
  assert.deepEqual(await matching({ sender_id: "tomas" }), ["music"]);
  assert.deepEqual(await matching({ timestamp: { gte: "2026-05-05" }, session_id: { ne: "music" } }), ["bike"]);
  assert.deepEqual(
    await matching({ OR: [{ session_id: { in: ["food"] } }, { timestamp: { gt: (T0 + DAY) / 1000 } }], AND: null }),
    ["food", "music"],
  );
  assert.deepEqual(await matching({ AND: [{}, {}], OR: [] }), ["food", "bike", "music"]);
  assert.deepEqual(sessions(await server.search("ines", "sesame", { top_k: 1, filters: { session_id: "bike" } })), [
    "bike",
  ]);
  assert.deepEqual(sessions(await server.episodes("ines", { sort_order: "desc", page: 2, page_size: 2 })), ["food"]);
});

Deno.test("recall gives dated, attributed context within its budget", async () => {
  await using server = await withMemories();
  const { context, items, tokens } = await server.call("recall", {
    user_id: "ines",
    query: "What am I allergic to?",
    top_k: 5,
    max_tokens: 80,
  });
  assert.deepEqual([items[0].text, items[0].id, items[0].episode_id], [
    "I am allergic to sesame.",
    `m_food_${T0}_000`,
    "ines_ep_20260504_00000001",
  ]);
  assert.match(context, /2026-05-04.*ines.*I am allergic to sesame/s);
  assert.ok(tokens <= 80 && items.length < 5);
  const then = await server.call("recall", { user_id: "ines", query: "piano", top_k: 5, as_of: T0 + DAY });
  assert.doesNotMatch(then.context, /piano/);
});

Deno.test("an owner who was dropped from memory is served the same", async () => {
  await using server = await TestServer.start({ index: { memory_budget_mb: 1 } });
  const users = ["ann", "bob", "cy", "dee", "eve"];
  for (const user of users) {
    await server.remember(user, [said(user, `${user} keeps bees. ${"filler ".repeat(10_000)}`)]);
  }
  for (const user of [...users, ...users]) {
    assert.deepEqual(sessions(await server.search(user, "bees", { method: "keyword" })), [user]);
  }
  const { body } = await server.request("GET", "/metrics");
  assert.match(body, /^everkeep_index_loaded_owners [1-4]$/m);
});

Deno.test("a typo is forgiven in a word that is neither the owner's nor English", async () => {
  await using server = await TestServer.start();
  const texts = {
    food: "I am allergic to sesame, so I avoid that restaurant.",
    home: "Our house is in Zanzibar.",
    cats: "Я люблю котят и шоколад.",
    form: "I sent the form to Marek.",
    odd: "My cat is called Zanzibor.",
  };
  for (const [session, text] of Object.entries(texts)) await server.remember(session, [said("ann", text)]);
  const expected = {
    sesmae: ["food"],
    alergic: ["food"],
    restaurnat: ["food"],
    Marrek: ["form"],
    шоколат: ["cats"],
    Zanzibar: ["home"],
    horse: [],
    forum: [],
    sxsxme: [],
  };
  for (const [query, found] of Object.entries(expected)) {
    assert.deepEqual([query, sessions(await server.search("ann", query, { method: "keyword" }))], [query, found]);
  }
  const { items } = await server.call("recall", { user_id: "ann", query: "Can I eat sesmae?" });
  assert.equal(items[0].text, texts.food);
});

Deno.test("a selective filter finds what a scan of every row does", async () => {
  await using server = await TestServer.start();
  const crowd = Array.from({ length: 100 }, (_, at) => said("ann", `The bees had a good day ${at}`, T0 + at));
  await server.add("crowd", crowd, { defer_extraction: true });
  await server.add("rare", [said("ann", "One hive of bees, at last", T0, { metadata: { floor: 7 } })]);
  await server.add("other", [said("ann", "The bees swarmed", T0, { metadata: { floor: "7" } })]);
  const recalled = async (filters: object) => {
    const { items } = await server.call("recall", { user_id: "ann", query: "bees", top_k: 5, filters });
    return items.map(({ session_id }: { session_id: string }) => session_id).sort();
  };
  assert.deepEqual(await recalled({ "metadata.floor": 7 }), ["rare"]);
  assert.deepEqual(await recalled({ OR: [{ metadata: { floor: "7" } }, { session_id: "rare" }] }), ["other", "rare"]);
  assert.deepEqual(await recalled({ session_id: { in: ["rare", "other"], ne: "other" } }), ["rare"]);
  assert.deepEqual(await recalled({ session_id: "none" }), []);
  await server.call("flush", { session_id: "rare" });
  assert.deepEqual(sessions(await server.search("ann", "bees", { filters: { session_id: "rare" } })), ["rare"]);
});
