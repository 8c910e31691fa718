import assert from "node:assert/strict";
import { join } from "node:path";
import { parse } from "smol-toml";
import { readPackaged } from "../../src/support/packages.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import { runCli, spawnServer, temporaryRoot } from "../support/process.ts";
import { said, sharedEmbedder } from "../support/server.ts";

Deno.test("the packaged everos.toml shows the real defaults", () => {
  const uncommented = readPackaged("everos.toml").replace(/^# (?=\w+ = )/gm, "");
  assert.deepEqual(JSON.parse(JSON.stringify(parse(uncommented))), settingsSchema.parse({}));
});

Deno.test("init writes both files once, and config show layers, masks and reports typos", async () => {
  using root = temporaryRoot();
  assert.equal((await runCli(["init", "--root", root.path])).code, 0);
  assert.equal((await runCli(["init", "--root", root.path])).code, 1);
  Deno.writeTextFileSync(
    join(root.path, "everos.toml"),
    '\ufeff[api]\r\nport = 1\r\nprot = 2\r\n[llm]\r\napi_key = "otter"\r\n[sqlite]\r\nx = 1',
  );
  const { stdout, stderr } = await runCli(["config", "show", "--json"], {
    EVEROS_ROOT: root.path,
    EVEROS_API__PORT: "3",
    EVEROS_MILVUS__TOKEN: "otter",
    EVEROS_OBSERVABILITY__HEADERS: '{"Authorization": "otter"}',
    EVEROS_DATABASE__URL: "postgres://ann:otter@127.0.0.1:1/memory",
  });
  assert.deepEqual([JSON.parse(stdout).api.port, stdout.includes("otter")], [3, false]);
  assert.deepEqual(stderr.match(/setting \S+/g), ["setting api.prot"]);
  const wrong = await runCli(["config", "show", "--root", root.path], { EVEROS_MEMORY__TIMEZONE: "Mars" });
  assert.match(wrong.stderr, /memory\.timezone/);
});

Deno.test("the server has its root to itself, keeps what it acknowledged when killed, and stops cleanly", async () => {
  await sharedEmbedder();
  using root = temporaryRoot();
  const post = async (url: string, verb: string, body: object) =>
    (await (await fetch(`${url}/api/v2/memory/${verb}`, { method: "POST", body: JSON.stringify(body) })).json()).data;
  {
    await using first = await spawnServer(root.path);
    assert.match(
      (await runCli(["server", "start", "--root", root.path, "--port", "0"])).stderr,
      /Another Everkeep server/,
    );
    await post(first.url, "add", { session_id: "s", messages: [said("ines", "I am allergic to sesame.")] });
    await first.stop("SIGKILL");
  }
  await using second = await spawnServer(root.path);
  assert.equal((await post(second.url, "search", { user_id: "ines", query: "food allergy" })).episodes.length, 1);
  assert.equal((await second.stop()).code, 0);
});

Deno.test("an address other than loopback is refused without a key", async () => {
  using root = temporaryRoot();
  const { code, stderr } = await runCli(["server", "start", "--root", root.path, "--host", "0.0.0.0", "--port", "0"]);
  assert.deepEqual([code, /needs a key/.test(stderr)], [1, true]);
});

Deno.test("a command is loaded wherever its name stands", async () => {
  using root = temporaryRoot();
  assert.match((await runCli(["help", "recall"])).stdout, /--max-tokens/);
  assert.match((await runCli(["--", "keys", "list"], { EVEROS_ROOT: root.path })).stdout, /There are no keys/);
});
