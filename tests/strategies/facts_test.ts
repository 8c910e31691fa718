import assert from "node:assert/strict";
import { answered, DAY, eventually, said, T0 } from "../support/server.ts";
import { entriesIn, overloaded, withModel } from "../support/with_model.ts";

const [BERLIN, LISBON] = ["I live in Berlin", "I moved to Lisbon"];
type Ann = Awaited<ReturnType<typeof withModel>>;

async function homeOf({ server }: Ann, as_of?: number) {
  const { items } = await server.call("recall", {
    user_id: "ann",
    query: "Where do I live?",
    kinds: ["fact"],
    top_k: 5,
    as_of,
  });
  return items.map(({ text }: { text: string }) => text);
}

Deno.test("a fact names its messages and has absolute dates, whatever numbers the model gives", async () => {
  const facts = [
    { text: "Ann moved house yesterday", messages: [1], supersedes: [7] },
    { text: "Ann unpacks tomorrow", messages: [1] },
    { text: "Ann 养了两只乌龟", messages: [40, -1] },
    { text: "Zed owns yachts", messages: [] },
    { text: " ", messages: [1] },
  ];
  await using ann = await withModel(({ name }) => name === "facts" ? { facts } : undefined);
  const at = Date.UTC(2020, 2, 1, 9);
  await ann.server.remember("s", [
    said("ann", "Moved house yesterday", at, { message_id: "move" }),
    answered("Congratulations!", at + 1),
    said("ann", "我养了两只乌龟", at + 2, { message_id: "pets" }),
  ]);
  await ann.finished();
  assert.deepEqual((await ann.facts()).map(({ content, message_ids }) => [content, message_ids]), [
    ["Ann moved house yesterday (yesterday: 2020-02-29)", ["move"]],
    ["Ann unpacks tomorrow (tomorrow: 2020-03-02)", ["move"]],
    ["Ann 养了两只乌龟", ["pets"]],
  ]);
  assert.match(ann.model.named("facts")[0].context, /Sunday 2020-03-01/);
});

for (const order of ["in order", "imported late"]) {
  Deno.test(`the newer of two homes holds, and the older held then: ${order}`, async () => {
    await using ann = await withModel();
    const told = [() => ann.tell("may", BERLIN), () => ann.tell("june", LISBON, T0 + 30 * DAY)];
    for (const tell of order === "in order" ? told : told.reverse()) await tell();
    assert.deepEqual([await homeOf(ann), await homeOf(ann, T0 + DAY), await ann.itemTexts()], [[LISBON], [BERLIN], [
      LISBON,
    ]]);
    assert.equal(ann.model.named("facts").length, 2);
  });
}

Deno.test("a restated fact is stored once, and again when an import comes between", async () => {
  await using ann = await withModel();
  await ann.tell("may", BERLIN);
  await ann.tell("july", "i live in Berlin!", T0 + 60 * DAY);
  assert.deepEqual(await ann.factTexts(), [BERLIN]);
  await ann.tell("june", LISBON, T0 + 30 * DAY);
  assert.deepEqual([await homeOf(ann), await homeOf(ann, T0 + 31 * DAY)], [["i live in Berlin!"], [LISBON]]);
});

Deno.test("a restated fact outlives the conversation that first said it", async () => {
  await using ann = await withModel();
  await ann.tell("first", BERLIN);
  await ann.tell("second", BERLIN, T0 + DAY);
  await ann.server.call("delete", { session_id: "first" });
  await ann.finished();
  assert.deepEqual((await ann.facts()).map(({ content, session_id }) => [content, session_id]), [[BERLIN, "second"]]);
  assert.deepEqual(await ann.itemTexts(), [BERLIN]);
});

Deno.test("our own recalled context, and talk that says nothing, give no facts", async () => {
  await using ann = await withModel();
  await ann.tell("s", BERLIN);
  const { context } = await ann.server.call("recall", { user_id: "ann", query: "Berlin" });
  await ann.tell("echo", [`${context}\nthanks`, "hm"], T0 + DAY);
  assert.deepEqual([await ann.factTexts(), ann.model.named("facts").length], [[BERLIN], 1]);
});

Deno.test("a correction takes facts and profile items off the disk at once, and new ones follow the outage", async () => {
  let isDown = false;
  await using ann = await withModel(() => isDown ? overloaded() : undefined);
  await ann.tell("s", BERLIN);
  const [{ id, episode }] = await ann.server.episodes("ann");
  isDown = true;
  await ann.correct(id, LISBON);
  await eventually(() => {
    const holding = ann.server.filesHolding("Berlin", ann.server.pathOf("ann"));
    assert.deepEqual(holding.filter((path) => /atomic_fact|user\.md/.test(path)), []);
  });
  isDown = false;
  await ann.finished();
  assert.deepEqual([await ann.factTexts(), await ann.itemTexts()], [[LISBON], [LISBON]]);

  await ann.correct(id, episode);
  await ann.finished();
  assert.deepEqual([await ann.factTexts(), await ann.itemTexts()], [[BERLIN], [BERLIN]]);
});

Deno.test("a correction by hand reaches facts and the profile", async () => {
  await using ann = await withModel();
  await ann.tell("s", BERLIN);
  const path = ann.server.pathOf("ann", "episodes", "episode-2026-05-04.md");
  Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replaceAll("Berlin", "Lisbon"));
  await eventually(async () => {
    assert.match((await ann.factTexts()).join("|"), /^[^|]*I live in Lisbon$/);
    assert.deepEqual(await ann.itemTexts(), ["I live in Lisbon"]);
  });
});

Deno.test("a fact that the user deleted does not come back, even reworded", async () => {
  await using ann = await withModel();
  await ann.tell("s", ["Ann keeps two old turtles", "Ann likes tea"]);
  const [turtles] = await ann.facts();
  await ann.server.call("delete_by_ids", { memory_type: "atomic_fact", memory_ids: [turtles.id] });
  for (const drink of ["coffee", "cocoa"]) {
    await ann.correct(turtles.episode_id, `Ann still keeps two old turtles.\nAnn likes ${drink}`);
    await ann.finished();
    assert.deepEqual(await ann.factTexts(), [`Ann likes ${drink}`]);
  }
});

Deno.test("among many facts the contradicted one is found, in a prompt of bounded size", async () => {
  await using ann = await withModel();
  await ann.tell("past", [...Array.from({ length: 50 }, (_, at) => `Orchid number ${at} is in bloom`), BERLIN]);
  await eventually(async () => assert.equal((await ann.server.health()).index.pending_vectors, 0));
  await ann.tell("now", LISBON, T0 + DAY);
  assert.ok(entriesIn(ann.model.named("facts").at(-1)!.context).length <= 30);
  assert.deepEqual((await ann.factTexts()).filter((text) => !text.includes("Orchid")), [LISBON]);
});

Deno.test("foresights are off by default; when on, recall has those in force, and they follow a correction", async () => {
  const script = ({ name, user }: { name: string; user: string }) =>
    name !== "foresights" ? undefined : {
      foresights: [
        { text: user.includes("wrist") ? "Ann cannot write" : "Ann cannot run", evidence: "hurt", duration_days: 10 },
        { text: "Ann has a check-up", evidence: "hurt", start_date: "2026-06-01", end_date: "soon" },
      ],
    };
  await using off = await withModel(script);
  await off.tell("s", "I hurt my ankle");
  assert.deepEqual(off.model.named("foresights"), []);

  await using ann = await withModel(script, {}, { "ome.toml": "[strategies.extract_foresight]\nenabled = true" });
  await ann.tell("s", "I hurt my ankle");
  const inForce = async (days: number) =>
    (await ann.server.call("recall", { user_id: "ann", query: "plans", as_of: T0 + days * DAY })).items
      .flatMap(({ kind, text }: { kind: string; text: string }) => kind === "foresight" ? text : []);
  assert.deepEqual(await Promise.all([-1, 10, 11, 30].map(inForce)), [[], ["Ann cannot run"], [], [
    "Ann has a check-up",
  ]]);
  await ann.correct((await ann.server.episodes("ann"))[0].id, "Ann hurt her wrist");
  await ann.finished();
  assert.deepEqual([await inForce(1), ann.server.filesHolding("cannot run", ann.server.pathOf("ann"))], [[
    "Ann cannot write",
  ], []]);
});
