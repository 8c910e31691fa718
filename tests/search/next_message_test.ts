// `recall` as an app calls it: with the user's next message, default settings and no chat model.

// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { answered, DAY, eventually, said, T0, TestServer } from "../support/server.ts";

/** A session every nine days. No weight is fitted to this person. */
const MARTA = [
  "I live in Chicago.",
  "Could you tidy up this paragraph for my newsletter? I can't eat gluten, so the bakery event is no use to me. " +
  "The deadline is Thursday and the editor wants it under two hundred words.",
  "We use Django for everything at work.",
  "My sister Lucia is expecting twins.",
  "Biscuit chewed through another leash.",
  "I write all my code in Vim.",
  "Dad turns 70 on May 12.",
  "What is a good way to descale a kettle?",
  "how do I get red wine out of satin",
  "I booked a trip to Tokyo for June 10.",
  "Eu toco violino desde os sete anos.",
  "I go bouldering three times a week.",
  "I'm a backend developer.",
  "Add the milk to my shopping list.",
  "Finally unpacked the last box here in Denver.",
  "I switched from Vim to Zed.",
  "My neighbour moved to Ohio.",
  "I had to call off Japan.",
  "I also started running on Sundays.",
  "Let's draft my conference proposal on rate limiting.",
];

async function tell(server: TestServer, user: string, texts: string[]) {
  for (const [at, text] of texts.entries()) {
    const time = T0 + (at - texts.length) * 9 * DAY;
    await server.remember(`${user}-${at}`, [said(user, text, time), answered("Good to know.", time + 1000)]);
  }
}

async function recall(server: TestServer, user_id: string, query: string, more: object = {}) {
  await eventually(async () => assert.equal(await server.services.backfill.pending(), 0), 300_000);
  const answer = await server.call("recall", { user_id, query, ...more });
  assert.deepEqual(answer.notices, []);
  return { ...answer, texts: answer.items.map(({ text }: any) => text) };
}

Deno.test("recall for the next message", async (t) => {
  await using server = await TestServer.start();
  await tell(server, "marta", MARTA);
  const ask = (query: string, more = {}) => recall(server, "marta", query, more);

  await t.step("finds what bears on it, also one sentence of a chat about something else", async () => {
    const { context } = await ask("Where should I eat in Rome?", { max_tokens: 120 });
    assert.match(context, /… I can't eat gluten, so the bakery event is no use to me\. …/);
    assert.match((await ask("Tell me about my family.")).context, /Lucia[^]*Dad/);
    assert.match((await ask("What pets do I have?")).texts[0], /Biscuit/);
  });

  await t.step("says nothing to an unrelated one", async () => {
    for (
      const query of ["What is 12 times 14?", "How do I sort a list in JavaScript?", "Who wrote Hamlet?", "thanks!"]
    ) {
      assert.deepEqual((await ask(query)).texts, [], query);
    }
    assert.equal((await ask("Who wrote Hamlet?", { top_k: 3 })).items.length, 3);
  });

  await t.step("marks what is overtaken and brings its successor, but not as of a time before", async () => {
    const changes = [
      ["Where do I live now?", "Chicago", "Denver"],
      ["Which editor do I use?", "all my code", "Zed"],
      ["What trips do I have planned?", "Tokyo", "call off"],
    ];
    for (const [query, ...words] of changes) {
      const { items, context } = await ask(query);
      const [old, current] = words.map((word) => items.find(({ text }: any) => text.includes(word)));
      assert.deepEqual([old?.superseded_by, current?.superseded_by], [current?.id, null], query);
      assert.ok(current.score > old.score && context.includes(`): ${old.text}`), query);
      assert.equal(
        context.match(/likely superseded on \d{4}-/g).length,
        items.filter((item: any) => item.superseded_by).length,
      );
    }
    const [then] = (await ask("Where do I live?", { as_of: T0 - 100 * DAY })).items;
    assert.deepEqual([then.text, then.superseded_by], [MARTA[0], null]);
    assert.deepEqual(
      (await ask("What sports do I do?")).items.filter((item: any) => item.superseded_by && /boulder/.test(item.text)),
      [],
    );
  });

  await t.step("tells what it knows of the user, and what they did last time", async () => {
    const { items, context } = await ask("What do you know about me?");
    for (const known of [/gluten/, /backend developer/, /bouldering/, /Denver/]) assert.match(context, known);
    assert.doesNotMatch(context, /Good to know|kettle|satin|proposal/);
    assert.ok(items.every(({ text, superseded_by }: any) => !text.includes("Chicago") || superseded_by));
    await server.call("add", { session_id: "new chat", messages: [said("marta", "Hi! What did we do last time?")] });
    for (const query of ["What did we do last time?", "Where did we leave off?", "¿De qué hablamos la última vez?"]) {
      assert.deepEqual((await ask(query)).texts, [MARTA.at(-1), "Good to know."], query);
    }
  });

  await t.step("crosses languages both ways", async () => {
    assert.match((await ask("What instrument do I play?")).texts[0], /violino/);
    assert.match((await ask("Onde é que eu moro?", { top_k: 3 })).context, /Denver/);
  });

  await t.step("fills its budget closely, with the telling sentences of long turns", async () => {
    const filler = (at: number) =>
      `The committee met on day ${at} and read the minutes of the meeting before. `.repeat(6);
    const turns = Array.from(
      { length: 20 },
      (_, at) => `${filler(at)}Hive ${at} gave ${at + 9} jars of honey. ${filler(at)}`,
    );
    await server.remember("bees", turns.map((text, at) => said("keeper", text, T0 + at)));
    const { context, tokens, texts } = await recall(server, "keeper", "How much honey did my hives give?", {
      max_tokens: 700,
    });
    assert.ok(texts.length >= 15 && texts.every((text: string) => text.includes("jars of honey")), context);
    const real = countTokens(context);
    assert.ok(real <= tokens && tokens <= 700 && tokens <= 1.15 * real && real > 580, `${real} ${tokens}`);
  });
});

Deno.test("a few messages are enough to tell what is related from what is not", async (t) => {
  await using server = await TestServer.start();
  const LIKES = ["I like dark mode in every editor.", "I like long walks by the canal."];
  /** What was said, the query, and the places of what comes back, best first. */
  const cases: [string[], string, number[]][] = [
    [["Peanuts make my throat close up, so I carry an EpiPen."], "Do I have any allergies?", [0]],
    [["I'm allergic to peanuts."], "Give me a recipe for satay sauce.", [0]],
    [["I can't eat gluten."], "Where should I eat in Rome?", [0]],
    [["Я боюсь пауков."], "What am I afraid of?", [0]],
    [["The garbage gets collected on Tuesdays."], "trash bin pickup", [0]],
    [["I spent the weekend at a casino in Nevada."], "Las Vegas gambling", [0]],
    [
      ["We use Django for everything at work.", "The team rewrote the whole backend in Go, so no more Python for me."],
      "What's my tech stack at work?",
      [1, 0],
    ],
    [["I go bouldering three times a week."], "What is 12 times 14?", []],
    [
      ["We filmed the regatta from the lighthouse with the camera club."],
      "When was the regatta filmed from the lighthouse?",
      [0],
    ],
    [["We live in Leeds.", "What is a noun?", "Thanks!"], "What's the weather where I live?", [0]],
    [LIKES, "Do I like walking?", [1]],
    [LIKES, "Do I like opera?", []],
    [LIKES, "What is my blood type?", []],
  ];
  for (const [at, [texts]] of cases.entries()) await tell(server, `u${at}`, texts);
  for (const [at, [texts, query, places]] of cases.entries()) {
    await t.step(query, async () => {
      assert.deepEqual((await recall(server, `u${at}`, query)).texts, places.map((place) => texts[place]));
      assert.equal((await server.search(`u${at}`, query)).length, places.length);
    });
  }

  await t.step("a change is marked, and an addition is not", async () => {
    const pairs = [
      ["I live in Chicago.", "Finally unpacked the last box here in Denver.", "Where do I live now?", true],
      ["I booked a trip to Tokyo for June 10.", "I had to call off Japan.", "What trips do I have planned?", true],
      ["I live in Lyon.", "Still hunting for the kettle among the boxes here in Nantes.", "Where do I live?", true],
      [
        "My dentist appointment is on Friday at 3.",
        "The dentist moved me to Monday at 10.",
        "When is my dentist appointment?",
        true,
      ],
      ["I live in Chicago.", MARTA[1], "Where do I live, and what can't I eat?", false],
      [
        "I play in a quiz team at the Red Lion.",
        "I'm wondering if I should join a new quiz team, maybe the one at the Crown.",
        "Which quiz team am I in?",
        false,
      ],
      ["I cooked a lentil curry.", "I cooked ramen.", "What have I cooked?", false],
      ["I'm allergic to kiwi.", "I'm allergic to latex.", "What am I allergic to?", false],
    ] as const;
    for (const [at, [first, second, query, isChange]] of pairs.entries()) {
      await tell(server, `p${at}`, [first, second]);
      const { items } = await recall(server, `p${at}`, query);
      const [older, newer] = [first, second].map((text) => items.find((item: any) => item.text === text));
      assert.deepEqual([older.superseded_by, newer.superseded_by], [isChange ? newer.id : null, null], query);
    }
  });

  await t.step("more news of a subject that keeps coming up is no change", async () => {
    await tell(server, "potter", [
      "I want to open a pottery studio in Bristol.",
      "The bank has given me a loan for the pottery studio.",
      "I painted the pottery studio over 3 days, and the kiln came on Friday.",
      "I finally got 12 new wheels for the pottery studio.",
      "The pottery studio had its first class, with 8 people.",
      "I hired Nia to teach at the pottery studio, so I now have Sundays free.",
    ]);
    const { items } = await recall(server, "potter", "How is my pottery studio going?");
    assert.deepEqual(items.map((item: any) => item.superseded_by), Array(6).fill(null));
  });

  await t.step("a word of a sender's name stays a search term", async () => {
    const texts = [
      "I am learning Python.",
      "My Bash script crashes on startup.",
      "My Python script crashes on startup.",
    ];
    await tell(server, "pupil", texts);
    await server.remember("t", [
      said("pupil", "Hello."),
      answered("Welcome.", T0 + 1, { sender_name: "Python Tutor" }),
    ]);
    assert.deepEqual((await recall(server, "pupil", "What did I say about Python?")).texts.slice(0, 2).sort(), [
      texts[0],
      texts[2],
    ]);
    assert.equal((await recall(server, "pupil", "Python script")).texts[0], texts[2]);
  });

  await t.step("a sender goes by the name that they gave", async () => {
    const turns = [["kx9", "Hi, my name is Kate."], ["bo", "I play the drums."], ["kx9", "I play the oboe."]];
    await server.remember("band", turns.map(([sender, text], at) => said(sender, text, T0 + at)));
    assert.equal((await recall(server, "kx9", "What does Kate play?")).texts[0], turns[2][1]);
  });

  await t.step("a message stamped in the far future does not decide the year of a date", async () => {
    await server.remember("soup", [said("ann", "I had soup for lunch.", Date.UTC(2026, 2, 5))]);
    await server.remember("rice", [said("ann", "I had rice for lunch.", Date.UTC(2026, 2, 14))]);
    await server.remember("odd", [said("ann", "Hello.", 178000000000000)]);
    assert.match((await recall(server, "ann", "What did I have for lunch on 5 March?")).texts[0], /soup/);
  });
});
