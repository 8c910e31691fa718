// How long other owners' searches take while something large is under way, beside their quiet value.
//
//   deno run -A scripts/bench/neighbours.ts [messages of the large owner = 5000] [job...]
//
// A job lasts until its last vector is made. With EMBEDDER=made-up those cost next to nothing, which leaves only the job's
// busiest moments; then try 100000 messages. The job `pdf` needs chromium to print one.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runCli, temporaryRoot } from "../../tests/support/process.ts";
import { chatLog, handbook, question, writeHistory } from "./support/invented.ts";
import { percentile, rounded, spreadOf, usageOf, waitsDuring } from "./support/measures.ts";
import { printPdf } from "./support/print_pdf.ts";
import { madeUpEmbedder, quiet, serve } from "./support/servers.ts";

const [size = "5000", ...chosen] = Deno.args;
const BYSTANDERS = 8;
const MESSAGES_EACH = 600;
const QUIET_MS = 5000;
const SPINNER = `import { defineStrategy, onManual } from "everkeep/strategy";
export default defineStrategy({
  name: "spin", triggers: [onManual()], timeoutMs: 8000, maxRetries: 0, execute() { while (true); },
});`;

await using embedder = madeUpEmbedder();
const env = Deno.env.get("EMBEDDER") === "made-up" ? embedder.env : {};
using root = temporaryRoot();
using inputs = temporaryRoot();
for (let owner = 0; owner < BYSTANDERS; owner++) writeHistory(root.path, `user${owner}`, MESSAGES_EACH, owner * 1000);
writeHistory(root.path, "large", Number(size));
Deno.writeTextFileSync(join(root.path, "spin.ts"), SPINNER);
Deno.writeTextFileSync(join(root.path, "ome.toml"), '[strategies.spin]\nfile = "spin.ts"\n');
{
  await using first = await serve(root.path, env);
  await quiet(first.client);
  await first.stop();
}
await using server = await serve(root.path, env);
const { client } = server;

function search(at: number): Promise<unknown> {
  return client.search({ user_id: `user${at % BYSTANDERS}`, query: question(at), top_k: 10 });
}

function upload(file: File): () => Promise<unknown> {
  return () => client.uploadDocument({ title: file.name, file });
}

/** Each prepares its input, and returns the work to be timed. */
const JOBS: Record<string, () => Promise<() => Promise<unknown>>> = {
  load: () => Promise.resolve(() => client.search({ user_id: "large", query: question(0) })),
  async import() {
    const path = join(inputs.path, "chats.jsonl");
    await Deno.writeTextFile(path, chatLog("newcomer", Number(size)));
    return () => runCli(["import", path, "--root", root.path]);
  },
  pdf: async () => upload(await printPdf(300)),
  markdown: () => Promise.resolve(upload(new File([handbook(5000)], "handbook.md"))),
  strategy: () => Promise.resolve(() => client.trigger({ name: "spin" })),
  rebuild: () => Promise.resolve(() => client.cascadeRebuild()),
};

await quiet(client);
await waitsDuring(sleep(QUIET_MS), search);
const atRest = await waitsDuring(sleep(QUIET_MS), search);
const rows: Record<string, object> = { quiet: spreadOf(atRest) };
for (const name of chosen.length > 0 ? chosen : Object.keys(JOBS)) {
  const job = await JOBS[name]();
  const started = performance.now();
  const waits = await waitsDuring(job().then(() => quiet(client)), search);
  rows[name] = {
    ...spreadOf(waits),
    "times the quiet p99": rounded(percentile(waits, 0.99) / percentile(atRest, 0.99)),
    seconds: rounded((performance.now() - started) / 1000),
    "peak MB": usageOf(server.pid).peakMb,
  };
}
console.table(rows);
