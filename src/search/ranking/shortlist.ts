// The first stage: from all of an owner's rows to the hundred or so items that are worth a close look.

import type { Passage } from "../index/passages.ts";
import { takeBestRows } from "./best_rows.ts";
import type { Evidence } from "./evidence.ts";
import { isWithin, sincePeriod, WEEK_MS } from "./periods.ts";
import { isAssistant, type Item } from "./threads.ts";

/** The scan of signs is rough, so it passes on more rows than BM25 does, and more again from a large index. */
const SCAN_SURPLUS = 1.3;
const ROWS_PER_EXTRA = 500;
/** The best this many bring the messages around them along: an answer often shares no word with its question. */
const ANCHORS = 24;
const AROUND = [-2, -1, 1, 2, 3];
const ROUGH = { words: 0.3, meaning: 0.9, speaker: 0.8, assistant: -1, date: 1.4, substance: 0.35, novelty: 0.15 };

export interface Selection {
  /** The least cosine of a passage that shares no word with the query. */
  radius: number;
  /** Nothing for a query that memory has nothing to say to, and otherwise only what has to do with it. */
  onlyRelated?: boolean;
  admits(passage: Passage): boolean;
  /** Rows outside these are known not to be admitted. */
  within?: readonly number[];
  /** How many items to rank. */
  depth: number;
  /** Beyond those, the best of each further group is ranked until there are this many groups. */
  groups: number;
}

export interface Candidate {
  item: Item;
  /** A rough score, from a few cheap signals. */
  rough: number;
}

/** The best items by one score a row. */
export function bestItems(
  { index }: Evidence,
  scores: Float32Array,
  { admits, within, depth, groups }: Omit<Selection, "radius" | "onlyRelated">,
): Item[] {
  const quota = new Quota(depth, groups);
  const rowAt = (at: number): number => within?.[at] ?? at;
  takeBestRows(
    within ? Float32Array.from(within, (row) => scores[row]) : scores,
    depth,
    (at) => admits(index.rows[rowAt(at)]!),
    (at) => quota.offer(index.items[rowAt(at)]!),
  );
  return [...quota.taken];
}

/** The items closest in meaning, roughly in order. */
export function closestItems(evidence: Evidence, scan: Float32Array, selection: Selection): Item[] {
  const depth = selection.depth * SCAN_SURPLUS + scan.length / ROWS_PER_EXTRA;
  return bestItems(evidence, scan, { ...selection, depth })
    .filter((item) =>
      evidence.cosineAt(item.row) > selection.radius ||
      (evidence.cosine(item) > -1 && evidence.cosine(item) >= selection.radius)
    );
}

/** Best first by rough score. */
export function shortlist(evidence: Evidence, selection: Selection): Candidate[] {
  const byWords = bestItems(evidence, evidence.bm25, selection);
  const bestWords = byWords.length > 0 ? evidence.words(byWords[0]) : 1;
  const scan = evidence.scan();
  const pool = new Set([
    ...byWords,
    ...closestItems(evidence, scan, selection),
    ...datedItems(evidence, scan, bestWords, selection),
  ]);
  const judge = roughJudge(evidence, byWords, bestWords);
  const candidates = [...pool].map(judge).sort(byRough);
  for (const { item } of candidates.slice(0, ANCHORS)) {
    for (const offset of item.passage.message ? AROUND : []) {
      const near = item.thread[item.at + offset];
      if (!near || pool.has(near) || !selection.admits(near.passage)) continue;
      pool.add(near);
      candidates.push(judge(near));
    }
  }
  const quota = new Quota(selection.depth, selection.groups);
  candidates.sort(byRough).every(({ item }) => quota.offer(item));
  return candidates.filter(({ item }) => quota.taken.has(item));
}

/** The cheapest of the signals that matter most, with weights from a linear fit. */
function roughJudge(evidence: Evidence, byWords: Item[], bestWords: number): (item: Item) => Candidate {
  const { question: { dating, wants, named }, index: { times, postings } } = evidence;
  // A question about a named speaker is direct, and is spared the cost of every statement's cosines here.
  const meaningOf = (item: Item): number =>
    named.length > 0 ? evidence.meaningOfStart(item) : evidence.meaning(item) + evidence.bearingOfSentences(item);
  const coverageOf = (item: Item): number => evidence.coverageAround(item, 5, 0.9);
  const bestCoverage = Math.max(1e-9, ...byWords.slice(0, 10).map(coverageOf));
  return (item) => ({
    item,
    rough: Math.min(1.2, coverageOf(item) / bestCoverage) + ROUGH.words * evidence.words(item) / bestWords +
      ROUGH.meaning * meaningOf(item) +
      ROUGH.speaker * Number(nameRank(evidence, item) === 0) +
      ROUGH.assistant * Number(isAssistant(item) && !wants.assistant && !wants.summary) +
      ROUGH.date * (dating ? sincePeriod(dating.periods, times[item.row]) : 0) +
      ROUGH.substance * Math.min(2.5, Math.log1p(postings.lengths[item.row])) +
      ROUGH.novelty * Math.min(3, Math.log1p(postings.novelties[item.row])),
  });
}

function byRough(one: Candidate, other: Candidate): number {
  return other.rough - one.rough;
}

/** Which of the query's names is the item's speaker, from 0, or -1. What is not a message has to mention them. */
export function nameRank(evidence: Evidence, item: Item): number {
  const { named, nameTerms } = evidence.question;
  const { speaker } = item;
  if (named.length === 0) return -1;
  if (speaker === undefined) return evidence.terms(item).includes(nameTerms[0]) ? 0 : -1;
  return named.findIndex((speakers) => speakers.includes(speaker));
}

/** The best items from the query's periods and the week after. It uses the scan up. */
function datedItems(evidence: Evidence, scan: Float32Array, bestWords: number, selection: Selection): Item[] {
  const { index: { times }, question: { dating }, bm25 } = evidence;
  if (!dating) return [];
  const { periods } = dating;
  for (let row = 0; row < scan.length; row++) {
    let bonus = 0;
    for (let at = 0; at < periods.length; at++) {
      const { start, end } = periods[at];
      if (times[row] >= start && times[row] < end + WEEK_MS) bonus = times[row] < end ? 0.1 : 0.05;
    }
    scan[row] = bonus && scan[row] + bonus + 0.2 * bm25[row] / bestWords;
  }
  return bestItems(evidence, scan, { ...selection, depth: selection.depth / 2, groups: 0 }).filter((item) =>
    evidence.cosine(item) >= selection.radius || (dating.isAll && isWithin(periods, times[item.row]))
  );
}

/** Takes the first `depth` items that it is offered, and then those of new groups until it has `groups`. */
class Quota {
  readonly taken = new Set<Item>();
  readonly #groups = new Set<string>();

  constructor(private readonly depth: number, private readonly groups: number) {}

  /** False once it is full. */
  offer(item: Item): boolean {
    if (this.taken.size < this.depth || !this.#groups.has(item.passage.group.id)) this.taken.add(item);
    if (this.groups > 0) this.#groups.add(item.passage.group.id);
    return this.taken.size < this.depth || this.#groups.size < this.groups;
  }
}
