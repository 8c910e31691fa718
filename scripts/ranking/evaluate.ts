// Prints evidence recall@10 with the shipped weights: through `recall`, beside plain BM25 and plain vectors, and
// with each signal silenced in turn. On the data that they were fitted to, see `fit.ts --validate` instead.

import { Command } from "commander";
import { Ranker, type RankingWeights } from "../../src/search/ranking/ranker.ts";
import { prepareQuery } from "../../src/search/retrieve.ts";
import { FAMILIES } from "../../src/search/signals/mod.ts";
import { readPackaged } from "../../src/support/settings/packaged.ts";
import { readConversations } from "./conversations.ts";
import { openStore, ownerOf } from "./store.ts";
import { idsOf, MESSAGES, prepareTrials, RecallTable, type Trial } from "./trials.ts";

const command = new Command().argument("<data>", "a folder with locomo*.json and beam*.json")
  .option("--root <folder>", "keep the store here between runs").parse();

await using store = await openStore(command.opts().root);
const trials = await prepareTrials(store, readConversations(command.args[0]));
const table = new RecallTable(trials);

for (const [label, method] of [["plain BM25", "keyword"], ["plain vectors", "vector"]] as const) {
  await rowOf(
    label,
    async ({ conversation, text }) =>
      idsOf((await prepareQuery(await store.searcherOf(conversation), { text, method })).rank(MESSAGES)),
  );
}
await rowOf("recall", async ({ conversation, text }) => {
  const { id, projectId } = ownerOf(conversation);
  const request = {
    user_id: id,
    project_id: projectId,
    query: text,
    kinds: ["message"],
    top_k: 10,
    max_tokens: 100_000,
  };
  return (await store.call<{ items: { id: string }[] }>("recall", request)).items.map((item) => item.id);
});
for (const [family, signals] of Object.entries(FAMILIES)) {
  rowWithout(`without the ${family} signals`, Object.keys(signals));
  for (const signal of Object.keys(signals)) rowWithout(`  without ${signal}`, [signal]);
}

async function rowOf(label: string, ranked: (trial: Trial) => Promise<string[]>): Promise<void> {
  const answers = new Map<Trial, string[]>();
  for (const trial of trials) answers.set(trial, await ranked(trial));
  table.row(label, (trial) => answers.get(trial)!);
}

function rowWithout(label: string, signals: string[]): void {
  const weights: RankingWeights = JSON.parse(readPackaged("ranking.json"));
  for (const signal of signals) delete weights.blends.word_vectors.signals[signal];
  const ranker = new Ranker(weights);
  table.row(label, ({ reading }) => idsOf(ranker.rank(reading, MESSAGES)));
}
