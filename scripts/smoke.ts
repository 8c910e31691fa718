// Tries an installed or compiled Everkeep from an empty folder: deno run -A scripts/smoke.ts <command> [args...]
// Each step needs something that packaging can leave out.

import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "../src/client/mod.ts";
import { VERSION } from "../src/support/version.ts";

const cwd = Deno.makeTempDirSync({ prefix: "everkeep-smoke-" });
const [program, ...firstArgs] = Deno.args;

function command(...args: string[]): Deno.Command {
  const env = { EVEROS_ROOT: join(cwd, "root"), EVEROS_LOG_LEVEL: "warning" };
  return new Deno.Command(program, { args: [...firstArgs, ...args], cwd, env, stdout: "piped", stderr: "inherit" });
}

async function run(...args: string[]): Promise<string> {
  const { code, stdout } = await command(...args).output();
  assert.equal(code, 0, `everkeep ${args.join(" ")} failed`);
  return new TextDecoder().decode(stdout);
}

async function withServer(use: (baseUrl: string) => Promise<void>): Promise<void> {
  await using server = command("server", "start", "--port", "0").spawn();
  for (let tries = 0; tries < 300; tries++, await sleep(100)) {
    const holder = await Deno.readTextFile(join(cwd, "root/.index/everkeep/holder.json")).catch(() => null);
    if (holder) return await use(JSON.parse(holder).url);
  }
  assert.fail(`The server, process ${server.pid}, did not start`);
}

assert.equal((await run("--version")).trim(), VERSION);

console.log("The packaged settings");
await run("init");

console.log("The embedder's native addon, and erasure's worker");
assert.match(await run("demo"), /by meaning[^]*→ .*Biscuit[^]*Now it is in 0 files/);

console.log("The importers, and the embedder's worker");
const line = (number: number): string => JSON.stringify({ role: "user", content: `Day ${number}: I walked my puppy.` });
Deno.writeTextFileSync(join(cwd, "chat.jsonl"), Array.from({ length: 100 }, (_, number) => line(number)).join("\n"));
await run("import", "chat.jsonl");
assert.match(await run("search", "dog", "--method", "vector", "--top-k", "1"), /puppy/);

const STRATEGY = `
  import { defineStrategy, onManual } from "everkeep/strategy";
  export default defineStrategy({ name: "mine", triggers: [onManual()], execute: (run) => run.step("one", () => {}) });`;
Deno.writeTextFileSync(join(cwd, "root/mine.ts"), STRATEGY);
Deno.writeTextFileSync(join(cwd, "root/ome.toml"), '[strategies.mine]\nfile = "mine.ts"');

await withServer(async (baseUrl) => {
  const client = createClient({ baseUrl });

  console.log("The console");
  assert.match(await (await client.request("/console")).text(), /<!doctype html>/i);

  console.log("MCP");
  const tools = await client.request("/mcp", {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
  });
  assert.match(await tools.text(), /search_memory/);

  console.log("The parsers' child process");
  const content = [{ type: "html", ext: "html", base64: btoa("<p>Medlars ripen in <b>November</b>.</p>") }];
  await client.add({
    session_id: "s",
    messages: [{ role: "user", sender_id: "ines", timestamp: Date.now(), content }],
  });
  assert.match((await client.recall({ user_id: "ines", query: "medlars" })).context, /ripen in .*November/);

  console.log("The built-in strategies' worker, and a user's strategy's process");
  assert.equal((await client.flush({ session_id: "s" })).status, "extracted");
  assert.deepEqual((await client.trigger({ name: "mine" })).runs.map(({ error }) => error), [null]);
});

Deno.removeSync(cwd, { recursive: true });
console.log("All of it works");
