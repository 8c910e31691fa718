// Times search and recall through the HTTP handler, without a socket, as one owner's store grows. The stores are
// LoCoMo's conversations over and over. Queries use the real embedder; a copied message gets its original's vector,
// disturbed, so that filling 100,000 takes seconds.

import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { createEmbedder } from "../../src/providers/models/embedder.ts";
import type { PassageEncoding } from "../../src/providers/models/encoding.ts";
import { normalized } from "../../src/support/vectors.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import { type Conversation, readConversations } from "../ranking/conversations.ts";
import { openStore, ownerOf } from "../ranking/store.ts";
import { msOf, percentile } from "./support/measures.ts";

const COPY_MARK = / \(\d+\)$/;
const DAY_MS = 86_400_000;
const REQUESTS = {
  keyword: ["search", { method: "keyword", top_k: 10 }],
  vector: ["search", { method: "vector", top_k: 10 }],
  hybrid: ["search", { top_k: 10 }],
  recall: ["recall", {}],
} as const;

const command = new Command().argument("<data>", "a folder with locomo*.json")
  .option("--root <folder>", "keep the stores here between runs")
  .option("--sizes <messages...>", "of each store", ["600", "6000", "100000"]).parse();
const options = command.opts<{ root?: string; sizes: string[] }>();
const originals = readConversations(command.args[0]).filter(({ set }) => set === "LoCoMo");
const queries = originals.flatMap(({ questions }) => questions.map(({ text }) => text)).filter((_, at) => at % 3 === 0);

const embedder = createEmbedder(settingsSchema.parse({}).embedding);
embedder.start();
while (embedder.problem) await sleep(200);
const encode = embedder.encodePassages.bind(embedder);
const encodings = new Map<string, PassageEncoding>();
embedder.encodePassages = async (copies, statements) => {
  const texts = copies.map((text) => text.replace(COPY_MARK, ""));
  const fresh = [...texts.keys()].filter((at) => !encodings.has(texts[at]));
  const made = await encode(fresh.map((at) => texts[at]), statements && fresh.map((at) => statements[at]));
  fresh.forEach((at, place) => encodings.set(texts[at], made[place]!));
  const blurred = (vector: Float32Array): Float32Array =>
    normalized(vector.map((value) => value + (Math.random() - 0.5) / 12));
  return texts.map((text) => encodings.get(text)!).map(({ vector, wordSigns, statements }) => ({
    vector: blurred(vector),
    wordSigns,
    statements: statements?.map(blurred),
  }));
};

await using store = await openStore(options.root, embedder);
const medians: Record<string, Record<string, number>> = {};
for (const size of options.sizes) {
  const conversation = grownTo(Number(size));
  await store.remember([conversation]);
  const { id: user_id, projectId: project_id } = ownerOf(conversation);
  medians[size] = { embedding: await medianMs((query) => embedder.encodeQuery(query)) };
  for (const [name, [verb, body]] of Object.entries(REQUESTS)) {
    medians[size][name] = await medianMs((query) => store.call(verb, { user_id, project_id, query, ...body }));
  }
}
console.log("Median ms by messages stored");
console.table(medians);
await embedder.close();

function grownTo(size: number): Conversation {
  const all = originals.flatMap(({ sessions }) => sessions);
  const sessions: Conversation["sessions"] = [];
  for (let count = 0; count < size; count += sessions.at(-1)!.length) {
    const copy = Math.floor(sessions.length / all.length);
    sessions.push(all[sessions.length % all.length].map((turn) => ({
      ...turn,
      // One owner hears every speaker, without a store for each of the others.
      sender_id: "owner",
      content: `${turn.content} (${copy})`,
      timestamp: turn.timestamp + copy * DAY_MS,
    })));
  }
  return { set: "Grown", number: size, sessions, questions: [] };
}

/** The first pass warms up, and the second counts. */
async function medianMs(ask: (query: string) => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (const query of [...queries, ...queries]) times.push(await msOf(() => ask(query)));
  return percentile(times.slice(queries.length), 0.5);
}
