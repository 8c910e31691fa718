import assert from "node:assert/strict";
import { QUESTIONS, rememberInventedChat } from "../support/invented_chat.ts";
import { answered, DAY, eventually, said, T0, TestServer } from "../support/server.ts";

/** A search waits only so long for vectors, which a busy machine may exceed. */
const embedded = (server: TestServer) =>
  eventually(async () => assert.equal(await server.services.backfill.pending(), 0), 300_000);

async function recalled(server: TestServer, user_id: string, query: string, more: object = {}): Promise<string[]> {
  await embedded(server);
  const { items } = await server.call("recall", { user_id, query, top_k: 10, ...more });
  return items.map(({ text }: { text: string }) => text);
}

async function plainly(server: TestServer, id: string, text: string, method: "keyword" | "vector") {
  const owner = { appId: "default", projectId: "default", track: "user", id } as const;
  const { hits } = await server.services.indexes.run("retrieve", owner, { text, method });
  return hits.map(({ passage }) => passage);
}

/** One session for each text, a month apart. */
async function rememberMonthly(server: TestServer, user: string, texts: string[]) {
  for (const [at, text] of texts.entries()) {
    const time = T0 + (at - texts.length) * 30 * DAY;
    await server.remember(`${user}-${at}`, [said(user, text, time), answered("Thanks for telling me.", time + 1000)]);
  }
}

Deno.test("the ranker answers an invented chat's questions far better than words or vectors alone", async () => {
  await using server = await TestServer.start();
  await rememberInventedChat(server);
  await embedded(server);
  const meanReciprocalRank = async (ranked: (query: string) => Promise<{ id: string }[]>) => {
    let sum = 0;
    for (const [query, ...labels] of QUESTIONS) {
      const place = (await ranked(query)).findIndex(({ id }) => labels.includes(id));
      sum += place < 0 ? 0 : 1 / (place + 1);
    }
    return sum / QUESTIONS.length;
  };
  const ours = await meanReciprocalRank(async (query) =>
    (await server.call("recall", { user_id: "noor", query, top_k: 10 })).items
  );
  const words = await meanReciprocalRank((query) => plainly(server, "noor", query, "keyword"));
  const vectors = await meanReciprocalRank((query) => plainly(server, "noor", query, "vector"));
  assert.ok(ours >= 0.65 && ours > Math.max(words, vectors) + 0.25, JSON.stringify({ ours, words, vectors }));
});

Deno.test("a question to the assistant finds its turn, and one about the user finds theirs", async () => {
  await using server = await TestServer.start();
  const turns = [
    [
      "I need a laptop for video editing. What would you recommend?",
      "The Kestrel 16 is a good fit: it has a fast graphics card.",
    ],
    ["My knee hurts after running.", "Try shorter runs on grass, and ice the knee afterwards."],
    ["Any ideas for dinner in Porto? I love grilled fish.", "Go to Casa Lume by the river and order the sardines."],
  ];
  for (const [at, [asked, answer]] of turns.entries()) {
    await server.remember(`s${at}`, [said("ines", asked, T0 + at * DAY), answered(answer, T0 + at * DAY + 1000)]);
  }
  const best = async (query: string) => (await recalled(server, "ines", query))[0];
  assert.equal(await best("Which laptop did you recommend?"), turns[0][1]);
  assert.equal(await best("What did you recommend?"), turns[0][1]);
  assert.equal(await best("What was your advice about my knee?"), turns[1][1]);
  assert.equal(await best("What restaurant did you suggest for Porto?"), turns[2][1]);
  assert.equal(await best("Casa Lume"), turns[2][1]);
  assert.equal(await best("What did I say about my knee?"), turns[1][0]);
  assert.equal(await best("Can you remind me what food I love?"), turns[2][0]);
});

Deno.test("of two conflicting statements the later comes first, unless the question is about the past", async () => {
  await using server = await TestServer.start();
  const changes = [
    ["I live in Berlin.", "I moved to Lisbon.", "Where do I live now?", "Where do I live?"],
    ["I work at a bakery as a pastry chef.", "I started a new job at the city library.", "Where do I work now?"],
    ["My favourite colour is green.", "My favourite colour is orange.", "What is my favourite colour?"],
    ["I drive a Fiat Panda.", "I sold the Fiat and bought a Skoda.", "What car do I drive these days?"],
    ["My phone number is 555 0134.", "My phone number changed to 555 0188.", "What's my current phone number?"],
    [
      "I drink three coffees every morning.",
      "I quit coffee and switched to tea.",
      "What do I drink in the morning now?",
    ],
  ];
  const bystanders = [
    "I visited Paris for a weekend.",
    "My sister moved to Oslo.",
    "I bought a new umbrella.",
    "I started learning the cello.",
  ];
  await rememberMonthly(server, "ines", [
    ...changes.map(([old]) => old),
    ...changes.map(([, later]) => later),
    ...bystanders,
  ]);
  for (const [, later, ...queries] of changes) {
    for (const query of queries) assert.equal((await recalled(server, "ines", query))[0], later, query);
  }
  assert.equal((await recalled(server, "ines", "Where did I live at first?"))[0], changes[0][0]);
  assert.equal((await recalled(server, "ines", "Where do I live now?", { as_of: T0 - 320 * DAY }))[0], changes[0][0]);
  assert.match((await server.search("ines", "Where do I live now?"))[0].episode, /Lisbon/);
});

Deno.test("relative dates are read against as_of, or else now", async () => {
  await using server = await TestServer.start();
  const now = server.clock.now();
  const meals = new Map([[70, "I cooked a mushroom risotto last week."], [35, "I cooked a lentil curry."], [
    7,
    "I cooked paella.",
  ], [0, "I cooked ramen."]]);
  for (const [daysAgo, text] of meals) await server.remember(text, [said("ines", text, now - daysAgo * DAY)]);
  const best = async (query: string, more = {}) => (await recalled(server, "ines", query, more))[0];
  assert.equal(await best("What did I cook last week?"), meals.get(7));
  assert.equal(await best("What did I cook last week?", { as_of: now - 28 * DAY }), meals.get(35));
  assert.equal(await best("What happened yesterday?", { as_of: now - 34 * DAY, top_k: null }), meals.get(35));
  assert.equal(await best("Should I cook a curry today?"), meals.get(35));
  assert.equal(await best("What did I cook five weeks ago?"), meals.get(35));
});

Deno.test("in other languages, both words and meaning find the answer first", async () => {
  await using server = await TestServer.start();
  const languages = {
    zh: [["我养了两只乌龟", "我养了什么宠物乌龟"], ["我每天早上喝绿茶", "早上喝什么"], [
      "我姐姐在上海当医生",
      "姐姐的工作",
    ]],
    ja: [["ラーメンが好きです", "好きなラーメン"], ["来月京都へ旅行します", "旅行はどこ"], [
      "猫の名前はタマです",
      "猫の名前",
    ]],
    ko: [["저는 서울에 살아요", "서울"], ["주말마다 등산을 해요", "주말에 뭐 해요"], ["동생은 의사예요", "동생 직업"]],
    ru: [["Я живу в Казани", "Казань"], ["Моя собака боится грозы", "Чего боится собака?"], [
      "Я работаю учителем",
      "Кем я работаю?",
    ]],
    de: [["Ich wohne in Bremen", "Wo wohne ich?"], ["Mein Hund hat Angst vor Gewitter", "Gewitter"], [
      "Ich spiele am Freitag Schach",
      "Wann spiele ich Schach?",
    ]],
  };
  for (const [user, pairs] of Object.entries(languages)) {
    await server.remember(user, pairs.map(([text], at) => said(user, text, T0 + at)));
    for (const [text, query] of pairs) {
      const byWords = (await plainly(server, user, query, "keyword")).map((passage) => passage.text);
      assert.equal(byWords[0], text);
      assert.equal((await recalled(server, user, query))[0], text, query);
    }
  }
  assert.deepEqual(await server.search("zh", "量子力学"), []);
});

Deno.test("explain gives shares that account for the order, on search and on recall", async () => {
  await using server = await TestServer.start();
  await rememberInventedChat(server);
  await embedded(server);
  const request = { user_id: "noor", query: "When did Pavel sell a dining set?", top_k: 5 };
  const { items } = await server.call("recall", { ...request, explain: true });
  for (const { score, explain } of items) {
    const sum = Object.values<number>(explain).reduce((total, share) => total + share);
    assert.ok(Math.abs(score - 1 / (1 + Math.exp(1 - sum / 3))) < 1e-4);
  }
  assert.ok(items[0].explain.speaker > 0 && items[0].explain.meaning > 0);
  assert.deepEqual((await server.call("search", { ...request, explain: true })).episodes[0].explain, items[0].explain);
  assert.equal("explain" in (await server.call("search", request)).episodes[0], false);
});

Deno.test("an episode that matches many times does not crowd the others out, nor a filter's few", async () => {
  await using server = await TestServer.start();
  for (const session of ["a", "b", "c"]) {
    await server.remember(session, Array.from({ length: 60 }, (_, at) => said("ines", "kiln kiln", T0 + at)));
  }
  await server.remember("once", [
    said("ines", "The studio down the road has a kiln, a wheel and several long benches."),
  ]);
  await embedded(server);
  for (const method of ["keyword", "vector", "hybrid"]) {
    const sessions = async (more = {}) =>
      (await server.search("ines", "kiln", { method, top_k: 10, ...more })).map(({ session_id }) => session_id);
    assert.deepEqual((await sessions()).sort(), ["a", "b", "c", "once"]);
    assert.deepEqual(await sessions({ filters: { session_id: "once" } }), ["once"]);
  }
});
