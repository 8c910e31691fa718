// Imports an invented ChatGPT export into a running server, and reports the rate and both processes' peak memory.
// Linux only: deno run -A scripts/bench/import.ts [messages=50000]

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { spawnServer, temporaryRoot } from "../../tests/support/process.ts";
import { sentence } from "./support/invented.ts";
import { type Usage, usageOf } from "./support/measures.ts";

const MESSAGES = Number(Deno.args[0] ?? 50_000);
const PER_CONVERSATION = 20;

function conversation(number: number): object {
  const nodes = Array.from({ length: PER_CONVERSATION }, (_, at) => {
    const text = Array.from(
      { length: at % 2 ? 4 : 1 },
      (_, part) => sentence((number * PER_CONVERSATION + at) * 4 + part),
    );
    const message = {
      author: { role: at % 2 ? "assistant" : "user" },
      create_time: 1.6e9 + number * 20_000 + at * 30,
      content: { content_type: "text", parts: [text.join(" ")] },
    };
    return [`n${at}`, { parent: `n${at - 1}`, message }];
  });
  return { id: `c${number}`, current_node: `n${PER_CONVERSATION - 1}`, mapping: Object.fromEntries(nodes) };
}

function described({ peakMb, cpuMs }: Usage): string {
  return `${peakMb} MB at most, ${cpuMs / 1000} s of CPU`;
}

using folder = temporaryRoot();
const [root, file] = ["root", "conversations.json"].map((name) => join(folder.path, name));
for (let number = 0; number < MESSAGES / PER_CONVERSATION; number++) {
  Deno.writeTextFileSync(file, (number === 0 ? "[" : ",") + JSON.stringify(conversation(number)), { append: true });
}
Deno.writeTextFileSync(file, "]", { append: true });

await using server = await spawnServer(root);
for (const pass of ["first import", "again"]) {
  const start = performance.now();
  const args = ["run", "-A", join(import.meta.dirname!, "../../main.ts"), "import", file, "--root", root];
  const child = new Deno.Command(Deno.execPath(), { args }).spawn();
  let importer = "";
  while (!await Promise.race([child.status, sleep(50)])) {
    try {
      const usage = usageOf(child.pid);
      if (usage.peakMb) importer = described(usage);
    } catch { /* It has just ended. */ }
  }
  const rate = Math.round(MESSAGES / ((performance.now() - start) / 1000));
  console.log(`${pass}: ${rate} messages/s; importer ${importer}; server so far ${described(usageOf(server.pid))}`);
}
