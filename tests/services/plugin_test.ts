// The plugin runs as Claude Code runs it: from a copy of its folder, with the documented input. It needs Node.

import assert from "node:assert/strict";
import { cpSync, globSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { projectNamedFor, projectOf } from "../../plugin/lib/project.mjs";
import { TranscriptReader } from "../../plugin/lib/transcript.mjs";
import { createClient } from "../../src/client/mod.ts";
import { importConversations } from "../../src/interfaces/importers/mod.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { temporaryRoot } from "../support/process.ts";
import { eventually, said, TestServer } from "../support/server.ts";
import { repositoriesIn } from "./support/git.ts";

const FIXTURE = join(import.meta.dirname!, "../fixtures/imports/claude_code.jsonl");
const LINES = Deno.readTextFileSync(FIXTURE).split(/(?<=\n)/);
const ANSWER = "The checkout test needs Redis running.";
const cwd = "/home/ines/shop";
const project_id = projectOf(cwd);

async function installed() {
  const parts = new AsyncDisposableStack();
  const { path } = parts.use(temporaryRoot());
  const server = parts.use(await TestServer.start());
  const state = { isUp: true, held: Promise.resolve() };
  const front = parts.use(
    serveOnLoopback(async (request) => {
      await state.held;
      return state.isUp ? await server.handler(request) : new Response(null, { status: 502 });
    }),
  );
  const root = join(path, "the plugin");
  cpSync(join(import.meta.dirname!, "../../plugin"), root, { recursive: true });
  const env = {
    PATH: Deno.env.get("PATH")!,
    CLAUDE_PLUGIN_ROOT: root,
    CLAUDE_PLUGIN_DATA: join(path, "data"),
    EVEROS_BASE_URL: front.url,
    EVEROS_USER_ID: "ines",
  };
  const transcript_path = join(path, "transcript.jsonl");
  const manifest = (name: string) => JSON.parse(Deno.readTextFileSync(join(root, name)));

  async function hook(event: string, input: object | string = {}) {
    const { command } = manifest("hooks/hooks.json").hooks[event][0].hooks[0];
    const child = new Deno.Command("sh", {
      args: ["-c", command],
      env,
      clearEnv: true,
      stdin: "piped",
      stdout: "piped",
      stderr: "null",
    }).spawn();
    const sent = typeof input === "string"
      ? input
      : JSON.stringify({ session_id: "cc-1", transcript_path, cwd, hook_event_name: event, ...input });
    await new Blob([sent]).stream().pipeTo(child.stdin);
    const { code, stdout } = await child.output();
    assert.equal(code, 0);
    return stdout.length > 0 ? JSON.parse(new TextDecoder().decode(stdout)) : null;
  }
  const write = (lines: string[]) => Deno.writeTextFileSync(transcript_path, lines.join(""), { append: true });
  const stored = async () => (await server.episodes("ines", { project_id })).map(({ episode }) => episode).join("\n");
  return { path, server, state, env, manifest, hook, write, stored, [Symbol.asyncDispose]: () => parts.disposeAsync() };
}

Deno.test("a turn is stored once, with its tool calls, though the transcript lags and is later imported", async () => {
  await using plugin = await installed();
  plugin.write([...LINES.slice(0, -1), LINES.at(-1)!.slice(0, 40)]);
  assert.equal(await plugin.hook("Stop", { last_assistant_message: ANSWER }), null);
  plugin.write([LINES.at(-1)!.slice(40)]);
  await plugin.hook("PreCompact", { trigger: "auto" });
  await plugin.hook("SessionEnd", { reason: "clear" });
  const options = {
    scope: { app_id: "default", project_id: "x" },
    userId: "ines",
    assistantId: "assistant-ines",
    byFolder: true,
  };
  await importConversations(createClient({ fetch: plugin.server.handler }), [FIXTURE], options);
  await plugin.server.settled();

  assert.equal((await plugin.stored()).split(ANSWER).length, 2);
  assert.notDeepEqual(plugin.server.filesHolding("npm test"), []);
  assert.deepEqual(plugin.server.filesHolding("walrus"), []);
});

Deno.test("a later session of the same project, and of no other, recalls and searches it", async () => {
  await using plugin = await installed();
  assert.equal(await plugin.hook("SessionStart", { source: "startup" }), null);
  plugin.write(LINES);
  await plugin.hook("Stop", { last_assistant_message: ANSWER });
  await plugin.server.call("flush", { session_id: "cc-1", project_id });

  const prompt = "What did the checkout test need?";
  for (const event of ["SessionStart", "UserPromptSubmit"]) {
    const { hookSpecificOutput } = await plugin.hook(event, { session_id: `cc-${event}`, source: "startup", prompt });
    assert.equal(hookSpecificOutput.hookEventName, event);
    assert.match(hookSpecificOutput.additionalContext, /^<recalled_memory>[^]*Redis/);
  }
  assert.equal(await plugin.hook("UserPromptSubmit", { prompt: "checkout test" }), null);
  assert.equal(await plugin.hook("UserPromptSubmit", { prompt, cwd: "/home/bob/shop" }), null);

  const { command, args } = plugin.manifest(".mcp.json").mcpServers.everkeep;
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode: { pin: "2026-07-28" } } });
  const env = { ...plugin.env, CLAUDE_PROJECT_DIR: cwd };
  await client.connect(
    new StdioClientTransport({
      command,
      args: [args[0].replace("${CLAUDE_PLUGIN_ROOT}", env.CLAUDE_PLUGIN_ROOT)],
      env,
    }),
  );
  const search = () => client.callTool({ name: "evermem_search", arguments: { query: "Redis" } });
  assert.match((await search()).content[0].text, /\n1 \| \d\.\d\d \| 2026-03-01 \| .*Redis/);
  plugin.state.isUp = false;
  assert.equal((await search()).isError, true);
  await client.close();
});

Deno.test("turns wait for a server that is away, and no failure reaches Claude Code", async () => {
  await using plugin = await installed();
  plugin.state.isUp = false;
  assert.match((await plugin.hook("SessionStart", { source: "startup" })).systemMessage, /does not answer/);
  assert.equal(await plugin.hook("Stop", "not JSON"), null);
  assert.equal(await plugin.hook("Stop", { transcript_path: "/" }), null);
  plugin.write(LINES);
  await plugin.hook("Stop", { last_assistant_message: ANSWER });
  await plugin.hook("SessionEnd", { reason: "other" });
  assert.equal(await plugin.stored(), "");

  plugin.state.isUp = true;
  await plugin.hook("Stop", { session_id: "cc-2", transcript_path: "absent" });
  await plugin.server.settled();
  assert.match(await plugin.stored(), /checkout test fail[^]*needs Redis/);
});

Deno.test("turns wait with their credentials masked, and each is stored once", async () => {
  await using plugin = await installed();
  const key = `ghp_${"aB3dE5fG7hI9".repeat(3)}`;
  const line = (type: string, uuid: string, content: unknown) =>
    `${JSON.stringify({ type, uuid, sessionId: "cc-1", message: { content } })}\n`;
  plugin.write([line("user", "u1", "Which token do we use?")]);
  await plugin.hook("Stop", { last_assistant_message: `It is ${key}` });
  plugin.state.isUp = false;
  plugin.write([
    line("assistant", "a1", `It is ${key}`),
    line("user", "u2", `Push with ${key} to sk-1042-fix-login`),
    line("assistant", "a2", [{ type: "tool_use", id: "t", name: "Bash", input: { command: "DB_PASS=otter9 make" } }]),
    line("user", "u3", [{ type: "tool_result", tool_use_id: "t", content: `origin ${key}` }]),
  ]);
  await plugin.hook("SessionEnd", { reason: "other" });
  const waiting = globSync(join(plugin.env.CLAUDE_PLUGIN_DATA, "**/*.json")).map((path) => Deno.readTextFileSync(path));
  assert.match(waiting.join(), /Push with \[redacted\] to sk-1042-fix-login/);
  assert.doesNotMatch(waiting.join(), /aB3dE5|otter9/);

  plugin.state.isUp = true;
  await plugin.hook("Stop");
  await plugin.server.settled();
  assert.deepEqual((await plugin.stored()).match(/It is|Push with/g), ["It is", "Push with"]);
});

Deno.test("a session's end does not wait for a slow server, and its turns still arrive", async () => {
  await using plugin = await installed();
  const { promise, resolve } = Promise.withResolvers<void>();
  plugin.state.held = promise;
  plugin.write(LINES);
  await plugin.hook("SessionEnd", { reason: "other" });
  resolve();
  await eventually(async () => assert.match(await plugin.stored(), /needs Redis/));
});

Deno.test("memory that a subfolder has under its own id is recalled there, and from then on in the whole repository", async () => {
  await using plugin = await installed();
  const { main, subfolder, worktree, namesake } = repositoriesIn(plugin.path);
  assert.deepEqual([main, subfolder, worktree].map(projectOf), Array(3).fill(projectNamedFor(main)));
  await plugin.server.remember("old", [said("ines", "The staging database is on port 5544.")], {
    project_id: projectNamedFor(subfolder),
  });
  const recalledIn = async (cwd: string) =>
    JSON.stringify(
      await plugin.hook("UserPromptSubmit", { session_id: cwd, cwd, prompt: "Which port is staging on?" }),
    );
  assert.match(await recalledIn(subfolder), /5544/);
  assert.match(await recalledIn(worktree), /5544/);
  assert.equal(await recalledIn(namesake), "null");
});

Deno.test("only what the person typed is theirs", () => {
  const user = (content: unknown, more = {}) => ({ type: "user", uuid: "u", message: { content }, ...more });
  const queued = (more: object) => ({
    type: "attachment",
    attachment: { type: "queued_command", prompt: "Hi", ...more },
  });
  const notification = "<task-notification>\n<summary>Done</summary>\n</task-notification>";
  const cases = [
    [queued({}), "Hi"],
    [queued({ commandMode: "prompt", origin: { kind: "human" } }), "Hi"],
    [queued({ prompt: [{ type: "image" }, { type: "text", text: "This one" }] }), "This one"],
    [queued({ commandMode: "task-notification" })],
    [queued({ commandMode: "prompt", origin: { kind: "peer" } })],
    [queued({ prompt: notification })],
    [queued({ type: "file" })],
    [user(`${notification}\nRead the output file.`)],
    [user("Check the build.", { origin: { kind: "peer" } })],
    [user(`What is ${notification}?`), `What is ${notification}?`],
    [user(`${notification} Why?`, { origin: { kind: "human" } }), `${notification} Why?`],
    [user('<teammate-message teammate_id="a">Done</teammate-message>')],
    [user([{ type: "text", text: "[Request interrupted by user for tool use]" }])],
    [user("<bash-input>make test</bash-input>"), "!make test"],
    [user("<bash-stdout>ok</bash-stdout><bash-stderr></bash-stderr>")],
    [user("<ide_opened_file>The user opened a.ts</ide_opened_file>\nExplain this."), "Explain this."],
    [user("<command-message>review</command-message>\n<command-name>/review</command-name>"), "/review"],
    [user(
      "<command-name>/clear</command-name>\n  <command-message>clear</command-message>\n  <command-args></command-args>",
    )],
  ];
  for (const [line, ...typed] of cases) {
    assert.deepEqual(new TranscriptReader().read(line, 0).map(({ content }) => content), typed, JSON.stringify(line));
  }
});
