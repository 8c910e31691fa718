// Runs a load harness against Everkeep and EverOS in turn, on one machine, and prints each ratio.
//
//   EVEROS_VENV=<venv> deno run -A scripts/bench/beside_everos.ts <harness folder> <locomo.json> [part...]
//
// The harness folder holds load.py, mock_model.py, start_everkeep.sh and start_reference.sh.
// EverOS takes minutes to seed and rest. With PEER_ROOTS set to a folder, that is done once and kept there.

import { join } from "node:path";
import { readText } from "../../src/support/files.ts";

// deno-lint-ignore no-explicit-any
type Result = Record<string, any>;
/** Runs one scenario against one server. Scenarios of a part share a root. */
type Load = (scenario: string, ...options: string[]) => Promise<Result[]>;
/** Fills the root and lets it rest. Gives the results of both. */
type Seed = (...seeding: Parameters<Load>) => Promise<Result[]>;
type Part = (load: Load, seed: Seed) => Promise<Figure[]>;

interface Figure {
  name: string;
  value: number;
  lowerIsBetter?: boolean;
}

const [harness, locomo, ...chosen] = Deno.args;
const ALL_CONVERSATIONS = ["--conversations", "0", "1", "2", "3", "4"];
/** EverOS searches fastest after it has had this long to tidy its index. */
const REST_SECONDS = 130;

function rates(results: Result[], suffix: string): Figure[] {
  return results.filter(({ clients }) => clients === 16).map(({ name, ok_per_s }) => ({
    name: `${name} a second${suffix}`,
    value: ok_per_s,
  }));
}

function lower(name: string, value: number): Figure {
  return { name, value, lowerIsBetter: true };
}

function searchPart(seeding: Parameters<Load>): Part {
  return async (load, seed) => {
    const [seeded, rested] = await seed(...seeding);
    const suffix = `, ${seeded.turns} turns`;
    return [
      ...rates(await load("search", ...ALL_CONVERSATIONS, "--seconds", "3"), suffix),
      lower(`MB resident after taking them in${suffix}`, seeded.rss_mb),
      lower(`MB of disk beside the markdown${suffix}`, rested.other_mb),
    ];
  };
}

const SEARCH_PARTS = {
  small: searchPart(["seed", "--conversations", "3"]),
  all: searchPart(["seed", ...ALL_CONVERSATIONS]),
  medium: searchPart(["seed-files", ...ALL_CONVERSATIONS, "--copies", "2"]),
  large: searchPart(["seed-files", ...ALL_CONVERSATIONS, "--copies", "11"]),
};

const PARTS: Record<string, Part> = {
  async startup(load) {
    const [{ restart_s, idle_rss_mb }] = await load("startup");
    return [lower("seconds to healthy", restart_s.toSorted()[1]), lower("MB resident when idle", idle_rss_mb)];
  },
  add: async (load) => rates(await load("add", "--seconds", "3"), " (adds)"),
  async cost(load) {
    const [{ llm_calls_per_message, prompt_chars_per_message }] = await load("ingest-pairs");
    return [
      lower("chat calls a message", llm_calls_per_message),
      lower("prompt characters a message", prompt_chars_per_message),
    ];
  },
  ...SEARCH_PARTS,
};

async function measure(part: string, script: string, isPeer: boolean): Promise<Figure[]> {
  const keptIn = isPeer && Deno.env.get("PEER_ROOTS");
  const seededPath = keptIn && join(keptIn, `${part}.json`);
  const root = keptIn && part in SEARCH_PARTS
    ? join(keptIn, part)
    : await Deno.makeTempDir({ prefix: "everkeep-bench-" });
  const load: Load = async (scenario, ...options) => {
    const server = `${join(harness, script)} {root} {port} {mock_port}`;
    const { success, stdout } = await new Deno.Command("python3", {
      args: [
        join(harness, "load.py"),
        scenario,
        "--locomo",
        locomo,
        "--server",
        server,
        "--root",
        root,
        "--limit",
        "1200",
        ...options,
      ],
      env: { DENO: Deno.execPath() },
      stderr: "inherit",
    }).output();
    if (!success) throw new Error(`${scenario} failed against ${script}`);
    return new TextDecoder().decode(stdout).trim().split("\n").map((line) => JSON.parse(line));
  };
  const seed: Seed = async (...seeding) => {
    const kept = seededPath && await readText(seededPath);
    if (kept) return JSON.parse(kept);
    const results = [...await load(...seeding), ...await load("rest", "--seconds", String(isPeer ? REST_SECONDS : 10))];
    if (seededPath) await Deno.writeTextFile(seededPath, JSON.stringify(results));
    return results;
  };
  try {
    return await PARTS[part](load, seed);
  } finally {
    if (!keptIn || !root.startsWith(keptIn)) await Deno.remove(root, { recursive: true });
  }
}

console.log("| Measure | Everkeep | EverOS | Times better |\n|---|---|---|---|");
for (const part of chosen.length > 0 ? chosen : Object.keys(PARTS)) {
  const ours = await measure(part, "start_everkeep.sh", false);
  const theirs = await measure(part, "start_reference.sh", true);
  ours.forEach(({ name, value, lowerIsBetter }, at) => {
    const ratio = lowerIsBetter ? theirs[at].value / value : value / theirs[at].value;
    console.log(`| ${name} | ${value} | ${theirs[at].value} | ${ratio.toFixed(1)} |`);
  });
}
