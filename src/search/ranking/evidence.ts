// How one query meets an owner's items. Words are matched against every row; the rest is worked out on first need.

import { MAX_SIGNED_WORDS } from "../../providers/models/encoding.ts";
import { addScaled, normalized, SIGN_WORDS } from "../../providers/models/vectors.ts";
import { scratch } from "../index/arrays.ts";
import type { OwnerIndex } from "../index/owner_index.ts";
import { tokenize } from "../index/tokenizer.ts";
import { SignProbe } from "../vectors/sign_probe.ts";
import type { QueryEncoding } from "./candidates.ts";
import type { Question } from "./question.ts";
import { type Item, rowsOf, sumOver } from "./threads.ts";
import { type Traits, traitsOf } from "./traits.ts";

/** The weightiest terms get a bit each in masks, and the rest share the last one. */
const MASK_BITS = 30;
/** Rows sampled to learn what an ordinary cosine is for this query, owner and embedder. */
const BASELINE_ROWS = 96;
/** What is assumed of cosines before any is seen, and how many rows that belief is worth. */
const ASSUMED = { spread: 0.1, belowMean: 0.2, rows: 4 };
const MAX_PROBES = 8;
const UNKNOWN = -2;

const lendScores = scratch(new Float32Array(0));
const lendMasks = scratch(new Int32Array(0));
const lendCosines = scratch(new Float32Array(0));
const lendDifferences = scratch(new Int32Array(0));
const wordDifferences = new Int32Array(MAX_SIGNED_WORDS);
const lendAgreements = scratch(new Float32Array(0));

/** It borrows shared memory, so it holds only until the next one is made. */
export class Evidence {
  /** By row: BM25, and a bit for each of the query's terms that it has. */
  readonly bm25: Float32Array;
  readonly masks: Int32Array;
  readonly vector: Float32Array | null = null;
  /** The query's weightiest words, to be matched one by one. Their weights add up to 1. */
  readonly probes: { probe: SignProbe; weight: number }[] = [];
  readonly #cosines: Float32Array;
  readonly #bitWeights = new Float64Array(MASK_BITS + 1);
  readonly #bits = new Map<string, number>();
  readonly #wordMatches = new Map<Item, number[] | null>();
  #baseline: { mean: number; spread: number } | undefined;

  constructor(
    readonly index: OwnerIndex,
    readonly question: Question,
    private readonly encoding: QueryEncoding | null,
  ) {
    const { length } = index.rows;
    this.bm25 = lendScores(length, 0);
    this.masks = lendMasks(length, 0);
    this.#cosines = lendCosines(length, UNKNOWN);
    const total = question.terms.reduce((sum, { weight }) => sum + weight, 0);
    question.terms.forEach(({ term, weight }, at) => {
      const bit = Math.min(at, MASK_BITS);
      this.#bits.set(term, 1 << bit);
      this.#bitWeights[bit] = weight / total;
      index.postings.score(term, weight, 1 << bit, this.bm25, this.masks);
    });
    if (encoding?.whole.length !== index.vectors.width) return;

    const words = encoding.words.map(({ text, vector }) => ({ vector, weight: question.weightOf(tokenize(text)[0]) }));
    const rareWords = new Float32Array(encoding.whole.length);
    for (const { vector, weight } of words) addScaled(rareWords, vector, weight);
    this.vector = normalized(addScaled(normalized(rareWords), encoding.whole, 1));
    const probed = words.sort((a, b) => b.weight - a.weight).slice(0, MAX_PROBES);
    const probedWeight = probed.reduce((sum, { weight }) => sum + weight, 0);
    this.probes = probed.map(({ vector, weight }) => ({ probe: new SignProbe(vector), weight: weight / probedWeight }));
  }

  /** A rough likeness of every row to the query, above zero where it has a vector. */
  scan(): Float32Array {
    const { rows, slots, vectors: { signs, signStride, size } } = this.index;
    const agreements = lendAgreements(rows.length, 0);
    if (!this.vector) return agreements;
    if (this.encoding?.candidates) {
      // On the scale of the signs' agreement.
      for (const [row, cosine] of this.encoding.candidates) agreements[row] = 1.5 + cosine / 2;
      return agreements;
    }
    const probe = new SignProbe(this.vector, signStride);
    const differences = lendDifferences(size, 0);
    probe.compare(signs, 0, size, differences);
    const most = probe.counted + 1;
    for (let row = 1; row < agreements.length; row++) {
      if (slots[row] >= 0) agreements[row] = 2 - differences[slots[row]] / most;
    }
    return agreements;
  }

  /** NaN where there is no vector. */
  cosineAt(row: number): number {
    if (this.#cosines[row] === UNKNOWN) {
      const slot = this.index.slots[row];
      this.#cosines[row] = this.vector && slot >= 0 ? this.index.vectors.cosine(slot, this.vector) : NaN;
    }
    return this.#cosines[row];
  }

  /** Of its best chunk, or -1 without a vector. */
  cosine({ row, laterRows }: Item): number {
    let best = this.cosineAt(row) > -1 ? this.cosineAt(row) : -1;
    if (laterRows) { for (const later of laterRows) if (this.cosineAt(later) > best) best = this.cosineAt(later); }
    return best;
  }

  /** How far a cosine is above the ordinary, in units of three standard deviations, so that any embedder will do. */
  standing(cosine: number): number {
    if (!(cosine > -1)) return 0;
    const { mean, spread } = this.#baseline ??= this.#sampleBaseline();
    return (cosine - mean) / spread / 3;
  }

  meaning(item: Item): number {
    return this.standing(this.cosine(item));
  }

  /** The BM25 of its best chunk. */
  words({ row, laterRows }: Item): number {
    let best = this.bm25[row];
    if (laterRows) { for (const later of laterRows) best = Math.max(best, this.bm25[later]); }
    return best;
  }

  mask({ row, laterRows }: Item): number {
    let mask = this.masks[row];
    if (laterRows) { for (const later of laterRows) mask |= this.masks[later]; }
    return mask;
  }

  /** Its number of terms. */
  length(item: Item): number {
    return sumOver(item, this.index.postings.lengths);
  }

  /** The query's terms that are in a question that the item asks. */
  askedMask(item: Item): number {
    if (this.mask(item) === 0) return 0;
    return this.traits(item).asked.reduce((mask, term) => mask | (this.#bits.get(term) ?? 0), 0);
  }

  /** The share of the query's weight that these terms have. */
  share(mask: number): number {
    let share = 0;
    for (let rest = mask; rest !== 0; rest &= rest - 1) share += this.#bitWeights[31 - Math.clz32(rest & -rest)];
    return share;
  }

  /** The share of the query found within `reach` messages, each term counting less the further off it is. */
  coverageAround(item: Item, reach: number, fade: number): number {
    const { thread, at } = item;
    let seen = this.mask(item);
    let coverage = this.share(seen);
    if (!item.passage.message) return coverage;
    for (let distance = 1, weight = fade; distance <= reach; distance++, weight *= fade) {
      const found = (at >= distance ? this.mask(thread[at - distance]) : 0) |
        (at + distance < thread.length ? this.mask(thread[at + distance]) : 0);
      if ((found & ~seen) !== 0) coverage += weight * this.share(found & ~seen);
      seen |= found;
    }
    return coverage;
  }

  /** For each probe, how like it the item's closest word is, from 0 to 1. Null if its words were not kept. */
  wordMatches(item: Item): number[] | null {
    let matches = this.#wordMatches.get(item);
    if (matches !== undefined) return matches;
    const { wordSigns, wordStarts } = this.index.vectors;
    const slot = item.laterRows ? -1 : this.index.slots[item.row];
    const count = slot < 0 ? 0 : (wordStarts[slot + 1] - wordStarts[slot]) / SIGN_WORDS;
    matches = count === 0 ? null : this.probes.map(({ probe }) => {
      probe.compare(wordSigns, wordStarts[slot], count, wordDifferences);
      let fewest = wordDifferences[0];
      for (let word = 1; word < count; word++) fewest = Math.min(fewest, wordDifferences[word]);
      return Math.max(0, 1 - 2 * fewest / probe.counted);
    });
    this.#wordMatches.set(item, matches);
    return matches;
  }

  /** The cosine between two items' first chunks, or 0 without vectors. */
  likeness(one: Item, other: Item): number {
    const { slots, vectors } = this.index;
    const slot = slots[one.row];
    const otherSlot = slots[other.row];
    return slot < 0 || otherSlot < 0 ? 0 : vectors.cosineBetween(slot, otherSlot);
  }

  traits(item: Item): Traits {
    const { laterRows, passage: { text } } = item;
    return item.traits ??= traitsOf(laterRows ? `${text}\n${this.index.rows[laterRows.at(-1)!]!.text}` : text);
  }

  /** The row of the chunk that answers best. */
  bestRow(item: Item): number {
    if (!item.laterRows) return item.row;
    const words = this.words(item) || 1;
    const worth = (row: number): number => this.bm25[row] / words + this.standing(this.cosineAt(row));
    return rowsOf(item).reduce((best, row) => worth(row) > worth(best) ? row : best);
  }

  /** The terms of the chunk with the best BM25, in order. */
  terms(item: Item): string[] {
    const words = this.words(item);
    const rows = rowsOf(item);
    const chunk = rows.findIndex((row) => this.bm25[row] === words);
    return this.traits(item).terms[chunk] ??= tokenize(this.index.rows[rows[chunk]]!.text);
  }

  #sampleBaseline(): { mean: number; spread: number } {
    const { length } = this.index.rows;
    let count = 0, sum = 0, squares = 0;
    for (let at = 1; at < length; at += Math.max(1, length / BASELINE_ROWS)) {
      const cosine = this.cosineAt(Math.floor(at));
      if (Number.isNaN(cosine)) continue;
      count++;
      sum += cosine;
      squares += cosine * cosine;
    }
    // A handful of rows may all be relevant, so they are not taken for ordinary at their word.
    const doubt = ASSUMED.rows / (count + ASSUMED.rows);
    const mean = sum / (count || 1);
    const variance = Math.max(0, squares / (count || 1) - mean * mean);
    return {
      mean: mean - doubt * ASSUMED.belowMean,
      spread: Math.sqrt((1 - doubt) * variance + doubt * ASSUMED.spread ** 2),
    };
  }
}
