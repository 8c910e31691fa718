// How much later the first byte of a streamed answer comes through the proxy than straight from the provider, for a
// user with 6,000 stored messages. Each chat grows turn by turn, and every turn is stored, as in an app. The first chats
// show a server whose code is not yet compiled for speed.

import { chatProvider } from "../../tests/support/chat_provider.ts";
import { temporaryRoot } from "../../tests/support/process.ts";
import { question, turns, writeHistory } from "./support/invented.ts";
import { percentile, rounded } from "./support/measures.ts";
import { quiet, serve } from "./support/servers.ts";

const STORED = Number(Deno.args[0] ?? 6000);
const TURNS = 40;
const EARLIER_MESSAGES = [0, 0, 0, 0, 0, 0, 500];

using root = temporaryRoot();
writeHistory(root.path, "ines", STORED);
await using provider = chatProvider();
await using server = await serve(root.path, { EVEROS_PROXY__BASE_URL: `${provider.url}/v1` });
await quiet(server.client);

const figures: Record<string, object> = {};
for (const [chat, earlier] of EARLIER_MESSAGES.entries()) {
  const messages = turns("ines", 0, earlier, 1e6).map(({ role, content }) => ({ role, content }));
  const added: number[] = [];
  for (let turn = 0; turn < TURNS; turn++) {
    messages.push({ role: "user", content: question(chat * TURNS + turn) });
    const body = JSON.stringify({ model: "m", user: "ines", stream: true, messages });
    // A user takes longer to type than the last turn's vectors take.
    await quiet(server.client);
    const direct = await firstByteMs(provider.url, body);
    added.push(await firstByteMs(server.url, body) - direct);
    messages.push({ role: "assistant", content: "Noted." });
  }
  const withContext = provider.asked.splice(0).filter(({ text }) => text.includes("<recalled_memory>")).length;
  figures[`chat ${chat + 1}: ${earlier + 1} to ${messages.length - 1}`] = {
    "median ms": percentile(added, 0.5),
    "p90 ms": percentile(added, 0.9),
    "share with context": rounded(withContext / TURNS),
  };
}
console.log("Time added before the first byte, by the messages in the request");
console.table(figures);

async function firstByteMs(url: string, body: string): Promise<number> {
  const started = performance.now();
  const reader = (await fetch(`${url}/v1/chat/completions`, { method: "POST", body })).body!.getReader();
  await reader.read();
  const ms = performance.now() - started;
  while (!(await reader.read()).done);
  return ms;
}
