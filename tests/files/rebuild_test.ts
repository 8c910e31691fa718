import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import * as fc from "fast-check";
import { statOrNull } from "../../src/support/files.ts";
import { editFile, EPISODES, eventuallyEpisodes } from "../support/edits.ts";
import { DAY, eventually, said, T0, TestServer } from "../support/server.ts";

const USERS = ["ann", "bob"];
const WORDS = ["otter", "heron", "newt", "stoat"];

const BY_HAND: Record<string, (text: string, word: string) => string> = {
  reword: (text, word) => text.replace(/saw an? \w+(?![^]*saw an? )/, `saw a ${word}`),
  removeEntry: (text) => text.replace(/<!-- entry:[^]*?<!-- \/entry:\w+ -->\s*/, ""),
  loseMarker: (text) => text.replace(/<!-- \/entry:\w+ -->/, ""),
  resetCount: (text) => text.replace(/entry_count: \d+/, "entry_count: 0"),
  saveOnWindows: (text) => `\ufeff${text.replace(/\r?\n/g, "\r\n")}`,
};

const steps = fc.array(
  fc.record({
    action: fc.constantFrom("add", "add", "add", "crash", "look", "deleteFile", ...Object.keys(BY_HAND)),
    user: fc.constantFrom(...USERS),
    word: fc.constantFrom(...WORDS),
    day: fc.nat(1),
    log: fc.constantFrom("episodes/episode", "episodes/episode", ".sources/source"),
    point: fc.constantFrom("commit.after_intent", "commit.after_file", "commit.after_catalogue"),
  }),
  { minLength: 25, maxLength: 25 },
);

/** What is listed, and what each word finds. */
async function view(server: TestServer) {
  const seen: unknown[] = [];
  for (const user of USERS) {
    seen.push((await server.episodes(user)).map(({ id, episode }) => [id, episode]).sort());
    for (const word of WORDS) {
      seen.push((await server.search(user, word, { method: "keyword", top_k: 100 })).map(({ id }) => id).sort());
    }
  }
  return seen;
}

Deno.test("after any adds, edits, deletions and crashes, the live index equals one rebuilt from the files", async () => {
  await fc.assert(
    fc.asyncProperty(steps, async (sequence) => {
      await using server = await TestServer.start();
      for (const [at, { action, user, word, day, log, point }] of sequence.entries()) {
        const path = server.pathOf(user, `${log}-2026-05-0${4 + day}.md`);
        const messages = [said(user, `I saw a ${word}`, T0 + day * DAY + at)];
        if (action === "add") await server.remember(`s${at}`, messages);
        else if (action === "look") await view(server);
        else if (action === "crash") await crashWhileAdding(server, `s${at}`, messages, point);
        else if (!statOrNull(path)) continue;
        else if (action === "deleteFile") Deno.removeSync(path);
        else Deno.writeTextFileSync(path, BY_HAND[action](Deno.readTextFileSync(path), word));
      }
      await server.remember("last", [said("ann", "I saw a newt", T0 + 2 * DAY)]);
      await server.settled();
      await server.services.cascade.sync();
      await using rebuilt = await TestServer.start(
        {},
        (root) => cpSync(join(server.root, "default_app"), join(root, "default_app"), { recursive: true }),
      );
      await rebuilt.services.cascade.ready;
      assert.deepEqual(await view(server), await view(rebuilt));
      assert.deepEqual((await server.health()).cascade.reasons, (await rebuilt.health()).cascade.reasons);
    }),
    { seed: 1, numRuns: 3, endOnFailure: true },
  );
});

async function crashWhileAdding(server: TestServer, session_id: string, messages: object[], point: string) {
  await server.settled();
  await server.add(session_id, messages);
  const crashed = server.crashAt(point as "commit.after_file");
  server.post("flush", { session_id }).catch(() => {});
  await crashed;
  await server.restart();
}

Deno.test("any text and id is served as it was sent, also from the files alone", async () => {
  const text = fc.string({
    unit: fc.oneof(fc.string({ unit: "binary", minLength: 1, maxLength: 1 }), fc.constantFrom("\n### ", "%", " ", "'")),
    minLength: 1,
    maxLength: 12,
  });
  const id = text.filter((name) => !/^\.{1,2}$|[/\\]/.test(name));
  const chats = await fc.sample(fc.tuple(id, text, text), { seed: 1, numRuns: 25 });
  await using server = await TestServer.start();
  await Promise.all(chats.map(([user, session, content]) => server.remember(session, [said(user, `${content}.`)])));
  await using rebuilt = await TestServer.start(
    {},
    (root) => cpSync(join(server.root, "default_app"), join(root, "default_app"), { recursive: true }),
  );
  await rebuilt.services.cascade.ready;
  for (const [user, session, content] of chats) {
    const episodes = await rebuilt.episodes(user, { filters: { session_id: session } });
    assert.deepEqual(episodes.map(({ user_id, episode }) => [user_id, episode.endsWith(`: ${content}.`)]), [[
      user,
      true,
    ]]);
    assert.deepEqual(await rebuilt.remember(session, [said(user, `${content}.`)]), { status: "no_extraction" });
  }
  assert.deepEqual((await rebuilt.health()).cascade.reasons, []);
});

Deno.test("editing one entry again and again leaves no pile of vectors", async () => {
  await using server = await TestServer.start({ cascade: { disable_watcher: true } });
  await server.remember("s", [said("ann", "Take 0")]);
  const cacheBytes = () =>
    readdirSync(join(server.root, ".index/everkeep"), { recursive: true })
      .map(String).filter((path) => !basename(path).startsWith("journal"))
      .map((path) => statOrNull(join(server.root, ".index/everkeep", path)))
      .reduce((sum, info) => sum + (info?.isFile ? info.size : 0), 0);
  for (let take = 1; take <= 100; take++) {
    editFile(server.pathOf("ann", EPISODES), (text) => text.replaceAll(/Take \d+/g, `Take ${take}`));
    await server.services.cascade.sync();
    await server.search("ann", "take");
  }
  await eventuallyEpisodes(server, "ann", ["Take 100"]);
  await eventually(() => assert.ok(cacheBytes() < 32_000, `${cacheBytes()} bytes`));
});
