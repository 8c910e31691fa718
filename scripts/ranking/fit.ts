// Fits config/ranking.json, or with --validate measures each conversation under weights fitted on the others.

import { Command } from "commander";
import { recall } from "../../src/operations/reading/recall_job.ts";
import { OWN_KINDS } from "../../src/operations/view_schemas.ts";
import { Ranker, type RankingWeights } from "../../src/search/ranking/ranker.ts";
import { fittedSignalsAt, type Level, LEVELS } from "../../src/search/signals/mod.ts";
import { type Conversation, readConversations } from "./conversations.ts";
import { relatednessCases, updateCases } from "./decisions.ts";
import { printMeasures } from "./measures.ts";
import { openStore } from "./store.ts";
import { fitBlend, fitLogistic } from "./training.ts";
import { exampleOf, prepareTrials, type Trial } from "./trials.ts";

const WEIGHTS_FILE = new URL("../../config/ranking.json", import.meta.url);
const VIEWER = { zone: "UTC", drawsFacts: false };

const command = new Command().argument("<data>", "a folder of benchmark files")
  .option("--root <folder>", "keep the store here between runs")
  .option("--validate", "cross-validate by conversation, and write nothing")
  .option("--folds <count>", "with --validate", Number, 5)
  .option("--seed <number>", "of the starting weights and the order of learning", Number, 1)
  .option("--without <signals...>", "with --validate: leave these out", [])
  .parse();
const options = command.opts<{ root?: string; validate?: boolean; folds: number; seed: number; without: string[] }>();

await using store = await openStore(options.root);
const conversations = readConversations(command.args[0]);
const trials = await prepareTrials(store, conversations);
const shipped: RankingWeights = JSON.parse(await Deno.readTextFile(WEIGHTS_FILE));

if (options.validate) {
  const foldOf = ({ number }: Conversation): number => number % options.folds;
  const rankers = Array.from(
    { length: options.folds },
    (_, fold) => new Ranker(fit(trials.filter(({ conversation }) => foldOf(conversation) !== fold), ["word_vectors"])),
  );
  await printMeasures(conversations, async (conversation, { query, kinds, top_k, max_tokens = 2000 }) => {
    const searcher = { ...await store.searcherOf(conversation), ranker: rankers[foldOf(conversation)] };
    const asked = { text: query, kinds: kinds ?? OWN_KINDS, count: top_k ?? null, filters: null, asOf: Infinity };
    const limits = { maxTokens: max_tokens, maxItems: top_k ?? 100, minScore: 0, inPrompt: [] };
    const rest = { contributions: [], namesKinds: false, explains: false, viewer: VIEWER };
    return await recall(searcher, { ...asked, ...limits, ...rest });
  });
} else {
  // One line for each signal and unit.
  const json = JSON.stringify(fit(trials, LEVELS), null, 2)
    .replace(/\{\s+"(?:centre|bias)"[^{}]+\}/g, (entry) => JSON.stringify(JSON.parse(entry)));
  await Deno.writeTextFile(WEIGHTS_FILE, `${json}\n`);
}

function fit(trials: Trial[], levels: readonly Level[]): RankingWeights {
  const answerable = trials.filter(({ evidence }) => evidence.length > 0);
  const blends = { ...shipped.blends };
  for (const level of levels) {
    const signals = fittedSignalsAt(level).filter((name) => !options.without.includes(name));
    blends[level] = fitBlend(
      signals,
      answerable.map((trial) => exampleOf(trial, level, signals, shipped.rules)),
      options.seed,
    );
  }
  const ranker = new Ranker({ ...shipped, blends });
  return {
    rules: shipped.rules,
    related: fitLogistic(trials.flatMap((trial) => relatednessCases(ranker, trial))),
    overtakes: fitLogistic(trials.flatMap((trial) => updateCases(ranker, trial))),
    blends,
  };
}
