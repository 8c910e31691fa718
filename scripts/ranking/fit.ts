// Fits config/ranking.json, or with --validate scores each conversation by weights fitted on the others.

import { Command } from "commander";
import type { BlendWeights } from "../../src/search/ranking/blend.ts";
import { Ranker, type RankingWeights } from "../../src/search/ranking/ranker.ts";
import { fittedSignalsAt, type Level, LEVELS } from "../../src/search/signals/mod.ts";
import { readConversations } from "./conversations.ts";
import { openStore } from "./store.ts";
import { fitBlend } from "./training.ts";
import { exampleOf, idsOf, MESSAGES, prepareTrials, readingAt, RecallTable, type Trial } from "./trials.ts";

const WEIGHTS_FILE = new URL("../../config/ranking.json", import.meta.url);
const FOLDS = 5;

const command = new Command().argument("<data>", "a folder with locomo*.json and beam*.json")
  .option("--root <folder>", "keep the store here between runs")
  .option("--validate", "cross-validate by conversation, and write nothing")
  .option("--levels <levels...>", "with --validate: only these", [...LEVELS])
  .option("--without <signals...>", "with --validate: leave these out", [])
  .parse();
const options = command.opts<{ root?: string; validate?: boolean; levels: Level[]; without: string[] }>();

await using store = await openStore(options.root);
const trials = await prepareTrials(store, readConversations(command.args[0]));
const { rules }: RankingWeights = JSON.parse(await Deno.readTextFile(WEIGHTS_FILE));

if (options.validate) {
  const table = new RecallTable(trials);
  for (const level of options.levels) {
    const signals = fittedSignalsAt(level).filter((name) => !options.without.includes(name));
    const examples = trials.map((trial) => exampleOf(trial, level, signals));
    const foldOf = ({ conversation }: Trial): number => conversation.number % FOLDS;
    const rankers = Array.from({ length: FOLDS }, (_, fold) => {
      const blend = fitBlend(signals, examples.filter((_, at) => foldOf(trials[at]) !== fold));
      return new Ranker({ rules, blends: byLevel(() => blend) });
    });
    table.row(`held out, ${level}`, (trial) => idsOf(rankers[foldOf(trial)].rank(readingAt(level, trial), MESSAGES)));
  }
} else {
  const blends = byLevel((level) => {
    const signals = fittedSignalsAt(level);
    return fitBlend(signals, trials.map((trial) => exampleOf(trial, level, signals)));
  });
  // One line for each signal and unit.
  const json = JSON.stringify({ rules, blends }, null, 2)
    .replace(/\{\s+"(?:centre|bias)"[^}]+\}/g, (entry) => JSON.stringify(JSON.parse(entry)));
  await Deno.writeTextFile(WEIGHTS_FILE, `${json}\n`);
}

function byLevel(blendAt: (level: Level) => BlendWeights): RankingWeights["blends"] {
  return Object.fromEntries(LEVELS.map((level) => [level, blendAt(level)])) as RankingWeights["blends"];
}
