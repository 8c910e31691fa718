// Offers each kind of add at twice the rate that the server can turn into episodes, and checks what becomes of them.
//
//   deno run -A scripts/bench/overload.ts [seconds of each = 10]
//
// A slow chat model sets the sustainable rate, and every add closes a cell. The queue holds only 100,
// so that it fills in seconds.

import { setTimeout as sleep } from "node:timers/promises";
import { EverkeepError } from "../../src/client/mod.ts";
import { temporaryRoot } from "../../tests/support/process.ts";
import { scriptedModel } from "../../tests/support/scripted_model.ts";
import { turns } from "./support/invented.ts";
import { Ledger } from "./support/ledger.ts";
import { until, usageOf } from "./support/measures.ts";
import { chatAt, madeUpEmbedder, serve } from "./support/servers.ts";

const [seconds = 10] = Deno.args.map(Number);
const OWNERS = 50;
const RUNS_AT_ONCE = 20;
const MODEL_MS = 1000;
const SUSTAINABLE_A_SECOND = RUNS_AT_ONCE * 1000 / MODEL_MS;
const MODES = { async: { async_mode: true }, deferred: { defer_extraction: true }, sync: {} };

await using embedder = madeUpEmbedder();
await using model = scriptedModel(() => sleep(MODEL_MS));
const env = {
  ...embedder.env,
  ...chatAt(model.settings),
  EVEROS_OME__MAX_CONCURRENT_RUNS: String(RUNS_AT_ONCE),
  EVEROS_BOUNDARY_DETECTION__HARD_MSG_LIMIT: "2",
  EVEROS_MEMORIZE__ASYNC_QUEUE__MAX_PENDING_TOTAL: "100",
};

async function overload(mode: object): Promise<object> {
  using root = temporaryRoot();
  await using server = await serve(root.path, env);
  const { client } = server;
  const ledger = new Ledger();
  const seen = { offered: 0, "429 with Retry-After": 0, "other failures": 0, "most runs queued": 0 };

  async function add(number: number): Promise<void> {
    const user = `user${number % OWNERS}`;
    const messages = turns(user, 0, 2, 2 * number);
    try {
      await client.add({ session_id: `s${number}`, messages, ...mode });
      ledger.acknowledge(user, messages);
    } catch (error) {
      const isRefusal = error instanceof EverkeepError && error.code === "QUEUE_SATURATED" && error.retryAfterMs;
      seen[isRefusal ? "429 with Retry-After" : "other failures"]++;
    }
  }

  let isOver = false;
  const watching = until(async () => {
    seen["most runs queued"] = Math.max(seen["most runs queued"], (await client.health()).ome.queued);
    return isOver;
  }, 500);
  const sent: Promise<void>[] = [];
  for (const started = performance.now(); seen.offered < 2 * SUSTAINABLE_A_SECOND * seconds; await sleep(5)) {
    while (seen.offered < 2 * SUSTAINABLE_A_SECOND * (performance.now() - started) / 1000) {
      sent.push(add(seen.offered++));
    }
  }
  await Promise.all(sent);
  isOver = true;
  await watching;
  for (let owner = 0; owner < OWNERS; owner++) await ledger.audit(root.path, `user${owner}`, 60_000);
  if (!ledger.isSound) Deno.exitCode = 1;
  return { ...seen, ...ledger.totals, "peak MB": usageOf(server.pid).peakMb };
}

const rows: Record<string, object> = {};
for (const [name, mode] of Object.entries(MODES)) rows[name] = await overload(mode);
console.table(rows);
