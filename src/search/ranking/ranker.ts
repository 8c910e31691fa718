import { RELATED_CLOSENESS } from "../../providers/models/calibration.ts";
import type { Encoding } from "../../providers/models/encoding.ts";
import { readPackaged } from "../../support/packages.ts";
import type { OwnerIndex } from "../index/owner_index.ts";
import type { Passage } from "../index/passages.ts";
import { type Level, levelOf, LEVELS, measure } from "../signals/mod.ts";
import { Blend, type BlendWeights } from "./blend.ts";
import { Evidence } from "./evidence.ts";
import { type Logistic, probability } from "./logistic.ts";
import { isWithin } from "./periods.ts";
import type { Question } from "./question.ts";
import { isPlainlyRelated, nearEnough, relatednessSigns } from "./relatedness.ts";
import { bestItems, type Candidate, closestItems, type Selection, shortlist } from "./shortlist.ts";
import type { Item } from "./threads.ts";
import { type Pair, updatesAmong, updatesAmongAnswers } from "./updates.ts";

/** A logit of `MIDPOINT` scores a half, if the query is well matched at all. */
const MIDPOINT = 3;
const SOFTNESS = 3;
/** In another language, every keyword match scores above this and every other passage below. */
const FILLER_CEILING = 0.1;
const HALF_SCORE_BM25 = 2;
/** A wrong mark is a wrong answer, while a statement that is wrongly brought along costs only a line. */
const CHANCE = { marked: 0.7, markedUnasked: 0.8, brought: 0.25 };
/** An update goes this far above what it overtakes. */
const MARGIN = 0.05;

type Share = [signal: string, share: number];

export interface Hit {
  /** An item appears once, as its best chunk. */
  passage: Passage;
  score: number;
  /** It has one of the query's words. */
  matchedWords: boolean;
  /** How well each of the passage's statements answers. Empty if they have no vectors. */
  statementScores(): number[];
  /** What overtakes it. That is among the hits too. It `isSure` if a chat model said so. */
  successor?: { passage: Passage; since: number; isSure: boolean };
  /** Each signal's part in what the hit is ranked by. */
  explain(): Record<string, number>;
}

/** What can go to another thread. */
export type PortableHit = Omit<Hit, "explain" | "statementScores">;

export interface EncodedQuery {
  index: OwnerIndex;
  question: Question;
  /** Null when there is none to be had: only keywords then count. */
  encoding: Encoding | null;
}

/** The content of `config/ranking.json`. */
export interface RankingWeights {
  rules: Record<string, number>;
  blends: Record<Level, BlendWeights>;
  /** Whether memory has anything to say to a query, and whether one statement overtakes another. */
  related: Logistic;
  overtakes: Logistic;
}

interface Ranked {
  item: Item;
  logit: number;
  shares(): Share[];
}

export class Ranker {
  static #packaged: Ranker | undefined;
  readonly #blends: Map<Level, Blend>;

  constructor(private readonly weights: RankingWeights) {
    this.#blends = new Map(LEVELS.map((level) => [level, new Blend(weights.blends[level])]));
  }

  static get packaged(): Ranker {
    return Ranker.#packaged ??= new Ranker(JSON.parse(readPackaged("ranking.json")));
  }

  /** The best items by every signal, scored within 0 to 1. */
  rank({ index, question, encoding }: EncodedQuery, selection: Selection): Hit[] {
    const evidence = new Evidence(index, question, encoding);
    const ranked = this.order(evidence, shortlist(evidence, selection));
    if (ranked.length === 0) return [];
    const size = ranked.length < selection.depth / 2 ? ranked.length : index.size;
    if (selection.onlyRelated && !this.#isRelated(evidence, ranked, size)) return [];

    const updates = this.#likeliest(updatesAmongAnswers(evidence, ranked));
    const [successors, followers] = [updates(CHANCE.marked), updates(CHANCE.brought)];
    const kept = new Set((selection.onlyRelated ? nearEnough(evidence, ranked, size) : ranked).map(({ item }) => item));
    for (const item of kept) if (followers.has(item)) kept.add(followers.get(item)!);
    const predecessors = new Map([...successors].map(([earlier, later]) => [later, earlier]));
    const { wants, dating } = question;
    const lifts = liftsOf(ranked, wants.former ? predecessors : wants.past || dating ? new Map() : successors);
    const ceiling = confidence(evidence, ranked);
    return ranked.filter(({ item }) => kept.has(item)).map(({ item, logit, shares }) => {
      const lift = lifts.get(item) ?? 0;
      const score = ceiling / (1 + Math.exp((MIDPOINT - logit - lift) / SOFTNESS));
      return hitOf(evidence, item, score, () => [...shares(), ["newer_statement", lift]], successors.get(item));
    }).sort(byScore);
  }

  /** Best first. */
  order(evidence: Evidence, candidates: readonly Candidate[]): Ranked[] {
    if (candidates.length === 0) return [];
    const blend = this.#blends.get(levelOf(evidence))!;
    const values = measure(blend.names, evidence, candidates);
    const logits = blend.score(values);
    const ruled = Object.entries(this.weights.rules)
      .map(([name, weight]) => [name, measure([name], evidence, candidates).map((value) => weight * value)] as const);
    return candidates.map(({ item }, at) => ({
      item,
      logit: ruled.reduce((sum, [, shares]) => sum + shares[at], logits[at]),
      shares: () => [...blend.shares(values, at), ...ruled.map(([name, shares]): Share => [name, shares[at]])],
    })).sort((a, b) => b.logit - a.logit);
  }

  /** For each of the first `checked` statements that another of these overtakes, the likeliest such. */
  successors(evidence: Evidence, items: readonly Item[], checked: number): Map<Item, Item> {
    return this.#likeliest(updatesAmong(evidence, items, checked))(CHANCE.markedUnasked);
  }

  #likeliest(possible: Pair[]): (leastChance: number) => Map<Item, Item> {
    const pairs = possible
      .map(({ earlier, later, signs }) => ({ earlier, later, chance: probability(this.weights.overtakes, signs) }))
      .sort((a, b) => a.chance - b.chance);
    return (least) =>
      new Map(pairs.filter(({ chance }) => chance > least).map(({ earlier, later }) => [earlier, later]));
  }

  #isRelated(evidence: Evidence, ranked: readonly Ranked[], size: number): boolean {
    return isPlainlyRelated(evidence, ranked) ??
      probability(this.weights.related, relatednessSigns(evidence, ranked, size)) > 0.5;
  }
}

/** What to add to logits so that each statement comes just after the one that it is mapped to. */
function liftsOf(ranked: readonly Ranked[], successors: Map<Item, Item>): Map<Item, number> {
  const lifts = new Map<Item, number>();
  const logitOf = (wanted: Item): number => ranked.find(({ item }) => item === wanted)!.logit;
  for (let old of successors.keys()) {
    for (let update = successors.get(old); update; old = update, update = successors.get(old)) {
      const needed = logitOf(old) + (lifts.get(old) ?? 0) + MARGIN - logitOf(update);
      lifts.set(update, Math.max(lifts.get(update) ?? 0, needed));
    }
  }
  return lifts;
}

/** Plain BM25. */
export function rankByWords({ index, question }: EncodedQuery, selection: Selection): Hit[] {
  const evidence = new Evidence(index, question, null);
  return bestItems(evidence, evidence.bm25, selection).map((item) =>
    plainHit(evidence, item, "words", evidence.words(item))
  );
}

/** Plain cosines. */
export function rankByMeaning({ index, question, encoding }: EncodedQuery, selection: Selection): Hit[] {
  const evidence = new Evidence(index, question, encoding);
  return closestItems(evidence, evidence.scan(), selection)
    .filter((item) => !selection.onlyRelated || evidence.closeness(item) >= RELATED_CLOSENESS)
    .map((item) => plainHit(evidence, item, "meaning", Math.max(0, Math.min(1, evidence.cosine(item))))).sort(byScore);
}

/**
 * For a language that the embedder cannot read, and whose manner the signals do not know: the order of BM25, but for
 * a date in the query, within 0 to 1. If any passage will do, those closest in meaning follow, for what that is worth.
 */
export function rankForeign({ index, question, encoding }: EncodedQuery, selection: Selection): Hit[] {
  const evidence = new Evidence(index, question, selection.onlyRelated || selection.radius > 0 ? null : encoding);
  const matched = bestItems(evidence, evidence.bm25, selection);
  const hits = matched.map((item) => {
    const isDated = question.dating && isWithin(question.dating.periods, index.times[item.row]);
    const words = evidence.words(item) * (isDated ? 2 : 1);
    return plainHit(evidence, item, "words", FILLER_CEILING + (1 - FILLER_CEILING) * words / (words + HALF_SCORE_BM25));
  });
  const fillers = closestItems(evidence, evidence.scan(), selection).filter((item) => evidence.mask(item) === 0)
    .map((item) => plainHit(evidence, item, "meaning", FILLER_CEILING * Math.max(0, evidence.cosine(item))));
  return [...hits, ...fillers].sort(byScore);
}

/** Signals compare candidates with each other. This says whether even the best is a match, so that `min_score` can. */
function confidence(evidence: Evidence, ranked: readonly Ranked[]): number {
  let best = 0;
  for (const { item } of ranked) {
    best = Math.max(best, 1.5 * evidence.subjectShare(item), evidence.nearness(item));
  }
  return Math.max(0.1, Math.min(1, best));
}

export function hitOf(evidence: Evidence, item: Item, score: number, shares: () => Share[], successor?: Item): Hit {
  const row = evidence.bestRow(item);
  return {
    passage: evidence.index.rows[row]!,
    statementScores: () => evidence.statementScores(row),
    successor: successor && { passage: successor.passage, since: evidence.index.times[successor.row], isSure: false },
    score,
    matchedWords: evidence.mask(item) !== 0,
    explain: () => Object.fromEntries(shares().filter(([, share]) => share !== 0).sort((a, b) => b[1] - a[1])),
  };
}

export function portable({ explain: _, statementScores: __, ...hit }: Hit): PortableHit {
  return hit;
}

function plainHit(evidence: Evidence, item: Item, signal: string, score: number): Hit {
  return hitOf(evidence, item, score, () => [[signal, score]]);
}

function byScore(one: Hit, other: Hit): number {
  return other.score - one.score;
}
