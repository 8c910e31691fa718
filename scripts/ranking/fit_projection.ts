// Fits config/projection.json: the matrix that best turns the multilingual model's vector for a text into the English
// model's. It is fitted on English texts, and holds for other languages because that model gives translations like vectors.

import { Buffer } from "node:buffer";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { LocalEmbedder } from "../../src/providers/models/local_embedder.ts";
import { modelFolder } from "../../src/providers/models/model_files.ts";
import { ENGLISH_MODEL, MULTILINGUAL_MODEL } from "../../src/providers/models/multilingual_embedder.ts";
import { addScaled, dot, projected } from "../../src/support/vectors.ts";
import { sentencesIn } from "../../src/search/index/sentences.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import { readConversations } from "./conversations.ts";

const PROJECTION_FILE = new URL("../../config/projection.json", import.meta.url);
const SAMPLE = { user: 5000, assistant: 2500, words: 5000 };
const RIDGE = 1;
const HELD_OUT_EVERY = 25;

const command = new Command().argument("<data>", "a folder of benchmark files").parse();
const { embedding } = settingsSchema.parse({});
const [english, multilingual] = [ENGLISH_MODEL, MULTILINGUAL_MODEL].map((name) => new LocalEmbedder(name, embedding));
for (const model of [english, multilingual]) {
  model.start();
  while (model.problem) await sleep(200);
}

const pairs: [from: Float32Array, to: Float32Array][] = [];
for (const text of sampleTexts()) {
  const [{ whole }, [{ vector }]] = await Promise.all([multilingual.encodeQuery(text), english.encodePassages([text])]);
  pairs.push([whole, vector]);
}
await Promise.all([english.close(), multilingual.close()]);

const matrix = leastSquares(pairs.filter((_, at) => at % HELD_OUT_EVERY !== 0));
const largest = matrix.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
const int8 = Int8Array.from(matrix, (value) => Math.round(127 * value / largest));
await Deno.writeTextFile(PROJECTION_FILE, `${JSON.stringify({ int8: Buffer.from(int8.buffer).toString("base64") })}\n`);
const heldOut = pairs.filter((_, at) => at % HELD_OUT_EVERY === 0);
const fit = heldOut.reduce((sum, [from, to]) => sum + dot(projected(new Float32Array(int8), from), to), 0);
console.log(`Mean cosine to the English model's vector, held out: ${(fit / heldOut.length).toFixed(3)}`);

/** Sentences for how people talk, and the English model's words for the subjects that the benchmarks lack. */
function sampleTexts(): string[] {
  const conversations = readConversations(command.args[0]).filter(({ set }) => !["Bursts", "Everyday"].includes(set));
  const turns = conversations.flatMap(({ sessions }) => sessions.flat());
  const sentencesBy = (role: string): string[] =>
    turns.filter((turn) => turn.role === role)
      .flatMap(({ content }) => sentencesIn(content).map((span) => content.slice(...span)))
      .filter((text) => /^[A-Z][\w ,'’-]{20,140}[.!?]$/.test(text));
  const tokenizer = JSON.parse(Deno.readTextFileSync(join(modelFolder(ENGLISH_MODEL, embedding), "tokenizer.json")));
  const words = Object.keys(tokenizer.model.vocab).filter((word) =>
    /^[a-z]{3,}$/.test(word) && !/(s|ed|ly)$/.test(word)
  );
  return [
    ...evenly(sentencesBy("user"), SAMPLE.user),
    ...evenly(sentencesBy("assistant"), SAMPLE.assistant),
    ...evenly(words.slice(0, 2 * SAMPLE.words), SAMPLE.words),
  ];
}

function evenly(texts: string[], count: number): string[] {
  const distinct = [...new Set(texts)];
  return distinct.filter((_, at) => at * count % distinct.length < count);
}

/** Ridge regression, by Gauss-Jordan elimination of the normal equations. Their matrix needs no pivoting. */
function leastSquares(samples: typeof pairs): Float32Array {
  const width = samples[0][0].length;
  const rows = Array.from({ length: width }, () => new Float32Array(2 * width));
  for (const [from, to] of samples) {
    const both = new Float32Array([...from, ...to]);
    rows.forEach((row, at) => addScaled(row, both, from[at]));
  }
  rows.forEach((row, at) => row[at] += RIDGE);
  rows.forEach((pivot, at) => {
    for (const row of rows) if (row !== pivot) addScaled(row, pivot, -row[at] / pivot[at]);
  });
  return Float32Array.from({ length: width * width }, (_, at) => {
    const [output, input] = [Math.floor(at / width), at % width];
    return rows[input][width + output] / rows[input][input];
  });
}
