import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { createClient } from "everkeep/client";
import { chatProvider } from "../support/chat_provider.ts";
import { spawnServer, temporaryRoot } from "../support/process.ts";

const CHECKOUT = join(import.meta.dirname!, "..", "..");
const PYTHON = [Deno.env.get("PYTHON")!, "-B"];
const DENO = [Deno.execPath(), "run", "-A"];

Deno.test("programs that an app developer would write", async (t) => {
  using root = temporaryRoot();
  await using provider = chatProvider();
  await using server = await spawnServer(root.path, { EVEROS_PROXY__BASE_URL: `${provider.url}/v1` });
  const client = createClient({ baseUrl: server.url });

  async function run([command, ...args]: string[], path: string, input = "") {
    const env = {
      ...Deno.env.toObject(),
      ...{
        EVEROS_BASE_URL: server.url,
        EVEROS_USER_ID: "ines",
        OPENAI_BASE_URL: `${provider.url}/v1`,
        OPENAI_API_KEY: "unused",
      },
    };
    const child = spawn(command, [...args, join(CHECKOUT, path)], { env, stdio: ["pipe", "pipe", "inherit"] });
    child.stdin.end(input);
    const [output, code] = await Promise.all([
      text(child.stdout),
      new Promise((resolve) => child.on("close", resolve)),
    ]);
    assert.equal(code, 0);
    return output;
  }

  async function said(user_id: string) {
    await client.flush({ user_id });
    const { episodes } = await client.get({ user_id, memory_type: "episode", sort_order: "asc" });
    return episodes.flatMap(({ episode }) => episode.split("\n")).map((line) => line.replace(/^.*?\] \w+: /, ""));
  }

  for (const [runtime, name] of [[PYTHON, "proxy.py"], [DENO, "chat.mjs"], [DENO, "ai_sdk.mjs"]] as const) {
    await t.step(`examples/${name} remembers from one run to the next`, async () => {
      const lines = ["I am allergic to sesame.", `I run ${name}.`, "May I eat sesame?"];
      assert.equal(await run(runtime, `examples/${name}`, `${lines[0]}\n${lines[1]}\n`), "Noted.\nNoted.\n");
      await run(runtime, `examples/${name}`, `${lines[2]}\n`);
      assert.match(provider.asked.at(-1)!.text, /<recalled_memory>.*allergic to sesame/);
      assert.deepEqual(await said("ines"), lines.flatMap((line) => [line, "Noted."]));
      await client.deleteMemory({ user_id: "ines" });
    });
  }

  await t.step("Python's openai", async () => {
    provider.answers.push(
      () => Response.json({ error: { message: "Slow down" } }, { status: 429 }),
      "Nice.",
      "Good.",
      "Three.",
    );
    assert.equal(await run(PYTHON, "tests/services/proxy_client.py"), "Slow down\nNice.\nGood.\nThree.\n");
    assert.match(provider.asked.at(-1)!.body.input, /<recalled_memory>[^]*three hives/);
    assert.deepEqual(await said("pia"), [
      "I keep bees.",
      "Nice.",
      "I have three hives.",
      "Good.",
      "How many hives do I have?",
      "Three.",
    ]);
  });
});
