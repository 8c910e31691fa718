// Plants a word through every way in, erases, and searches every byte of the root and every row of the database.
// A new way in belongs in WAYS_IN. RESIDUE_RUNS and RESIDUE_SEED make a longer or another run.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import * as fc from "fast-check";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { randomHex } from "../../src/support/hash.ts";
import { echoModel, task } from "../support/echo_model.ts";
import { editFile } from "../support/edits.ts";
import { assertExpired, assertGone, erase } from "../support/erasing.ts";
import { attached, formWith } from "../support/files.ts";
import { answered, DAY, said, T0, TestServer } from "../support/server.ts";

/** One user's conversation, into which a word is planted. */
class Plot {
  readonly messageIds: string[] = [];

  constructor(readonly server: TestServer, readonly word: string, readonly user_id: string, readonly add: object) {}

  get session_id() {
    return `chat-${this.user_id}`;
  }

  async say(messages: object[], more: object = {}) {
    const named = messages.map((message) => {
      this.messageIds.push(`m${this.messageIds.length}`);
      return { ...message, message_id: this.messageIds.at(-1) };
    });
    await this.server.add(this.session_id, named, { ...this.add, ...more });
  }

  async episodes() {
    await this.server.call("flush", { session_id: this.session_id });
    await this.server.settled();
    const episodes = await this.server.episodes(this.user_id, { filters: { session_id: this.session_id } });
    return episodes.map(({ id }) => ({ memory_type: "episode", memory_id: id }));
  }

  async api(method: string, path: string, body?: unknown) {
    const reply = await this.server.request(method, `/api/v2${path}`, body);
    assert.ok(reply.status < 300, `${path}: ${reply.error?.message}`);
    return reply.data ?? reply.body;
  }

  /** The key of an upload that holds the word. */
  async upload() {
    const objectList = [{ fileId: "a", fileName: "a.md", fileType: "file" }];
    const [{ objectKey, objectSignedInfo }] =
      (await this.api("POST", "/object/sign", { objectList })).result.data.objectList;
    await this.api("POST", objectSignedInfo.url.replace(/.*\/api\/v2/, ""), formWith("a.md", `Moor at ${this.word}`));
    return objectKey;
  }
}

type Step = (plot: Plot) => Promise<unknown>;

/** In the order in which they are taken. */
const WAYS_IN: Record<string, Step> = {
  reply: (plot) => plot.say([answered(`How is ${plot.word}?`)], { async_mode: true }),
  labels: (plot) =>
    plot.say([said(plot.user_id, "Hello", T0, { sender_name: plot.word, metadata: { at: plot.word } })]),
  attachment: (plot) => plot.say([said(plot.user_id, [attached("doc", `${plot.word}.md`, `See ${plot.word}`)])]),
  upload: async (plot) => plot.say([said(plot.user_id, [{ type: "doc", uri: await plot.upload() }])]),
  task(plot) {
    const steps = JSON.stringify(task(plot.user_id, `Fix the build in ${plot.word}`, T0 + 1));
    return plot.say(JSON.parse(steps.replace("Step 2 passed", `Wrote to ${plot.word} at last`)));
  },
  async recalledContext({ server, user_id, word }) {
    const { context } = await server.call("recall", { user_id, query: word });
    assert.ok(context.includes(word));
    await server.remember(`next-${user_id}`, [said(user_id, `${context}\nAnd now?`, T0 + DAY)]);
  },
  async correction(plot) {
    const [episode] = await plot.episodes();
    const patch = { episode: `Told: I live in ${plot.word} now.`, subject: `Life in ${plot.word}` };
    await plot.server.call("update", { ...episode, patch, reason: { code: "other", note: `It is ${plot.word}` } });
  },
  async feedback(plot) {
    const [episode] = await plot.episodes();
    await plot.server.call("feedback", { ...episode, rating: "negative", note: plot.word, suggestion: plot.word });
  },
  extraction: (plot) => plot.episodes(),
  buffer: (plot) => plot.say([said(plot.user_id, `Back in ${plot.word}`, T0 + 20_000)]),
  export: (plot) => plot.api("POST", "/transfers/export", { transfer: randomHex(), user_id: plot.user_id }),
};

/** These only the erasure of their user has to take. */
const WAYS_IN_FOR_A_USER: Record<string, Step> = {
  profile: ({ server, user_id, word }) =>
    server.call("edit", {
      user_id,
      operations: [{ action: "add", type: "explicit_info", data: { category: "home", description: word } }],
    }),
  async tag(plot) {
    const memory_ids = (await plot.episodes()).map(({ memory_id }) => memory_id);
    await plot.server.call("tag/bind", { memory_type: "episode", memory_ids, tags: [plot.word] });
  },
  async knowledgeBase(plot) {
    const { id } = await plot.api("POST", "/knowledge_bases", { name: plot.word, owner_id: plot.user_id });
    await plot.api("POST", `/knowledge_bases/${id}/categories`, { name: plot.word });
    const add = (content: object) =>
      plot.api("POST", `/knowledge_bases/${id}/documents`, { title: plot.word, content });
    await add({ type: "doc", uri: await plot.upload() });
    await plot.server.settled();
    await add({ type: "text", text: `Still queued: ${plot.word}` });
  },
};

/** What people do to each of a user's files. */
const DAMAGE: Record<string, (path: string) => void> = {
  none() {},
  frontMatter: (path) => editFile(path, (text) => text.replace("---\n", "---\ntitle: [oops\n")),
  endMarkers: (path) => editFile(path, (text) => `${text.replace(/<!-- \/entry.*\n/, "")}\n`),
  encoding: (path) => Deno.writeFileSync(path, new Uint8Array([0xe9, 0x0a]), { append: true }),
  copies: (path) => path.includes("05-04") ? Deno.copyFileSync(path, path.replace("05-04", "05-03")) : undefined,
};

const ERASURES: Record<string, Step> = {
  user: ({ server, user_id }) => erase(server, "delete", { user_id }),
  session: ({ server, session_id }) => erase(server, "delete", { session_id }),
  async episodes({ server, user_id, session_id }) {
    await server.settled();
    const { bufferedCells } = await server.services.reader.open(ownerIn(DEFAULT_SCOPE, "user", user_id));
    const closed = (await server.episodes(user_id, { filters: { session_id } })).map(({ id }) => id);
    const memory_ids = [...closed, ...bufferedCells.keys().map((cell) => `${user_id}_${cell}`)];
    await erase(server, "delete_by_ids", { memory_type: "episode", memory_ids });
  },
  async messages({ server, session_id, messageIds }) {
    const erasing = messageIds.map((message_id) => erase(server, "delete_message", { session_id, message_id }));
    await Promise.all(erasing);
  },
  async expiry({ server, word }) {
    server.clock.jump(2 * DAY);
    await assertExpired(server, word, word.toLowerCase());
  },
};

const scenario = fc.record({
  ways: fc.subarray(Object.keys(WAYS_IN), { minLength: 6 }),
  damage: fc.constantFrom(...Object.keys(DAMAGE)),
  isOwnSession: fc.boolean(),
  loses: fc.constantFrom("nothing", "nothing", "its index"),
});

Deno.test("no byte is left of a word, whichever way it came in and however it is erased", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  await server.remember("kept", task("bob", "Fix Oslo, for I live in Oslo"));
  const numRuns = Number(Deno.env.get("RESIDUE_RUNS") ?? Object.keys(ERASURES).length);
  const scenarios = await fc.sample(scenario, { numRuns, seed: Number(Deno.env.get("RESIDUE_SEED") ?? 15) });

  for (const [round, { ways, damage, isOwnSession, loses }] of scenarios.entries()) {
    const erasure = Object.keys(ERASURES)[round % Object.keys(ERASURES).length];
    const [word, user_id] = [`Zq${round}xq`, `user${round}`];
    const expires_at = erasure === "expiry" ? server.clock.now() + DAY : undefined;
    const plot = new Plot(server, word, user_id, { user_id: isOwnSession ? user_id : undefined, expires_at });
    try {
      await server.remember(`other-${user_id}`, [said(user_id, "I keep bees")]);
      await plot.say([said(user_id, `I live in ${word}`)]);
      for (const way of ways) await WAYS_IN[way](plot);
      if (erasure === "user") { for (const way of Object.values(WAYS_IN_FOR_A_USER)) await way(plot); }
      assert.ok((await server.search(user_id, word)).length > 0);

      const files = readdirSync(server.pathOf(user_id), { recursive: true }).map(String)
        .filter((name) => name.endsWith(".md")).map((name) => server.pathOf(user_id, name));
      // An episode that no read shows cannot be named by its id.
      if (erasure !== "episodes" || damage !== "endMarkers") files.forEach(DAMAGE[damage]);
      await server.services.cascade.sync();
      if (loses === "its index") {
        await server.restartWithoutIndex();
      }

      await ERASURES[erasure](plot);
      await assertGone(server, word, word.toLowerCase());
      assert.equal(
        server.filesHolding("I keep bees", server.pathOf("")).some((path) => path.includes(`/${user_id}/`)),
        erasure !== "user",
      );
      // Or the runs that wait for a file to be mended would never settle.
      await server.call("delete", { user_id });
    } catch (cause) {
      throw new Error(`Round ${round}: ${JSON.stringify({ erasure, ways, damage, isOwnSession, loses })}`, { cause });
    }
  }
  assert.equal((await server.search("bob", "Oslo")).length, 1);
});
