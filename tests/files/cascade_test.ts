import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { cpSync } from "node:fs";
import { join, resolve } from "node:path";
import { episodeKind } from "../../src/memory/kinds/mod.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { deleteIndex, editFile, EPISODES, episodeTexts, eventuallyEpisodes, SOURCES } from "../support/edits.ts";
import { formWith } from "../support/files.ts";
import { answered, DAY, eventually, said, T0, TestServer } from "../support/server.ts";

const ANN = ownerIn(DEFAULT_SCOPE, "user", "ann");
const NO_WATCHER = { cascade: { disable_watcher: true } };

async function serverWith(texts: string[], settings = {}) {
  const server = await TestServer.start(settings);
  await server.services.cascade.ready;
  for (const [at, text] of texts.entries()) await server.remember(`s${at}`, [said("ann", text, T0 + at)]);
  return server;
}

function eventuallyReasons(server: TestServer, pattern: RegExp) {
  return eventually(async () => assert.match((await server.health()).cascade.reasons.join("\n"), pattern));
}

Deno.test("the watcher finds an edit however it is saved", async () => {
  await using server = await serverWith(["I live in Town0"]);
  const path = server.pathOf("ann", EPISODES);
  const original = Deno.readTextFileSync(path);
  const saves: ((text: string) => void)[] = [
    (text) => Deno.writeTextFileSync(path, text),
    (text) => Deno.writeTextFileSync(path, `\ufeff${text.replaceAll("\n", "\r\n")}`),
    (text) => Deno.writeTextFileSync(path, text.replaceAll("\n", "\r")),
    (text) => Deno.writeTextFileSync(path, text.replaceAll("\n", "  \n")),
    (text) => Deno.writeTextFileSync(path, text.replaceAll('"', "").replace("---\n", "---\ntags:\n  - mine\n")),
    (text) => (Deno.writeTextFileSync(`${path}~`, text), Deno.renameSync(`${path}~`, path)),
    (text) => (Deno.writeTextFileSync(path, text), Deno.utimeSync(path, 1000, 1000)),
    (text) => (Deno.writeTextFileSync(path, text), Deno.utimeSync(path, 1000, 1000)),
  ];
  for (const [at, save] of saves.entries()) {
    save(original.replaceAll("Town0", `Town${at + 1}`));
    await eventuallyEpisodes(server, "ann", [`I live in Town${at + 1}`]);
    assert.equal((await server.search("ann", `Town${at + 1}`, { method: "keyword" })).length, 1);
    assert.deepEqual((await server.health()).cascade.reasons, []);
  }
  assert.deepEqual(await server.search("ann", "Town0", { method: "keyword" }), []);
});

Deno.test("the scan finds what no watcher saw, and quiesce stops both", async () => {
  await using server = await serverWith(["tea"], NO_WATCHER);
  const path = server.pathOf("ann", EPISODES);
  assert.deepEqual(await episodeTexts(server, "ann"), ["tea"]);
  editFile(path, (text) => text.replaceAll("tea", "ale"));
  server.clock.jump(30_000);
  await eventuallyEpisodes(server, "ann", ["ale"]);

  editFile(path, (text) => text.replaceAll(": ale", ": gin"));
  const { body } = await server.request("POST", "/api/v2/cascade/quiesce");
  assert.deepEqual(body, { quiesced: true, drained: 1, pending_before: 1, pending_after: 0, failed_permanent: 0 });
  assert.deepEqual(await episodeTexts(server, "ann"), ["gin"]);
  assert.equal((await server.request("POST", "/api/v2/cascade/quiesce")).body.drained, 0);
});

Deno.test("whole folders that come, move and go are followed", async () => {
  await using server = await serverWith(["tea"]);
  const inAcme = () => server.episodes("ann", { app_id: "acme" });
  assert.deepEqual([await inAcme(), await server.episodes("bob")], [[], []]);
  cpSync(join(server.root, "default_app"), join(server.root, "acme"), { recursive: true });
  Deno.renameSync(server.pathOf("ann"), server.pathOf("bob"));
  await eventually(async () => assert.equal((await inAcme()).length, 1));
  await eventuallyEpisodes(server, "bob", ["tea"]);
  await eventuallyEpisodes(server, "ann", []);
  Deno.removeSync(join(server.root, "acme"), { recursive: true });
  await eventually(async () => assert.deepEqual(await inAcme(), []));
});

Deno.test("a user's own keys and notes survive our writes, whatever the line endings", async () => {
  await using server = await serverWith(["tea"]);
  const path = server.pathOf("ann", EPISODES);
  editFile(
    path,
    (text) => `\ufeff${text.replace("---\n", "---\nmood: calm # mine\n")}My note é`.replaceAll("\n", "\r\n"),
  );
  await server.remember("later", [said("ann", "ale", T0 + 5)]);
  assert.deepEqual(await episodeTexts(server, "ann"), ["tea", "ale"]);
  assert.match(Deno.readTextFileSync(path), /^---\nmood: calm # mine\n[^]*\nMy note é\n/);
});

Deno.test("an entry whose markers were retyped is served, or else named", async () => {
  await using server = await serverWith(["tea", "ale", "gin", "rum", "sap"]);
  const retyped = (text: string, number: number, retype: (marker: string) => string) =>
    text.replace(new RegExp(`<!-- /?entry:ep_20260504_0000000${number} -->`, "g"), retype);
  editFile(server.pathOf("ann", EPISODES), (text) => {
    text = retyped(text, 1, (marker) => marker.replaceAll(" ", ""));
    text = retyped(text, 2, (marker) => marker.replace(":", ": "));
    text = retyped(text, 3, (marker) => marker.slice(5, -4).replace(":", ": "));
    text = retyped(text, 5, (marker) => marker.includes("/") ? marker : "");
    return `${text}\nSee entry: ep_20260504_00000001\n`;
  });
  await eventuallyReasons(server, /_00000003 .*start marker[^]*_00000005 .*start marker/);
  await server.remember("later", [said("ann", "oil", T0 + 9)]);
  assert.deepEqual(await episodeTexts(server, "ann"), ["tea", "ale", "rum", "oil"]);
  await server.call("delete", { user_id: "ann", session_id: "s2" });
  await server.settled();
  assert.doesNotMatch(Deno.readTextFileSync(server.pathOf("ann", EPISODES)), /\bgin\b/);
});

Deno.test("a damaged entry costs only itself, and no id is issued twice", async () => {
  await using server = await serverWith(["tea", "ale", "gin"]);
  editFile(
    server.pathOf("ann", EPISODES),
    (text) =>
      text.replace("<!-- /entry:ep_20260504_00000001 -->\n", "").replace("entry_count: 3", "entry_count: 0")
        .replace(/<!-- entry:ep_20260504_00000003[^]*/, ""),
  );
  await eventuallyReasons(
    server,
    /ann\/episodes\/episode-2026-05-04.md: line 12: entry ep_20260504_00000001 .*end marker/,
  );
  await server.remember("later", [said("ann", "rum", T0 + 5)]);
  assert.deepEqual((await server.episodes("ann")).map(({ id }) => id.at(-1)), ["2", "4"]);
});

for (
  const [name, spoil, reason] of [
    ["is not YAML", (text: string) => Buffer.from(text.replace("track", "title: [oops\ntrack")), /line 7: .*not YAML/],
    [
      "is not UTF-8",
      (text: string) => Buffer.from(text.replace("track", "title: é\ntrack"), "latin1"),
      /line 7: .*UTF-8/,
    ],
    [
      "is of a newer format",
      (text: string) => Buffer.from(text.replace("version: 1", "version: 2")),
      /line 5: .*upgrade/,
    ],
  ] as const
) {
  Deno.test(`a file that ${name} is named and left alone, and its flush ends once it is mended`, async () => {
    await using server = await serverWith(["tea"]);
    const path = server.pathOf("ann", EPISODES);
    const sound = Deno.readTextFileSync(path);
    Deno.writeFileSync(path, spoil(sound));
    await eventuallyReasons(server, reason);
    assert.equal((await server.health()).cascade.failed_permanent, 1);

    await server.add("later", [said("ann", "ale", T0 + 5)]);
    const { status, body } = await server.post("flush", { session_id: "later" });
    assert.equal(status, 202);
    assert.deepEqual(Buffer.from(Deno.readFileSync(path)), spoil(sound));
    assert.deepEqual(await episodeTexts(server, "ann"), ["tea"]);

    Deno.writeTextFileSync(path, sound);
    await eventually(async () => {
      server.clock.jump(500);
      assert.equal((await server.request("GET", `/api/v2/tasks/${body.request_id}`)).data.status, "success");
    });
    assert.deepEqual(await episodeTexts(server, "ann"), ["tea", "ale"]);
    await eventuallyReasons(server, /^$/);
  });
}

Deno.test("front matter that names another owner is reported and not obeyed", async () => {
  await using server = await serverWith(["tea"]);
  editFile(server.pathOf("ann", EPISODES), (text) => text.replace("user_id: ann", "user_id: bob"));
  await eventuallyReasons(server, /line 6: user_id does not match/);
  assert.deepEqual([await episodeTexts(server, "ann"), await episodeTexts(server, "bob")], [["tea"], []]);
});

Deno.test("an edit made between our reading an entry and our writing it is kept", async () => {
  await using server = await serverWith(["tea"], NO_WATCHER);
  await server.services.writer.commit(ANN, async (draft) => {
    const [episode] = (await draft.memory()).all(episodeKind);
    await draft.put(episodeKind, { ...episode, subject: "Drinks" });
    editFile(server.pathOf("ann", EPISODES), (text) => text.replaceAll(": tea", ": ale"));
  });
  assert.equal((await server.episodes("ann"))[0].subject, "Drinks");
  assert.deepEqual(await episodeTexts(server, "ann"), ["ale"]);
});

Deno.test("an entry in two files is still served when one of them goes", async () => {
  await using server = await serverWith(["tea"], NO_WATCHER);
  const copy = server.pathOf("ann", "episodes/episode-2026-05-05.md");
  Deno.writeTextFileSync(copy, Deno.readTextFileSync(server.pathOf("ann", EPISODES)).replaceAll(": tea", ": ale"));
  await server.services.cascade.sync();
  assert.deepEqual(await episodeTexts(server, "ann"), ["ale"]);
  Deno.removeSync(copy);
  await server.services.cascade.sync();
  assert.deepEqual(await episodeTexts(server, "ann"), ["tea"]);
});

Deno.test("an edit to a source message is what recall gives", async () => {
  await using server = await serverWith(["I keep a tortoise"]);
  editFile(server.pathOf("ann", SOURCES), (text) => text.replace("tortoise", "walrus"));
  await eventually(async () => {
    const { items } = await server.call("recall", { user_id: "ann", query: "walrus", kinds: ["message"] });
    assert.equal(items[0]?.text, "I keep a walrus");
  });
});

Deno.test("profiles, skills and knowledge follow their files, and keep the last sound version", async () => {
  await using server = await serverWith(["tea"]);
  const profile = async () =>
    (await server.call("get", { user_id: "ann", memory_type: "profile" })).profiles[0]?.profile_data.summary;
  Deno.writeTextFileSync(server.pathOf("ann", "user.md"), "---\nuser_id: ann\nsummary: 007\n---\n");
  await eventually(async () => assert.equal(await profile(), "007"));
  Deno.writeTextFileSync(server.pathOf("ann", "user.md"), "Notes of my own\n");
  await eventuallyReasons(server, /user.md: line 1: it does not begin with front matter/);
  assert.equal(await profile(), "007");

  const skills = async () => (await server.call("get", { agent_id: "bot", memory_type: "agent_skill" })).agent_skills;
  assert.deepEqual(await skills(), []);
  const folder = join(server.root, "default_app/default_project/agents/bot/skills/skill_brew");
  Deno.mkdirSync(join(folder, "references"), { recursive: true });
  Deno.writeTextFileSync(join(folder, "SKILL.md"), "--- \ndescription: Tea \n--- \nBoil. \nPour. \n");
  Deno.writeTextFileSync(join(folder, "references/cups.md"), "Warm them.\n");
  await eventually(async () => assert.equal((await skills())[0]?.content, "Boil.\nPour.\n\nWarm them."));

  const { data } = await server.request(
    "POST",
    "/api/v2/knowledge/documents",
    formWith("a.md", "# Tea\n\nUse a kettle.\n", { title: "Tea" }),
  );
  const found = async (query: string) =>
    (await server.request("POST", "/api/v2/knowledge/search", { query, method: "keyword" })).data.hits.length;
  assert.deepEqual([await found("kettle"), await found("samovar")], [1, 0]);
  editFile(join(resolve(server.root, data.md_path), "1_Tea.md"), (text) => text.replaceAll("kettle", "samovar"));
  await eventually(async () => assert.equal(await found("samovar"), 1));
});

Deno.test("once an owner's folder is deleted, their messages can be sent again, but not those that a group still has", async () => {
  await using server = await serverWith(["tea"], NO_WATCHER);
  const group = [said("ann", "ale", T0 + 1), said("bob", "gin", T0 + 2)];
  await server.remember("group", group);
  Deno.removeSync(server.pathOf("ann"), { recursive: true });
  await server.services.cascade.sync();
  assert.equal((await server.remember("s0", [said("ann", "tea")])).status, "extracted");
  assert.equal((await server.remember("group", group)).status, "no_extraction");
  assert.deepEqual(await episodeTexts(server, "ann"), ["tea"]);
});

Deno.test("a scope cannot take the name of the root's own files", async () => {
  await using server = await TestServer.start();
  for (const app_id of [".index", ".GIT", "everos.toml"]) {
    assert.equal((await server.post("add", { app_id, session_id: "s", messages: [said("ann", "tea")] })).status, 422);
  }
});

Deno.test("without .index everything returns, and a resend is a resend from the first request", async () => {
  await using server = await TestServer.start();
  const [question, answer] = [said("zoe", "tea?"), answered("Gladly")];
  for (let user = 0; user < 20; user++) await server.remember(`s${user}`, [said(`u${user}`, "hello", T0 - DAY)]);
  await server.remember("chat", [question, answer]);
  const before = await server.episodes("zoe");

  for (const resend of [question, answer]) {
    await server.restart(() => deleteIndex(server.root));
    assert.deepEqual(await server.remember("chat", [resend]), { status: "no_extraction" });
    assert.deepEqual(await server.episodes("zoe"), before);
  }
  await eventually(async () => {
    const { cascade, index } = await server.health();
    assert.deepEqual([cascade.pending, cascade.index_rows.episode, index.pending_vectors], [0, 21, 0]);
  });
});
