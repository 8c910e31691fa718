// The first stage: from all of an owner's rows to the hundred or so items that are worth a close look.

import { speakerOf } from "../memory/message.ts";
import { takeBestRows } from "./best_rows.ts";
import type { Evidence } from "./evidence.ts";
import type { Passage } from "./passages.ts";
import type { Period } from "./periods.ts";
import type { Item } from "./threads.ts";

const WEEK_MS = 7 * 86_400_000;
/** The scan of signs is rough, so it passes on more rows than BM25 does, and more again from a large index. */
const SCAN_SURPLUS = 1.6;
const ROWS_PER_EXTRA = 500;
/** The best this many bring the messages around them along: an answer often shares no word with its question. */
const ANCHORS = 24;
const AROUND = [-1, 1, 2, 3];
const ROUGH = { meaning: 1.5, speaker: 0.8, assistant: -0.7, date: 0.9, length: 0.08, neighbour: 0.5 };

export interface Selection {
  /** The least cosine of a passage that shares no word with the query. */
  radius: number;
  admits(passage: Passage): boolean;
  /** How many items to rank. */
  depth: number;
  /** Beyond those, the best of each further group is ranked until there are this many groups. */
  groups: number;
}

export interface Candidate {
  item: Item;
  /** A rough score, from the item alone. */
  rough: number;
}

/** The best items by one score a row. */
export function bestItems(
  { index }: Evidence,
  scores: Float32Array,
  { admits, depth, groups }: Omit<Selection, "radius">,
): Item[] {
  const quota = new Quota(depth, groups);
  takeBestRows(scores, depth, (row) => admits(index.rows[row]!), (row) => quota.offer(index.items[row]!));
  return [...quota.taken];
}

/** The items closest in meaning, roughly in order. */
export function closestItems(evidence: Evidence, scan: Float32Array, selection: Selection): Item[] {
  const depth = selection.depth * SCAN_SURPLUS + scan.length / ROWS_PER_EXTRA;
  return bestItems(evidence, scan, { ...selection, depth })
    .filter((item) => evidence.cosine(item) > -1 && evidence.cosine(item) >= selection.radius);
}

/** Best first by rough score. */
export function shortlist(evidence: Evidence, selection: Selection): Candidate[] {
  const { question: { dating, wants }, index } = evidence;
  const byWords = bestItems(evidence, evidence.bm25, selection);
  const scan = evidence.scan();
  const pool = new Set([...byWords, ...closestItems(evidence, scan, selection)]);
  const bestWords = byWords.length > 0 ? evidence.words(byWords[0]) : 1;
  if (dating) {
    keepPeriods(scan, evidence, bestWords);
    const dated = bestItems(evidence, scan, { ...selection, depth: selection.depth / 2, groups: 0 });
    // "What happened yesterday?" has no subject to be related to.
    const isOpen = evidence.question.terms.length <= dating.phrase.split(" ").length + 1;
    for (const item of dated) if (isOpen || evidence.cosine(item) >= selection.radius) pool.add(item);
  }

  const roughOf = (item: Item): number =>
    evidence.words(item) / bestWords + ROUGH.meaning * evidence.meaning(item) +
    ROUGH.speaker * Number(nameRank(evidence, item) === 0) +
    ROUGH.assistant * Number(isAssistant(item) && !wants.assistant) +
    ROUGH.date * (dating ? sincePeriod(dating.periods, index.times[item.rows[0]]) : 0) +
    ROUGH.length * Math.min(3, Math.log1p(index.postings.lengths[item.rows[0]]));
  const entries = new Map<Item, Candidate & { lent: number }>();
  const enter = (item: Item): Candidate & { lent: number } => {
    const entry = entries.get(item) ?? { item, rough: roughOf(item), lent: 0 };
    entries.set(item, entry);
    return entry;
  };
  for (const { item, rough } of [...pool].map(enter).sort((a, b) => b.rough - a.rough).slice(0, ANCHORS)) {
    for (const offset of item.passage.message ? AROUND : []) {
      const near = item.thread[item.at + offset];
      if (!near || !selection.admits(near.passage)) continue;
      const entry = enter(near);
      entry.lent = Math.max(entry.lent, ROUGH.neighbour * (rough - entry.rough));
    }
  }
  const quota = new Quota(selection.depth, selection.groups);
  [...entries.values()].sort((a, b) => b.rough + b.lent - a.rough - a.lent).every(({ item }) => quota.offer(item));
  return [...quota.taken].map(enter).sort((a, b) => b.rough - a.rough);
}

export function isAssistant({ passage: { message } }: Item): boolean {
  return message !== undefined && message.role !== "user";
}

/** Which of the query's names is the item's speaker, from 0, or -1. What is not a message has to mention them. */
export function nameRank(evidence: Evidence, item: Item): number {
  const { named, nameTerms } = evidence.question;
  const { message } = item.passage;
  if (named.length === 0) return -1;
  if (!message) return evidence.terms(item).includes(nameTerms[0]) ? 0 : -1;
  return named.findIndex((speakers) => speakers.includes(speakerOf(message)));
}

/** 1 within a period, fading over the weeks after it, since people tell of things later. */
export function sincePeriod(periods: Period[], time: number): number {
  let best = 0;
  for (const { start, end } of periods) if (time >= start) best = Math.max(best, fading(time - end));
  return best;
}

/** The same for the weeks before it, when people tell of their plans. */
export function untilPeriod(periods: Period[], time: number): number {
  let best = 0;
  for (const { start, end } of periods) if (time < end) best = Math.max(best, fading(start - time));
  return best;
}

function fading(ms: number): number {
  return Math.exp(-Math.max(0, ms) / WEEK_MS);
}

/** Turns the scan into a score of the rows from the query's periods and the week after, and zero for the rest. */
function keepPeriods(scan: Float32Array, { index: { times }, question, bm25 }: Evidence, bestWords: number): void {
  const { periods } = question.dating!;
  for (let row = 0; row < scan.length; row++) {
    let bonus = 0;
    for (let at = 0; at < periods.length; at++) {
      const { start, end } = periods[at];
      if (times[row] >= start && times[row] < end + WEEK_MS) bonus = times[row] < end ? 0.1 : 0.05;
    }
    scan[row] = bonus && scan[row] + bonus + 0.2 * bm25[row] / bestWords;
  }
}

/** Takes the first `depth` items that it is offered, and then those of new groups until it has `groups`. */
class Quota {
  readonly taken = new Set<Item>();
  readonly #groups = new Set<string>();

  constructor(private readonly depth: number, private readonly groups: number) {}

  /** False once it is full. */
  offer(item: Item): boolean {
    const { id } = item.passage.group;
    if (this.taken.size < this.depth || !this.#groups.has(id)) this.taken.add(item);
    if (this.groups > 0) this.#groups.add(id);
    return this.taken.size < this.depth || this.#groups.size < this.groups;
  }
}
