// Times every feature through each interface, on a small input and one ten times larger, and prints the worst first.
//
//   deno task bench [part of a name]
//
// The embedder is the real one, and there is no chat model. The proxy's provider answers at once. Documents, imports and
// the proxy's long chat grow with the store.

import { chatProvider } from "../../tests/support/chat_provider.ts";
import { temporaryRoot } from "../../tests/support/process.ts";
import { FEATURES, furnish, type Stage } from "./support/feature_list.ts";
import { writeHistory } from "./support/invented.ts";
import { msOf, percentile, rounded, usageOf } from "./support/measures.ts";
import { quiet, serve } from "./support/servers.ts";

const SMALL = 200;
const MOST_TAKES = 15;
const MS_A_FEATURE = 250;

const chosen = Object.entries(FEATURES).filter(([name]) => name.includes(Deno.args[0] ?? ""));

interface Cost {
  ms: number;
  /** The server's, for each take, with the background work that follows. It holds on a busy machine too. */
  cpuMs: number;
}

/** The median of as many takes as fit in a moment. A slow feature gets one. */
async function costOf(feature: typeof FEATURES[string], stage: Stage, pid: number): Promise<Cost> {
  const times: number[] = [];
  const before = usageOf(pid).cpuMs;
  for (let spent = 0; spent < MS_A_FEATURE && times.length < MOST_TAKES; spent += times.at(-1)!) {
    times.push(await msOf(() => feature(stage, stage.takes++)));
  }
  await quiet(stage.client);
  return { ms: percentile(times, 0.5), cpuMs: rounded((usageOf(pid).cpuMs - before) / times.length) };
}

async function costsAt(size: number): Promise<Cost[]> {
  using root = temporaryRoot();
  using files = temporaryRoot();
  writeHistory(root.path, "ann", size);
  await using provider = chatProvider();
  const upstream = { EVEROS_PROXY__BASE_URL: `${provider.url}/v1`, EVEROS_PROXY__ANTHROPIC_BASE_URL: provider.url };
  await using server = await serve(root.path, upstream);
  const stage = await furnish({ ...server, root: root.path, files: files.path, size });
  return await Array.fromAsync(chosen, ([, feature]) => costOf(feature, stage, server.pid));
}

const [small, large] = [await costsAt(SMALL), await costsAt(10 * SMALL)];
const rows = chosen.map(([name], at) => ({ name, small: small[at], large: large[at] }));
console.log(
  `| Feature | ms at ${SMALL} messages | ms at ${
    10 * SMALL
  } | Growth | Server's CPU ms at each |\n|---|---|---|---|---|`,
);
for (const { name, small, large } of rows.sort((one, other) => other.large.ms - one.large.ms)) {
  const cells = [name, small.ms, large.ms, rounded(large.ms / small.ms), `${small.cpuMs}, ${large.cpuMs}`];
  console.log(`| ${cells.join(" | ")} |`);
}
