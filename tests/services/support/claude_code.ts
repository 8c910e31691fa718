// The real Claude Code, in a home of its own, talking to a scripted model on loopback.
// deno-lint-ignore-file no-explicit-any

import assert from "node:assert/strict";
import { join } from "node:path";
import { serveOnLoopback } from "../../support/loopback.ts";
import { temporaryRoot } from "../../support/process.ts";
import { eventually } from "../../support/server.ts";

const CHECKOUT = join(import.meta.dirname!, "../../..");

type Answer = string | { tool: string; input: object };

/** Anthropic's Messages API. It gives the scripted answers in turn, and "Noted." when there are none. */
function scriptedModel() {
  const script: (Answer | (() => Promise<Answer>))[] = [];
  const requests: any[] = [];
  const strays: string[] = [];
  const server = serveOnLoopback(async (request) => {
    const { hostname, pathname } = new URL(request.url);
    if (request.method === "CONNECT" || hostname !== "127.0.0.1") strays.push(request.url);
    if (pathname !== "/v1/messages") return new Response(null, { status: 404 });
    const body = await request.json();
    requests.push(body);
    const next = script.shift() ?? "Noted.";
    return streamed(body.model, typeof next === "function" ? await next() : next);
  });
  return { ...server, script, requests, strays };
}

function streamed(model: string, answer: Answer) {
  const id = crypto.randomUUID();
  const [content_block, delta, stop_reason] = typeof answer === "string"
    ? [{ type: "text", text: "" }, { type: "text_delta", text: answer }, "end_turn"]
    : [
      { type: "tool_use", id: `toolu_${id}`, name: answer.tool, input: {} },
      { type: "input_json_delta", partial_json: JSON.stringify(answer.input) },
      "tool_use",
    ];
  const usage = { input_tokens: 10, output_tokens: 5 };
  const events = [
    {
      type: "message_start",
      message: { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage },
    },
    { type: "content_block_start", index: 0, content_block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason }, usage },
    { type: "message_stop" },
  ];
  const body = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

/** Keeps Claude Code in `home`, and all its traffic at `url`. */
export function confinedTo(home: string, url: string) {
  return {
    CLAUDE_CONFIG_DIR: join(home, ".claude"),
    ANTHROPIC_API_KEY: "made-up-key",
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_ERROR_REPORTING: "1",
    DISABLE_AUTOUPDATER: "1",
    // Whatever it still tries to reach ends here.
    HTTPS_PROXY: url,
    NO_PROXY: "127.0.0.1",
  };
}

/** Installs the plugin as the manual says. Nothing of the caller's environment reaches Claude Code but the path. */
export async function claudeCodeWithPlugin(pluginEnv: Record<string, string>) {
  const parts = new AsyncDisposableStack();
  const home = parts.use(temporaryRoot()).path;
  const model = parts.use(scriptedModel());
  const env = { ...pluginEnv, PATH: Deno.env.get("PATH")!, HOME: home, TMPDIR: home, ...confinedTo(home, model.url) };
  const command = (args: string[], options: Deno.CommandOptions) =>
    new Deno.Command(Deno.env.get("CLAUDE_CODE_BIN")!, { args, env, clearEnv: true, stderr: "inherit", ...options });
  for (const args of [["marketplace", "add", CHECKOUT], ["install", "everkeep@everkeep"]]) {
    assert.ok((await command(["plugin", ...args], { cwd: home }).output()).success);
  }

  function start(cwd: string, ...args: string[]) {
    const flags = ["--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json"];
    const allowed = "--allowedTools=Bash,mcp__plugin_everkeep_everkeep__evermem_search";
    const child = command([...flags, allowed, ...args], { cwd, stdin: "piped", stdout: "piped" }).spawn();
    const input = child.stdin.getWriter();
    let output = "";
    const read = child.stdout.pipeThrough(new TextDecoderStream())
      .pipeTo(new WritableStream({ write: (text) => void (output += text) }));
    const events = () => output.split("\n").slice(0, -1).map((line) => JSON.parse(line));
    const turns = () => events().filter(({ type }) => type === "result").length;
    const type = (content: string) =>
      input.write(
        new TextEncoder().encode(`${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`),
      );
    return {
      events,
      turns,
      type,
      /** Types a prompt and waits for the turn's end. Returns the conversation as the model last saw it. */
      async ask(prompt: string) {
        const before = turns();
        await type(prompt);
        await eventually(() => assert.ok(turns() > before), 120_000);
        return JSON.stringify(model.requests.at(-1)?.messages);
      },
      async [Symbol.asyncDispose]() {
        await input.close();
        await Promise.all([child.status, read]);
      },
    };
  }

  return { home, model, start, [Symbol.asyncDispose]: () => parts.disposeAsync() };
}
