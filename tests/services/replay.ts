// Usage: replay.ts PYTHON FOLDER, where FOLDER holds contract/ and peer/.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "../support/loopback.ts";
import { spawnServer, temporaryRoot } from "../support/process.ts";
import { eventually } from "../support/server.ts";

const [python, folder] = Deno.args;

/** What EverOS refuses and Everkeep takes on purpose. */
const DEPARTURES = ["add: role system"];

async function replay() {
  using root = temporaryRoot();
  cpSync(join(folder, "contract", "sample-root"), root.path, { recursive: true });
  const port = freePort();
  const modelUrl = `http://127.0.0.1:${port}`;
  await using _model = new Deno.Command(python, {
    args: ["-B", join(folder, "peer", "mock_model.py"), "--port", `${port}`],
  }).spawn();
  await eventually(async () => assert.ok(await (await fetch(`${modelUrl}/stats`)).json()));
  await using server = await spawnServer(root.path, {
    EVEROS_LLM__BASE_URL: `${modelUrl}/v1`,
    EVEROS_LLM__API_KEY: "mock",
  });
  using scratch = temporaryRoot();
  const exchanges = join(scratch.path, "exchanges.jsonl");
  const recorded = Deno.readTextFileSync(join(folder, "contract", "exchanges.jsonl")).split("\n").filter(Boolean);
  Deno.writeTextFileSync(exchanges, recorded.filter((line) => !DEPARTURES.includes(JSON.parse(line).name)).join("\n"));
  const args = [join(folder, "contract", "replay.py"), server.url, exchanges];
  return (await new Deno.Command(python, { args }).spawn().status).code;
}

Deno.exit(await replay());
