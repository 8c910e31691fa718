// How much later the first byte of a streamed answer comes through the proxy than straight from the provider, for a
// user with 6,000 stored messages. Each chat grows turn by turn, and every turn is stored, as in an app. The server's
// CPU time until it calls the provider is given too, since that also holds on a busy machine.

import { readdirSync } from "node:fs";
import { chatProvider, eventStream } from "../../tests/support/chat_provider.ts";
import { temporaryRoot } from "../../tests/support/process.ts";
import { question, turns, writeHistory } from "./support/invented.ts";
import { percentile, rounded } from "./support/measures.ts";
import { quiet, serve } from "./support/servers.ts";

const STORED = Number(Deno.args[0] ?? 6000);
const TURNS = 40;
const ANSWER = [{ delta: { content: "Noted." } }, { delta: {}, finish_reason: "stop" }]
  .map((choice) => `data: ${JSON.stringify({ choices: [choice] })}\n\n`).join("");

using root = temporaryRoot();
writeHistory(root.path, "ines", STORED);
await using provider = chatProvider();
await using server = await serve(root.path, { EVEROS_PROXY__BASE_URL: `${provider.url}/v1` });
await quiet(server.client);

const figures: Record<string, object> = {};
// The first chat warms up.
for (const [round, earlier] of [0, 0, 500].entries()) {
  const messages = turns("ines", 0, earlier, 1e6).map(({ role, content }) => ({ role, content }));
  const added: number[] = [];
  const worked: number[] = [];
  for (let turn = 0; turn < TURNS; turn++) {
    messages.push({ role: "user", content: question(round * TURNS + turn) });
    const body = JSON.stringify({ model: "m", user: "ines", stream: true, messages });
    const direct = await firstByteMs(provider.url, body);
    // A user takes longer to type than the last turn's vectors take.
    await quiet(server.client);
    const before = cpuMs();
    provider.answers.push(() => {
      worked.push(cpuMs() - before);
      return eventStream(ANSWER);
    });
    added.push(await firstByteMs(server.url, body) - direct);
    messages.push({ role: "assistant", content: "Noted." });
  }
  const withContext = provider.asked.splice(0).filter(({ text }) => text.includes("<recalled_memory>")).length;
  figures[`${earlier + 1} to ${messages.length - 1}`] = {
    "median ms": percentile(added, 0.5),
    "p90 ms": percentile(added, 0.9),
    "median CPU ms": percentile(worked, 0.5),
    "share with context": rounded(withContext / TURNS),
  };
}
console.log("Time added before the first byte, by the messages in the request");
console.table(figures);

/** Of all the server's threads. */
function cpuMs(): number {
  const tasks = `/proc/${server.pid}/task`;
  return readdirSync(tasks).reduce(
    (sum, task) => sum + parseInt(Deno.readTextFileSync(`${tasks}/${task}/schedstat`)) / 1e6,
    0,
  );
}

async function firstByteMs(url: string, body: string): Promise<number> {
  const started = performance.now();
  const reader = (await fetch(`${url}/v1/chat/completions`, { method: "POST", body })).body!.getReader();
  await reader.read();
  const ms = performance.now() - started;
  while (!(await reader.read()).done);
  return ms;
}
