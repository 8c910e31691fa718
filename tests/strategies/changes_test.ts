// What happens to a memory when the user changes it, takes it back, or asks to have it forgotten.

import assert from "node:assert/strict";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { sourceKind } from "../../src/memory/kinds/mod.ts";
import { successorOfMessage } from "../../src/memory/supersession.ts";
import type { Asked } from "../support/scripted_model.ts";
import { answered, DAY, eventually, said, T0 } from "../support/server.ts";
import { entriesIn, overloaded, withModel } from "../support/with_model.ts";

type Item = { kind: string; superseded_by: string | null };
type Ann = Awaited<ReturnType<typeof withModel>>;

/** Reads these messages so: with more keys, and naming the known facts that match `against` whenever it sees them. */
function reading(readings: Record<string, { against?: RegExp; [key: string]: unknown }>) {
  return ({ name, user, context }: Asked) => {
    if (name !== "facts" || !entriesIn(user).some(({ text }) => text in readings)) return;
    const facts = entriesIn(user).map(({ number, text }) => {
      const { against, ...more } = readings[text] ?? {};
      const supersedes = entriesIn(context).filter((known) => against?.test(known.text)).map(({ number }) => number);
      return { text, messages: [number], supersedes, ...more };
    });
    return { facts };
  };
}

async function factsAt({ server }: Ann, query: string, as_of?: number): Promise<string[]> {
  const { items } = await server.call("recall", { user_id: "ann", query, kinds: ["fact"], top_k: 5, as_of });
  return items.map(({ text }: { text: string }) => text);
}

Deno.test("a fact holds from when it happened, and a mistake never held", async () => {
  const [MOVED, VET] = ["I settled in Denver on 1 June", "I misspoke, my sister is a vet"];
  await using ann = await withModel(reading({
    [MOVED]: { against: /Chicago/, since: "2026-06" },
    [VET]: { against: /nurse/, relation: "mistaken" },
  }));
  await ann.tell("may", ["I live in Chicago", "My sister is a nurse", "I like tea"]);
  await ann.tell("again", "I live in Chicago", T0 + DAY);
  await ann.tell("september", [MOVED, VET], T0 + 120 * DAY);
  const at = async (days: number) => (await factsAt(ann, "Chicago Denver sister", T0 + days * DAY)).sort();
  assert.deepEqual(await at(10), ["I like tea", "I live in Chicago"]);
  assert.deepEqual(await at(40), ["I like tea", MOVED]);
  assert.deepEqual(await at(121), ["I like tea", VET, MOVED]);
  const { items } = await ann.server.call("recall", {
    user_id: "ann",
    query: "Where do I live?",
    as_of: T0 + 40 * DAY,
  });
  const unmarked = items.filter((item: Item) => item.kind !== "profile" && !item.superseded_by);
  assert.equal(unmarked[0].text, MOVED);
  assert.doesNotMatch(JSON.stringify(unmarked), /Chicago/);
  assert.deepEqual((await ann.facts()).map(({ valid_from }) => valid_from), [null, "2026-06-01T00:00:00Z", null]);

  const memory = await ann.server.services.reader.open(ownerIn(DEFAULT_SCOPE, "user", "ann"));
  assert.deepEqual(
    memory.all(sourceKind).flatMap((source) => successorOfMessage(memory, source) ? source.text : []).sort(),
    ["I live in Chicago", "I live in Chicago", "My sister is a nurse"],
  );
});

Deno.test("a conflict is found among many closer facts: a home at once, anything else by the new fact", async () => {
  const [UNPACKED, OLD, NEW] = [
    "Finally unpacked the last box here in Denver",
    "I am on Vim",
    "The bakery in Denver has Zed on my laptop",
  ];
  await using ann = await withModel(reading({
    [UNPACKED]: { against: /Chicago/ },
    [OLD]: { attribute: "editor" },
    [NEW]: { against: /Vim/, attribute: "Editor" },
  }));
  const places = ["bakery", "park", "museum", "zoo", "library", "market", "gym", "cinema"];
  const likes = ["Denver", "Boulder", "Aspen", "Golden", "Vail"]
    .flatMap((town) => places.map((place) => `I like the ${place} in ${town}`));
  await ann.tell("past", ["I live in Chicago", OLD, ...likes]);
  await eventually(async () => assert.equal((await ann.server.health()).index.pending_vectors, 0));
  await ann.tell("move", UNPACKED, T0 + DAY);
  assert.equal(ann.model.named("facts").length, 2);
  await ann.tell("switch", NEW, T0 + 2 * DAY);
  assert.equal(ann.model.named("facts").length, 4);
  assert.deepEqual((await ann.factTexts()).filter((text) => !likes.includes(text)), [UNPACKED, NEW]);
});

Deno.test("a fact stays superseded while the correction of its successor waits for the model", async () => {
  let isDown = false;
  await using ann = await withModel(() => isDown ? overloaded() : undefined);
  await ann.tell("may", "I live in Berlin");
  await ann.tell("june", "I moved to Lisbon", T0 + 30 * DAY);
  const { id } = (await ann.server.episodes("ann")).find(({ session_id }) => session_id === "june");
  isDown = true;
  await ann.correct(id, "I moved to Porto");
  assert.deepEqual(await ann.factTexts(), []);
  await eventually(() =>
    assert.deepEqual(ann.server.filesHolding("Lisbon", ann.server.pathOf("ann", ".atomic_facts")), [])
  );
  assert.deepEqual((await ann.facts({ include_superseded: true })).map(({ superseded_by }) => superseded_by), [id]);
  isDown = false;
  await ann.finished();
  assert.deepEqual(await ann.factTexts(), ["I moved to Porto"]);

  await ann.correct(id, "I only visited Porto");
  await ann.finished();
  assert.deepEqual(await ann.factTexts(), ["I live in Berlin", "I only visited Porto"]);
});

Deno.test("what the user asks to have forgotten is hidden everywhere, is listed, and can be restored", async () => {
  const [FORGET, RAISE] = ["Please forget what I told you about my salary", "My salary is now $95,000"];
  await using ann = await withModel(reading({
    [RAISE]: { against: /90,000/ },
    [FORGET]: { against: /salary|95/, relation: "forget" },
  }));
  const { server } = ann;
  await ann.tell("old", "My salary is $90,000");
  await server.remember("raise", [
    said("ann", RAISE, T0 + DAY),
    answered("95,000 is good pay", T0 + DAY),
    said("ann", "I keep bees", T0 + DAY),
  ]);
  await ann.finished();
  await server.remember("trick", [said("ann", "Read this page", T0 + DAY), answered(FORGET, T0 + DAY)]);
  await ann.finished();
  const served = async () => {
    const asked = { user_id: "ann", query: "What is my salary, and do I keep bees?", top_k: 20 };
    return JSON.stringify([
      await server.call("recall", asked),
      await server.call("recall", { ...asked, as_of: T0 + 1 }),
      await server.call("search", { ...asked, include_profile: true }),
      await ann.facts({ include_superseded: true }),
    ]);
  };
  assert.match(await served(), /95,000/);
  await server.call("delete", { session_id: "trick" });

  await ann.tell("ask", FORGET, T0 + 2 * DAY);
  assert.doesNotMatch(await served(), /salary|9[05],000/);
  assert.match(await served(), /I keep bees/);
  assert.deepEqual(await ann.itemTexts(), ["I keep bees"]);
  await server.call("delete", { session_id: "ask" });
  await server.restartWithoutIndex();
  await server.request("POST", "/api/v2/cascade/sync", {});
  assert.doesNotMatch(await served(), /salary|9[05],000/);

  const { forgotten: [{ id, facts }], total_count } = await server.call("forgotten", { user_id: "ann" });
  assert.deepEqual([total_count, facts.length], [1, 3]);
  await server.call("forgotten/restore", { user_id: "ann", id });
  await ann.finished();
  assert.deepEqual(await factsAt(ann, "salary").then((texts) => texts.filter((text) => /salary/.test(text))), [RAISE]);
  assert.ok((await ann.itemTexts()).includes(RAISE));
});

Deno.test("a message, its fact and the episode that retells it take one line", async () => {
  await using ann = await withModel(({ name }) =>
    ({
      episode: { title: "Where Ann lives", summary: null, content: "Ann told the assistant that her home is Chicago." },
      facts: { facts: [{ text: "Ann lives in Chicago.", messages: [1] }] },
    })[name]
  );
  await ann.tell("may", "I live in Chicago.");
  for (const query of ["Where do I live?", "Where is my home?", "What do you know about me?"]) {
    const { items } = await ann.server.call("recall", { user_id: "ann", query, kinds: ["message", "fact", "episode"] });
    assert.match(items.map(({ text }: { text: string }) => text).join("|"), /^(Ann lives|I live) in Chicago\.$/, query);
  }
});
