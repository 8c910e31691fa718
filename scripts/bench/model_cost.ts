// What a message costs in model calls, prompt characters and CPU as one user's history grows tenfold.
//
//   deno run -A scripts/bench/model_cost.ts <folder with locomo*.json> [rounds]
//
// Each round is the first conversation again. Every session is flushed and its work finished before the next, so nothing is
// coalesced: this is the dearest case. The model is scripted, and takes every message for a fact.

import { cpuUsage } from "node:process";
import { DAY, T0 } from "../../tests/support/server.ts";
import { withModel } from "../../tests/support/with_model.ts";
import { readConversations } from "../ranking/conversations.ts";

const [folder, rounds = "11"] = Deno.args;

const [{ sessions }] = readConversations(folder);
const messageCount = sessions.flat().length;

const ann = await withModel();
let day = 0;
for (let round = 0; round < Number(rounds); round++) {
  const before = cpuUsage();
  ann.model.calls.length = 0;
  for (const turns of sessions) {
    day++;
    await ann.server.remember(
      `s${day}`,
      turns.map(({ content }, at) => ({
        ...at % 2 === 0 ? { role: "user", sender_id: "ann" } : { role: "assistant", sender_id: "bot" },
        timestamp: T0 + day * DAY + at * 1000,
        // The mark keeps a round's facts from counting as restated.
        content: `r${round} ${content}`,
      })),
    );
    await ann.finished();
  }
  const { user, system } = cpuUsage(before);
  const characters = ann.model.calls.reduce((sum, call) => sum + (call.system + call.context + call.user).length, 0);
  console.log(JSON.stringify({
    history: round * messageCount,
    calls_per_message: Number((ann.model.calls.length / messageCount).toFixed(3)),
    prompt_characters_per_message: Math.round(characters / messageCount),
    cpu_ms_per_message: Number(((user + system) / 1000 / messageCount).toFixed(1)),
  }));
}
await ann[Symbol.asyncDispose]();
// The test support's shared workers would keep the process alive.
Deno.exit();
