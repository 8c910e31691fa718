// How one query meets an owner's items. Words are matched against every row; the rest is worked out on first need.

import { UNCALIBRATED } from "../../providers/models/calibration.ts";
import type { Calibration, Encoding } from "../../providers/models/encoding.ts";
import { addScaled, normalized, SIGN_WORDS } from "../../support/vectors.ts";
import { scratch } from "../index/arrays.ts";
import type { OwnerIndex } from "../index/owner_index.ts";
import { tokenize } from "../index/tokenizer.ts";
import { DotProbe } from "../vectors/dot_probe.ts";
import { SignProbe } from "../vectors/sign_probe.ts";
import type { Question } from "./question.ts";
import { isAssistant, type Item, rowsOf, sumOver } from "./threads.ts";
import { type Traits, traitsOf } from "./traits.ts";

/** The weightiest terms get a bit each in masks, and the rest share the last one. */
const MASK_BITS = 30;
/** Rows sampled to learn what an ordinary cosine is for this query, owner and embedder. */
const BASELINE_ROWS = 96;
/** What is assumed of cosines before any is seen, and how many rows that belief is worth. */
const ASSUMED = { spread: 0.1, belowMean: 0.2, rows: 4 };
const MAX_PROBES = 8;
/** What a shared "like" adds to the closeness of two short sentences that have nothing else in common. */
const FRAME_CLOSENESS = 0.25;
/** How like a subject the closest word of an unrelated message is. */
const WORD_FLOOR = 0.2;
const UNKNOWN = -2;

const scratchScores = scratch(new Float32Array(0));
const scratchMasks = scratch(new Int32Array(0));
const scratchCosines = scratch(new Float32Array(0));
const scratchBestCosines = scratch(new Float32Array(0));
const scratchBearings = scratch(new Float32Array(0));
const scratchAgreements = scratch(new Float32Array(0));

export interface QueryEncoding extends Encoding {
  /** Cosines by row, from a store that can search. */
  candidates?: Map<number, number>;
}

/** The bit in masks of the query's term at this place. */
export function bitOf(place: number): number {
  return 1 << Math.min(place, MASK_BITS);
}

/** It borrows shared memory, so it holds only until the next one is made. */
export class Evidence {
  /** By row: BM25, and a bit for each of the query's terms that it has. */
  readonly bm25: Float32Array;
  readonly masks: Int32Array;
  readonly vector: DotProbe | null = null;
  readonly calibration: Calibration;
  /** The query's weightiest words, to be matched one by one. Their weights add up to 1. */
  readonly probes: SignProbe[] = [];
  readonly probeWeights: number[] = [];
  /** The query together with what bears on it. */
  readonly #sought: DotProbe | null = null;
  readonly #bearsOn: DotProbe | null = null;
  /** How far the query has a subject. One that names a speaker asks directly, and is spared the cost. */
  readonly #subjectWeight: number;
  readonly #cosines: Float32Array;
  readonly #bestCosines: Float32Array;
  readonly #bearings: Float32Array;
  /** The terms that say what the query is about. */
  #subjectMask = 0;
  readonly #bitWeights = new Float64Array(MASK_BITS + 1);
  readonly #subjectWords = new Map<Item, number>();
  readonly #wordMatches = new Map<Item, number[] | null>();
  #subjectProbes: SignProbe[] | undefined;
  #baseline: { mean: number; spread: number } | undefined;

  constructor(
    readonly index: OwnerIndex,
    readonly question: Question,
    private readonly encoding: QueryEncoding | null,
  ) {
    const { length } = index.rows;
    this.bm25 = scratchScores(length, 0);
    this.masks = scratchMasks(length, 0);
    const compared = encoding ? length : 0;
    this.#cosines = scratchCosines(compared, UNKNOWN);
    this.#bestCosines = scratchBestCosines(compared, UNKNOWN);
    this.#bearings = scratchBearings(compared, UNKNOWN);
    this.calibration = encoding?.calibration ?? UNCALIBRATED;
    this.#subjectWeight = question.named.length > 0
      ? 0
      : Math.max(0, Math.min(1.4, this.calibration.personal || 0)) / 2;
    const total = question.terms.reduce((sum, { weight }) => sum + weight, 0);
    question.terms.forEach(({ term, weight, isFrame }, at) => {
      this.#bitWeights[Math.min(at, MASK_BITS)] = weight / total;
      if (!isFrame) this.#subjectMask |= bitOf(at);
      index.postings.score(term, weight, bitOf(at), this.bm25, this.masks);
    });
    if (encoding?.whole.length !== index.vectors.width) return;

    const words = encoding.words.map(({ text, vector }) => ({ vector, weight: question.weightOf(tokenize(text)[0]) }));
    const rareWords = new Float32Array(encoding.whole.length);
    for (const { vector, weight } of words) addScaled(rareWords, vector, weight);
    const vector = normalized(addScaled(normalized(rareWords), encoding.whole, 1));
    this.#sought = this.vector = new DotProbe(vector);
    const { bearsOn } = this.calibration;
    if (bearsOn && this.#subjectWeight > 0) {
      this.#bearsOn = new DotProbe(bearsOn);
      this.#sought = new DotProbe(normalized(addScaled(vector.slice(), bearsOn, this.#subjectWeight)));
    }
    const probed = words.sort((a, b) => b.weight - a.weight).slice(0, MAX_PROBES);
    const probedWeight = probed.reduce((sum, { weight }) => sum + weight, 0);
    this.probes = probed.map(({ vector }) => new SignProbe(vector));
    this.probeWeights = probed.map(({ weight }) => weight / probedWeight);
  }

  /** A rough likeness of every row to the query, above zero where it has a vector. */
  scan(): Float32Array {
    const { rows, meaning } = this.index;
    const agreements = scratchAgreements(rows.length, 0);
    if (!this.#sought) return agreements;
    if (this.encoding?.candidates) {
      // On the scale of the signs' agreement.
      for (const [row, cosine] of this.encoding.candidates) agreements[row] = 1.5 + cosine / 2;
      return agreements;
    }
    meaning.scan(this.#sought.vector, agreements);
    return agreements;
  }

  /** NaN where there is no vector. */
  cosineAt(row: number): number {
    if (!this.vector) return NaN;
    if (this.#cosines[row] === UNKNOWN) {
      const slot = this.index.slots[row];
      this.#cosines[row] = slot >= 0 ? this.index.vectors.cosine(slot, this.vector) : NaN;
    }
    return this.#cosines[row];
  }

  /** Of its best chunk or statement, or -1 without a vector. */
  cosine(item: Item): number {
    return this.#best(item, this.vector, this.#bestCosines);
  }

  /** The nearness of each of a row's statements. It reads nothing that is borrowed, so it may be asked later. */
  statementScores(row: number): number[] {
    const { slots, vectors } = this.index;
    const { floor, stretch } = this.calibration;
    const scores: number[] = [];
    for (let at = 1; this.#sought && slots[row] >= 0 && at <= vectors.statementCounts[slots[row]]; at++) {
      scores.push((vectors.cosine(slots[row] + at, this.#sought) - floor) * stretch);
    }
    return scores;
  }

  /** Its cosine on the scale that holds for any embedder: 0 if it is unrelated, and about 1 if it answers. */
  closeness(item: Item): number {
    const { floor, stretch } = this.calibration;
    const sharesOnlyFrame = this.mask(item) !== 0 && (this.mask(item) & this.#subjectMask) === 0;
    return this.cosine(item) > -1
      ? (this.cosine(item) - floor) * stretch - FRAME_CLOSENESS * Number(sharesOnlyFrame)
      : 0;
  }

  /** Its closeness to what people tell of the query's subject, as far as the query has one: gluten for a restaurant. */
  bearing(item: Item): number {
    const ofSentences = this.bearingOfSentences(item);
    if (ofSentences === 0) return 0;
    const { bearsOn, stretch } = this.calibration;
    // One word may be all that bears on it: "Dad turns 70" for a question about family.
    let word = this.#subjectWords.get(item);
    if (word === undefined) {
      const closest = this.#closestWords(item, this.#subjectProbes ??= [new SignProbe(bearsOn!)]);
      this.#subjectWords.set(item, word = closest ? closest[0] - WORD_FLOOR : -1);
    }
    return Math.max(ofSentences, word * stretch * 2 * this.#subjectWeight);
  }

  /** The cheaper part of `bearing`. */
  bearingOfSentences(item: Item): number {
    if (this.#subjectWeight === 0 || isAssistant(item)) return 0;
    const { passageFloor, stretch } = this.calibration;
    const cosine = this.#best(item, this.#bearsOn, this.#bearings);
    return cosine > -1 ? (cosine - passageFloor) * stretch * 2 * this.#subjectWeight : 0;
  }

  /** How close it is to the query, or to what bears on the query's subject. */
  nearness(item: Item): number {
    return this.closeness(item) + Math.max(0, this.bearing(item)) / 2;
  }

  /** How far a cosine is above the ordinary, in units of three standard deviations, so that any embedder will do. */
  #scaledCosine(cosine: number): number {
    if (!(cosine > -1)) return 0;
    const { mean, spread } = this.#baseline ??= this.#sampleBaseline();
    return (cosine - mean) / spread / 3;
  }

  meaning(item: Item): number {
    return this.#scaledCosine(this.cosine(item));
  }

  /** Of its first chunk as a whole, which takes one cosine however many statements it has. */
  meaningOfStart(item: Item): number {
    return this.#scaledCosine(this.cosineAt(item.row));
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

  /** The share of the query's weight that these terms have. */
  share(mask: number): number {
    let share = 0;
    for (let rest = mask; rest !== 0; rest &= rest - 1) share += this.#bitWeights[31 - Math.clz32(rest & -rest)];
    return share;
  }

  /** The share of the query that it has, leaving aside words like "like" and "tell". */
  subjectShare(item: Item): number {
    return this.share(this.mask(item) & this.#subjectMask) / (this.share(this.#subjectMask) || 1);
  }

  /** The share of the query found within `reach` messages, each term counting less the further off it is. */
  coverageAround(item: Item, reach: number, fade: number): number {
    const { thread, at } = item;
    let seen = this.mask(item);
    let coverage = this.share(seen);
    if (!item.role) return coverage;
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
    matches = this.#closestWords(item, this.probes);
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
    const worth = (row: number): number =>
      this.bm25[row] / words + this.#scaledCosine(this.#bestAt(row, this.vector, this.#bestCosines));
    return rowsOf(item).reduce((best, row) => worth(row) > worth(best) ? row : best);
  }

  /** The terms of the chunk with the best BM25, in order. */
  terms(item: Item): string[] {
    if (!item.laterRows) return this.traits(item).terms[0] ??= tokenize(item.passage.text);
    const words = this.words(item);
    const rows = rowsOf(item);
    const chunk = rows.findIndex((row) => this.bm25[row] === words);
    return this.traits(item).terms[chunk] ??= tokenize(this.index.rows[rows[chunk]]!.text);
  }

  #closestWords({ row, laterRows }: Item, probes: readonly SignProbe[]): number[] | null {
    const { slots, vectors: { wordSigns, wordStarts, wordEnds } } = this.index;
    const slot = slots[row];
    if (laterRows || slot < 0 || wordEnds[slot] === wordStarts[slot]) return null;
    const start = wordStarts[slot];
    const count = (wordEnds[slot] - start) / SIGN_WORDS | 0;
    return probes.map((probe) => Math.max(0, 1 - 2 * probe.fewest(wordSigns, start, count) / probe.counted));
  }

  #best({ row, laterRows }: Item, vector: DotProbe | null, known: Float32Array): number {
    let best = this.#bestAt(row, vector, known);
    if (laterRows) { for (const later of laterRows) best = Math.max(best, this.#bestAt(later, vector, known)); }
    return best;
  }

  #bestAt(row: number, vector: DotProbe | null, known: Float32Array): number {
    if (!vector) return -1;
    if (known[row] !== UNKNOWN) return known[row];
    const { slots, vectors } = this.index;
    const slot = slots[row];
    let best = -1;
    for (let at = 0; slot >= 0 && at <= vectors.statementCounts[slot]; at++) {
      const cosine = at === 0 && vector === this.vector ? this.cosineAt(row) : vectors.cosine(slot + at, vector);
      if (cosine > best) best = cosine;
    }
    return known[row] = best;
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
