// The plugin inside the real Claude Code. .ci/suites/plugin.sh installs that.

import assert from "node:assert/strict";
import { join } from "node:path";
import { projectOf } from "../../plugin/lib/project.mjs";
import { createClient } from "../../src/client/mod.ts";
import { importConversations } from "../../src/interfaces/importers/mod.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { eventually, said, T0, TestServer } from "../support/server.ts";
import { claudeCodeWithPlugin } from "./support/claude_code.ts";
import { repositoriesIn } from "./support/git.ts";

const PATIENCE_MS = 120_000;

async function installed() {
  const parts = new AsyncDisposableStack();
  const server = parts.use(await TestServer.start());
  const queries: string[] = [];
  const front = parts.use(serveOnLoopback(async (request) => {
    if (request.url.endsWith("/recall")) queries.push((await request.clone().json()).query);
    return await server.handler(request);
  }));
  const claude = parts.use(await claudeCodeWithPlugin({ EVEROS_BASE_URL: front.url, EVEROS_USER_ID: "ines" }));
  parts.defer(() => assert.deepEqual(claude.model.strays, []));
  const folders = repositoriesIn(claude.home);
  const project_id = projectOf(folders.main);
  /** What is stored as the user's own words, in closed episodes. */
  const prompts = async () =>
    (await server.episodes("ines", { project_id }))
      .flatMap(({ episode }) => [...episode.matchAll(/^\[.*?\] ines: (.*)/gm)].map(([, text]) => text));
  return { server, claude, folders, project_id, queries, prompts, [Symbol.asyncDispose]: () => parts.disposeAsync() };
}

const times = (text: string, word: string) => text.split(word).length - 1;

Deno.test("each typed prompt is stored once, and nothing else is the user's, after a fork and an import too", async () => {
  await using plugin = await installed();
  const { claude, folders, prompts } = plugin;
  Deno.mkdirSync(join(folders.main, ".claude/commands"), { recursive: true });
  Deno.writeTextFileSync(join(folders.main, ".claude/commands/fix.md"), "Fix this, as a walrus would: $ARGUMENTS");
  const typed = ["Please run the tests.", "Also, we never deploy on Fridays.", "/fix the login page"];
  const gate = join(claude.home, "gate");
  let sessionId = "";
  {
    await using session = claude.start(folders.main);
    claude.model.script.push(
      async () => {
        await session.type(typed[1]);
        const command = `until [ -e ${gate} ]; do sleep 0.1; done`;
        return { tool: "Bash", input: { command, run_in_background: true } };
      },
      { tool: "Bash", input: { command: "echo still working" } },
    );
    await session.ask(typed[0]);
    Deno.writeTextFileSync(gate, "");
    await eventually(() => assert.equal(session.turns(), 2), PATIENCE_MS);
    assert.match(JSON.stringify(claude.model.requests.at(-1).messages), /<task-notification>/);
    await session.ask(typed[2]);
    sessionId = session.events()[0].session_id;
  }
  await eventually(async () => assert.deepEqual((await prompts()).sort(), typed.toSorted()));
  assert.deepEqual(new Set(plugin.queries), new Set(typed));
  assert.deepEqual(plugin.server.filesHolding("walrus"), []);

  const scope = { app_id: "default", project_id: "default" };
  /** Checks that an import adds nothing, and gives its reasons for skipping. */
  const importAgain = async () => {
    const before = await plugin.server.episodes("ines", { project_id: plugin.project_id });
    const { skipped } = await importConversations(createClient({ fetch: plugin.server.handler }), [
      join(claude.home, ".claude/projects"),
    ], { scope, userId: "ines", assistantId: "assistant-ines", byFolder: true });
    await plugin.server.settled();
    assert.deepEqual(await plugin.server.episodes("ines", { project_id: plugin.project_id }), before);
    return skipped;
  };
  assert.equal((await importAgain()).length, 1, "only Claude Code's own notes are skipped");

  typed.push("Try it another way.");
  {
    await using fork = claude.start(folders.main, "--resume", sessionId, "--fork-session");
    await fork.ask(typed[3]);
  }
  await eventually(async () => assert.deepEqual((await prompts()).sort(), typed.toSorted()));
  assert.match((await importAgain())[1].reason, /fork/);
});

Deno.test("a repository's worktrees and subfolders share one memory, and its namesake has none of it", async () => {
  await using plugin = await installed();
  const { claude, folders } = plugin;
  const question = "Which port is the staging database on?";
  const inFolder = async (folder: string, prompt: string) => {
    await using session = claude.start(folder);
    return await session.ask(prompt);
  };
  await inFolder(folders.worktree, "The test suite needs the staging database on port 5544.");
  await eventually(async () => assert.equal((await plugin.prompts()).length, 1));
  assert.match(await inFolder(folders.subfolder, question), /5544/);
  assert.doesNotMatch(await inFolder(folders.namesake, question), /5544/);

  claude.model.script.push({ tool: "mcp__plugin_everkeep_everkeep__evermem_search", input: { query: "staging port" } });
  assert.match(await inFolder(folders.main, "Look."), /Rank \| Score[^]*5544/);
});

Deno.test("a conversation is given a memory once, and again after it is compacted", async () => {
  await using plugin = await installed();
  const { server, claude, folders, project_id } = plugin;
  // The first is too old to come at a session's start.
  const known = ["The staging database is on port 5544.", "A.", "B.", "C.", "D.", "The release manager is Okonkwo."];
  for (const [at, text] of known.entries()) {
    await server.remember(`s${at}`, [said("ines", text, T0 + at * 1000)], { project_id });
  }
  await server.search("ines", "staging database", { project_id });
  const question = "Which port is the staging database on, and who is the release manager?";
  const counts = (seen: string) => [times(seen, "5544"), times(seen, "Okonkwo")];
  let sessionId = "";
  {
    await using session = claude.start(folders.main);
    assert.deepEqual(counts(await session.ask("Hello.")), [0, 1]);
    assert.deepEqual(counts(await session.ask(question)), [1, 1]);
    const seen = await session.ask(question);
    assert.deepEqual([...counts(seen), times(seen, question)], [1, 1, 2]);
    sessionId = session.events()[0].session_id;
  }
  await using resumed = claude.start(folders.main, "--resume", sessionId);
  assert.deepEqual(counts(await resumed.ask(question)), [1, 1]);
  await resumed.ask("/compact");
  assert.deepEqual(counts(await resumed.ask(question)), [1, 1]);
});
