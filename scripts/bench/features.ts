// Times every feature through each interface, on a small input and one ten times larger, and prints the worst first.
//
//   deno task bench [part of a name]
//
// The embedder is the real one, and there is no chat model. Documents and imports grow with the store.

import { temporaryRoot } from "../../tests/support/process.ts";
import { FEATURES, furnish, type Stage } from "./support/feature_list.ts";
import { writeHistory } from "./support/invented.ts";
import { msOf, percentile, rounded } from "./support/measures.ts";
import { quiet, serve } from "./support/servers.ts";

const SMALL = 200;
const MOST_TAKES = 15;
const MS_A_FEATURE = 250;

const chosen = Object.entries(FEATURES).filter(([name]) => name.includes(Deno.args[0] ?? ""));

/** The median of as many takes as fit in a moment. A slow feature gets one. */
async function medianMs(stage: Stage, feature: typeof FEATURES[string]): Promise<number> {
  const times: number[] = [];
  for (let spent = 0; spent < MS_A_FEATURE && times.length < MOST_TAKES; spent += times.at(-1)!) {
    times.push(await msOf(() => feature(stage, stage.takes++)));
  }
  await quiet(stage.client);
  return percentile(times, 0.5);
}

async function timeAll(size: number): Promise<number[]> {
  using root = temporaryRoot();
  using files = temporaryRoot();
  writeHistory(root.path, "ann", size);
  await using server = await serve(root.path);
  const stage = await furnish({ ...server, root: root.path, files: files.path, size });
  const medians: number[] = [];
  for (const [, feature] of chosen) medians.push(await medianMs(stage, feature));
  return medians;
}

const [small, large] = [await timeAll(SMALL), await timeAll(10 * SMALL)];
const rows = chosen.map(([name], at) => [name, small[at], large[at], rounded(large[at] / small[at])] as const);
console.log(`| Feature | ms at ${SMALL} messages | ms at ${10 * SMALL} | Growth |\n|---|---|---|---|`);
for (const row of rows.sort((one, other) => other[2] - one[2])) console.log(`| ${row.join(" | ")} |`);
