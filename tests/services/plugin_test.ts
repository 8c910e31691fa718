// The plugin runs as Claude Code runs it: from a copy of its folder, with the documented input. It needs Node.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { projectOf } from "../../plugin/lib/transcript.mjs";
import { createClient } from "../../src/client/mod.ts";
import { importConversations } from "../../src/interfaces/importers/mod.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { temporaryRoot } from "../support/process.ts";
import { TestServer } from "../support/server.ts";

const FIXTURE = join(import.meta.dirname!, "../fixtures/imports/claude_code.jsonl");
const LINES = Deno.readTextFileSync(FIXTURE).split(/(?<=\n)/);
const ANSWER = "The checkout test needs Redis running.";
const cwd = "/home/ines/shop";
const project_id = projectOf(cwd);

async function installed() {
  const parts = new AsyncDisposableStack();
  const { path } = parts.use(temporaryRoot());
  const server = parts.use(await TestServer.start());
  const state = { isUp: true };
  const front = parts.use(
    serveOnLoopback((request) => state.isUp ? server.handler(request) : new Response(null, { status: 502 })),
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
  return { server, state, env, manifest, hook, write, stored, [Symbol.asyncDispose]: () => parts.disposeAsync() };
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
    const { hookSpecificOutput } = await plugin.hook(event, { session_id: "cc-2", source: "startup", prompt });
    assert.equal(hookSpecificOutput.hookEventName, event);
    assert.match(hookSpecificOutput.additionalContext, /^<recalled_memory>[^]*Redis/);
  }
  assert.equal(await plugin.hook("UserPromptSubmit", { prompt: "checkout test" }), null);
  assert.equal(await plugin.hook("UserPromptSubmit", { prompt, cwd: "/home/bob/shop" }), null);

  const { command, args } = plugin.manifest(".mcp.json").mcpServers.everkeep;
  const client = new Client({ name: "test", version: "1" });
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
