import { join } from "node:path";
import { isForeign } from "../../memory/language.ts";
import { STOP_WORDS } from "../../memory/stop_words.ts";
import { clip } from "../../memory/text.ts";
import type { Encoding, Span } from "./encoding.ts";
import type { ModelFiles } from "./model_files.ts";
import { addScaled, normalized, projected } from "../../support/vectors.ts";

const MAX_TOKENS = 256;
/** An app recalls with a message and then adds it, an agent recalls again at each step, and one recall may ask several owners. */
const KEPT_RUNS = 8;
const FOREIGN_SAMPLE = "сегодня хорошая погода";

/** How a model's token vectors become one: by their mean, or by taking the first. */
export type Pooling = "mean" | "cls";

export interface EncoderOptions {
  pooling: Pooling;
  /** Takes its vectors into another model's space. */
  projection?: Float32Array;
}

export interface Encoder {
  /**
   * A span's vector is pooled from the one run over the whole text, which finds a sentence as well as a run of its own
   * would. It has unit length, or is all zero where the span lies beyond what the model reads.
   */
  encode(text: string, spans?: readonly Span[]): Promise<Encoding & { spans: Float32Array[] }>;
  /** Frees the model. Ending its thread does not. */
  release(): Promise<void>;
}

/** What the model made of a text: a vector for each token, or one for all. */
interface Run {
  tokens: string[];
  states: Float32Array;
  dims: readonly number[];
}

/** Loads a sentence encoder. Encoding blocks the thread that it runs on. */
export async function loadEncoder({ folder, weights }: ModelFiles, options: EncoderOptions): Promise<Encoder> {
  const { pooling, projection } = options;
  // ONNX Runtime reports usage unless this is set before it loads.
  Deno.env.set("ORT_DISABLE_TELEMETRY", "1");
  const [{ InferenceSession, Tensor }, { Tokenizer }] = await Promise.all([
    import("onnxruntime-node"),
    import("@huggingface/tokenizers"),
  ]);
  const readJson = async (name: string): Promise<object> => JSON.parse(await Deno.readTextFile(join(folder, name)));
  const tokenizer = new Tokenizer(await readJson("tokenizer.json"), await readJson("tokenizer_config.json"));
  const session = await InferenceSession.create(weights, {
    intraOpNumThreads: 1,
    interOpNumThreads: 1,
    logSeverityLevel: 3,
  });

  // A vocabulary that spells Russian out letter by letter is that of an English model.
  const isEnglishOnly = tokenizer.encode(FOREIGN_SAMPLE).ids.length > FOREIGN_SAMPLE.length * 0.7;
  const isKnown = (word: string): boolean => /^[a-z]+$/.test(word) && tokenizer.tokenize(word).length === 1;

  // One text a run: an int8 model scales by its whole batch, which would make a vector depend on its neighbours.
  async function run(text: string): Promise<Run> {
    const { ids, tokens } = tokenizer.encode(text);
    const kept = ids.length > MAX_TOKENS ? [...ids.slice(0, MAX_TOKENS - 1), ids.at(-1)!] : ids;
    const inputs: Record<string, BigInt64Array> = {
      input_ids: BigInt64Array.from(kept, BigInt),
      attention_mask: new BigInt64Array(kept.length).fill(1n),
      token_type_ids: new BigInt64Array(kept.length),
    };
    const feeds = Object.fromEntries(
      session.inputNames.map((name) => [name, new Tensor("int64", inputs[name], [1, kept.length])]),
    );
    const output = (await session.run(feeds))[session.outputNames[0]];
    return { tokens, states: output.data as Float32Array, dims: output.dims };
  }

  const runs = new Map<string, Run>();

  async function encode(text: string, spans: readonly Span[] = []): ReturnType<Encoder["encode"]> {
    const read = clip(text, MAX_TOKENS * 8);
    const { tokens, states, dims } = runs.get(read) ?? runs.getOrInsert(read, await run(read));
    if (runs.size > KEPT_RUNS) runs.delete(runs.keys().next().value!);
    const width = dims.at(-1)!;
    const stateAt = (token: number): Float32Array => states.subarray(token * width, (token + 1) * width);
    const isUnread = isEnglishOnly && [text, ...spans.map((span) => text.slice(...span))]
      .some((part) => isForeign(part, isKnown));
    if (pooling === "cls" || dims.length < 3) {
      return { whole: normalized(stateAt(0).slice()), words: [], spans: [], isUnread };
    }
    const found = wordsIn(tokens.slice(0, MAX_TOKENS - 1)).filter(({ text }) => !STOP_WORDS.has(text));
    // One buffer crosses between threads much faster than many.
    const means = new Float32Array((1 + found.length) * width);
    const meanOf = (start: number, end: number, place: number): Float32Array => {
      const mean = means.subarray(place * width, (place + 1) * width);
      for (let token = start; token < end; token++) addScaled(mean, stateAt(token), 1 / (end - start));
      return mean;
    };
    const whole = normalized(meanOf(0, dims[1], 0));
    const words = found.map((word, at) => ({ ...word, vector: meanOf(word.start, word.end, 1 + at) }));
    const pooled = spans.map((span) => {
      const [from, to] = span.map((offset) => lettersIn(text.slice(0, offset)));
      const sum = new Float32Array(width);
      for (const { letter, vector } of words) if (letter >= from && letter < to) addScaled(sum, vector, 1);
      return normalized(sum);
    });
    if (!projection) return { whole, words, spans: pooled, isUnread };
    // The projection is fitted to sentences, and does not hold for single words.
    return { whole: projected(projection, whole), words: [], spans: pooled.map((span) => projected(projection, span)) };
  }

  return { encode, release: () => session.release() };
}

interface Word {
  text: string;
  /** Its tokens. */
  start: number;
  end: number;
  /** How many letters and digits come before it. The tokenizer gives no offsets, and these survive its normalising. */
  letter: number;
}

function lettersIn(text: string): number {
  return text.replace(/[^\p{L}\p{N}]+/gu, "").length;
}

/** Joins tokens into words. WordPiece marks the tokens that go on with a word, and other tokenizers those that start one. */
function wordsIn(tokens: string[]): Word[] {
  const marksStarts = tokens.some((token) => /^[▁Ġ]/.test(token));
  const words: Word[] = [];
  let letter = 0;
  tokens.forEach((token, at) => {
    const text = token.replace(/^(?:##|[▁Ġ])/, "").toLowerCase();
    if (!/^[\p{L}\p{N}\p{M}]+$/u.test(text)) return;
    const last = words.at(-1);
    if (last?.end === at && (marksStarts ? !/^[▁Ġ]/.test(token) : token.startsWith("##"))) {
      last.text += text;
      last.end++;
    } else words.push({ text, start: at, end: at + 1, letter });
    letter += lettersIn(text);
  });
  return words;
}
