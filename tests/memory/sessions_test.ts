import assert from "node:assert/strict";
import { keyFor } from "../support/keys.ts";
import { answered, DAY, MINUTE, said, T0, TestServer } from "../support/server.ts";

const texts = (messages: { content: string }[]) => messages.map(({ content }) => content);

/** Answers are written with a leading ">". */
const turns = (lines: string[]) =>
  lines.map((line) => line.startsWith(">") ? { role: "assistant", content: line } : { role: "user", content: line });

Deno.test("user_id makes a session that user's own, through flushes, a rebuild and erasure", async () => {
  await using server = await TestServer.start();
  const lines = async (user: string) =>
    (await server.episodes(user)).map(({ episode }) => episode.replace(/\[.*?\] /g, ""));
  const anns = [said("ann", "I keep bees.", T0, { message_id: "1" })];
  await server.add("1", anns, { user_id: "ann" });
  await server.add("1", [said("bob", "I own a kayak.", T0, { message_id: "1" })], { user_id: "bob" });
  await server.add("1", [said("cat", "Dora, your order is ready.")], { user_id: "dora" });
  await server.add("1", [said("eve", "Shall we?"), said("fay", "Gladly.")]);
  assert.deepEqual(texts(await server.buffered("bob", "1")), ["I own a kayak."]);

  await server.call("flush", { user_id: "ann", session_id: "1" });
  assert.deepEqual([await lines("ann"), await lines("bob")], [["ann: I keep bees."], []]);
  assert.equal((await server.call("flush", { session_id: "1" })).status, "extracted");
  assert.deepEqual(await Promise.all(["bob", "cat", "dora", "eve"].map(lines)), [
    ["bob: I own a kayak."],
    [],
    ["cat: Dora, your order is ready."],
    ["eve: Shall we?\nfay: Gladly."],
  ]);

  await server.restartWithoutIndex();
  assert.equal((await server.remember("1", anns, { user_id: "ann" })).status, "no_extraction");
  await server.add("1", turns(["I have three hives."]), { user_id: "ann" });
  await server.call("delete", { user_id: "ann", session_id: "1" });
  assert.equal((await server.remember("1", anns, { user_id: "ann" })).status, "no_extraction");
  assert.deepEqual([await lines("ann"), await lines("bob")], [[], ["bob: I own a kayak."]]);
  await server.call("delete", { session_id: "1" });
  assert.deepEqual((await Promise.all(["bob", "dora", "eve"].map(lines))).map(({ length }) => length), [1, 1, 0]);
});

Deno.test("a shared session keeps its owners through a rebuild, and keys do not contend for an own one", async () => {
  await using server = await TestServer.start();
  await server.remember("s", [said("cat", "I had this id first.", T0 - DAY)]);
  await server.remember("s", [said("ann", "I keep bees.")]);
  await server.remember("s", turns(["I own a kayak."]), { user_id: "bob" });
  await server.restartWithoutIndex();
  await server.remember("s", [answered("Your hives need a check.", T0 + DAY)]);
  const counts = await Promise.all(["ann", "bob", "cat"].map(async (user) => (await server.episodes(user)).length));
  assert.deepEqual(counts, [2, 1, 1]);

  const bearer = async (id: string) => (await keyFor(server, { owner: { track: "user", id } })).headers;
  const [ann, bob] = [await bearer("ann"), await bearer("bob")];
  await server.restartWithoutIndex();
  const adds = async (key: Record<string, string>, user: string, more = {}) =>
    (await server.post("add", { session_id: "s", messages: [said(user, "Hello.", T0 + 2 * DAY)], ...more }, key))
      .status;
  assert.deepEqual([await adds(bob, "bob"), await adds(ann, "ann")], [403, 200]);
  assert.deepEqual([await adds(bob, "bob", { user_id: "bob" }), await adds(bob, "bob", { user_id: "ann" })], [
    200,
    403,
  ]);
});

Deno.test("a history that is sent again is stored once, and what is really said again is kept", async (t) => {
  await using server = await TestServer.start();
  const [a, b, c, d] = ["I keep bees.", ">Nice.", "I have three hives.", ">Good."];
  const [go, on] = ["yes", ">Shall I go on?"];
  const [hi, e, f, g, h] = [">Welcome!", "They swarmed.", ">When?", "In May.", ">I see."];
  const cases: [name: string, batches: string[][], stored: string[], alsoStamped?: false][] = [
    ["growing", [[a, b], [a, b, c, d], [a, b, c, d]], [a, b, c, d]],
    ["sent before each answer", [[a], [a, b, c], [a, b, c, d]], [a, b, c, d]],
    ["a later repeat", [[a, b], [a, b, c, d], [a], [a, b, c, d, a, b]], [a, b, c, d, a, a, b]],
    ["yes twice", [[go], [go]], [go, go]],
    ["the same exchange thrice", [[go, on], [go, on], [go, on]], [go, on, go, on, go, on]],
    ["the same exchange in a history", [[go, on], [go, on, go, on], [go, on, go, on, go]], [go, on, go, on, go]],
    ["the same word answered anew", [[go, b], [go, d]], [go, b, go, d]],
    ["regenerated", [[a, b, c, d], [a, b, c, on], [a, b, c, on, go]], [a, b, c, d, on, go]],
    ["a sliding window", [[a, b, c, d], [c, d, go, on], [go, on, go, b]], [a, b, c, d, go, on, go, b]],
    ["in parts, then whole", [[a, b], [c], [d], [a, b, c, d, go]], [a, b, c, d, go]],
    ["two conversations", [[a, b], [go, on], [a, b, c, d], [go, on, go]], [a, b, go, on, c, d, go], false],
    ["a retry", [[a], [a], [a, b], [c, d], [c, d]], [a, b, c, d], false],
    [
      "a greeting before a window",
      [[hi, a, b], [hi, a, b, c, d], [hi, c, d, e, f], [hi, e, f, g, h], [hi, g, h, g, h]],
      [hi, a, b, c, d, e, f, g, h, g, h],
      false,
    ],
    [
      "a summary before a window",
      [[a, b, c, d], [">Bees.", b, c, d, e, f], [">Hives.", d, e, f, g, h]],
      [a, b, c, d, ">Bees.", e, f, ">Hives.", g, h],
      false,
    ],
    [
      "an earlier turn edited",
      [[a, b, c, d], [go, b, c, d, e, f], [go, b, c, d, e, f, g, h]],
      [a, b, c, d, go, e, f, g, h],
      false,
    ],
    ["the first answer regenerated", [[a, b], [a, d], [a, f], [a, f, c, h]], [a, b, d, f, c, h], false],
    ["a later question asked again", [[a, b], [c, d], [c, f]], [a, b, c, d, c, f], false],
    [
      "retrieved text in the last turn only",
      [[a, b], [a, b, `Notes. ${c}`, d], [a, b, c, d, `Notes. ${e}`, f], [a, b, c, d, e, f, g, h]],
      [a, b, `Notes. ${c}`, d, `Notes. ${e}`, f, g, h],
      false,
    ],
    [
      "text around the first turn too, and an answer regenerated",
      [[`Q: ${a} A:`, b], [a, b, `Q: ${c} A:`, d], [a, b, `Q: ${c} A:`, f], [a, b, c, f, `Q: ${go} A:`, h]],
      [`Q: ${a} A:`, b, `Q: ${c} A:`, d, f, `Q: ${go} A:`, h],
      false,
    ],
    [
      "retrieved text, sent before each answer",
      [[`Notes. ${a}`], [a, b, `Notes. ${c}`], [a, b, c, d, `Notes. ${e}`], [a, b, c, d, e, f, g]],
      [`Notes. ${a}`, b, `Notes. ${c}`, d, `Notes. ${e}`, f, g],
      false,
    ],
    ["a script that ends alike", [[hi, a, on, go, d], [hi, c, on, go, d]], [hi, a, on, go, d, hi, c, on, go, d], false],
  ];
  for (const [name, batches, stored, alsoStamped = true] of cases) {
    await t.step(name, async () => {
      for (const batch of batches) await server.add(name, turns(batch), { user_id: "ann", defer_extraction: true });
      assert.deepEqual(texts(await server.buffered("ann", name)), stored);
      if (!alsoStamped) return;
      for (const [at, batch] of batches.entries()) {
        const messages = turns(batch).map((turn) => ({ ...turn, sender_id: turn.role, timestamp: T0 + at * MINUTE }));
        await server.add(name, messages);
      }
      assert.deepEqual(texts(await server.buffered("user", name)), stored);
    });
  }

  await t.step("a sentence said again the next day", async () => {
    await server.add("daily", turns([a]), { user_id: "ann", defer_extraction: true });
    server.clock.jump(10 * MINUTE);
    await server.add("daily", turns([a]), { user_id: "ann", defer_extraction: true });
    assert.deepEqual(texts(await server.buffered("ann", "daily")), [a, a]);
  });

  await t.step("a dialogue that is held again, with the times at which it was said", async () => {
    for (const start of [T0, T0 + DAY]) {
      const messages = turns([a, b, c, d]).map((turn, at) => ({ ...turn, timestamp: start + at * 20_000 }));
      await server.add("ritual", messages, { user_id: "ann", defer_extraction: true });
    }
    assert.deepEqual(texts(await server.buffered("ann", "ritual")), [a, b, c, d, a, b, c, d]);
  });

  await t.step("after an export and an import", async () => {
    const own = { user_id: "cat", metadata: { channel: "sms" } };
    await server.add("moved", turns([a, b]), own);
    const transfer = "0".repeat(32);
    await server.request("POST", "/api/v2/transfers/export", { transfer, user_id: "cat" });
    assert.equal((await server.request("POST", "/api/v2/transfers/import", { transfer, app_id: "new" })).status, 200);
    await server.remember("moved", turns([a, b, c]), { user_id: "cat", app_id: "new" });
    const [{ episode, metadata }, ...others] = await server.episodes("cat", { app_id: "new" });
    assert.deepEqual([episode.split("\n").length, metadata, others], [3, own.metadata, []]);
  });

  await t.step("after a flush, a rebuild and the erasure of a message", async () => {
    const add = (lines: string[]) => server.call("add", { user_id: "bob", messages: turns(lines) });
    await add([a, b, c, d]);
    const [{ id }] = await server.buffered("bob", "default");
    await server.call("flush", { user_id: "bob" });
    await server.restartWithoutIndex();
    await server.call("delete_message", { user_id: "bob", session_id: "default", message_id: id });
    await add([a, b, c, d, go]);
    await add([a, b, c, d, go, on]);
    assert.deepEqual(texts(await server.buffered("bob", "default")), [go, on]);
  });

  await t.step("retrieved text, through a flush, a rebuild and the erasure of a turn that had it", async () => {
    const add = (lines: string[]) => server.call("add", { user_id: "eve", messages: turns(lines) });
    await add([`Notes. ${a}`, b]);
    await add([a, b, `Notes. ${c}`, d]);
    const [{ id }] = await server.buffered("eve", "default");
    await server.call("flush", { user_id: "eve" });
    await server.restartWithoutIndex();
    await add([a, b, c, d, `Notes. ${e}`, f]);
    await server.call("delete_message", { user_id: "eve", session_id: "default", message_id: id });
    await add([a, b, c, d, e, f, g, h]);
    assert.deepEqual(texts(await server.buffered("eve", "default")), [`Notes. ${e}`, f, g, h]);
  });

  await t.step("an erased turn does not return after a greeting, and is kept when it is said again", async () => {
    const add = (lines: string[]) => server.call("add", { user_id: "fay", messages: turns(lines) });
    await add([hi, a, b]);
    await add([hi, a, b, c, d]);
    const { id } = (await server.buffered("fay", "default"))[3];
    await server.call("delete_message", { user_id: "fay", session_id: "default", message_id: id });
    for (const batch of [[hi, c, e], [hi, c, f], [c, h, g], [c, on]]) await add(batch);
    assert.deepEqual(texts(await server.buffered("fay", "default")), [hi, a, b, d, e, f, h, g, c, on]);
  });

  for (const erased of [[], [c], [d], [c, d]]) {
    await t.step(`a greeting before a window, after ${erased.join(" ") || "a rebuild"} went`, async () => {
      const user_id = `dora${erased.join("").length}`;
      const add = (lines: string[]) => server.call("add", { user_id, messages: turns(lines), defer_extraction: true });
      await add([hi, a, b]);
      await add([hi, a, b, c, d]);
      const messages = await server.buffered(user_id, "default");
      await server.call("flush", { user_id });
      if (erased.length === 0) await server.restartWithoutIndex();
      for (const { id, content } of messages) {
        if (!erased.includes(content)) continue;
        await server.call("delete_message", { user_id, session_id: "default", message_id: id });
      }
      await add([hi, c, d, e, f]);
      if (erased.length > 0) await add([hi, c, d, e, f]);
      await add([hi, c, d, e, f, g, h]);
      await add([hi, g, h, c, on]);
      assert.deepEqual(texts(await server.buffered(user_id, "default")), [e, f, g, h, c, on]);
    });
  }
});

Deno.test("times may be ISO or fractional, and an absurd one does not date the episode", async () => {
  await using server = await TestServer.start({ memory: { timezone: "Europe/Lisbon" } });
  const given = ["1965-06-01T10:00:00Z", "1972-06-01T10:00:00Z", "2026-05-28T21:26:40", 1780000000.25];
  await server.add("times", given.map((timestamp) => said("ann", "Hi", T0, { timestamp })), { defer_extraction: true });
  await server.add("times", [said("ann", "Hi", T0, { timestamp: "1780000001" })], { defer_extraction: true });
  const created = { role: "user", sender_id: "ann", content: "Hi", created_at: 1780000002 };
  await server.add("times", [created], { defer_extraction: true });
  assert.deepEqual((await server.buffered("ann", "times")).map(({ timestamp }) => Date.parse(timestamp)), [
    Date.UTC(1965, 5, 1, 10),
    Date.UTC(1972, 5, 1, 10),
    1780000000000,
    1780000000250,
    1780000001000,
    1780000002000,
  ]);
  await server.remember("s", [said("bob", "I keep bees.", 1780000000000), answered("Nice.", 178000000000000)]);
  assert.deepEqual((await server.episodes("bob")).map(({ id }) => id), ["bob_ep_20260528_00000001"]);
});
