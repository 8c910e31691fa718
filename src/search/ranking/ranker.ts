import type { Encoding } from "../../providers/models/encoding.ts";
import { readPackaged } from "../../support/settings/packaged.ts";
import type { OwnerIndex } from "../index/owner_index.ts";
import type { Passage } from "../index/passages.ts";
import { type Level, levelOf, LEVELS, measure } from "../signals/mod.ts";
import { Blend, type BlendWeights } from "./blend.ts";
import { Evidence } from "./evidence.ts";
import { isWithin } from "./periods.ts";
import type { Question } from "./question.ts";
import { bestItems, type Candidate, closestItems, type Selection, shortlist } from "./shortlist.ts";
import type { Item } from "./threads.ts";
import { liftsForUpdates } from "./updates.ts";

/** A logit of `MIDPOINT` scores a half, if the query is well matched at all. */
const MIDPOINT = 3;
const SOFTNESS = 3;
/** In another language, every keyword match scores above this and every other passage below. */
const FILLER_CEILING = 0.1;
const HALF_SCORE_BM25 = 2;

type Share = [signal: string, share: number];

export interface Hit {
  /** An item appears once, as its best chunk. */
  passage: Passage;
  score: number;
  /** It has one of the query's words. */
  matchedWords: boolean;
  /** Each signal's part in what the hit is ranked by. */
  explain(): Record<string, number>;
}

export interface Reading {
  index: OwnerIndex;
  question: Question;
  /** Null when there is none to be had: only keywords then count. */
  encoding: Encoding | null;
  /** The least cosine of related texts, for the embedder. */
  relatedCosine: number;
}

/** The content of `config/ranking.json`. */
export interface RankingWeights {
  rules: Record<string, number>;
  blends: Record<Level, BlendWeights>;
}

export class Ranker {
  static #packaged: Ranker | undefined;
  readonly #rules: Record<string, number>;
  readonly #blends: Map<Level, Blend>;

  constructor({ rules, blends }: RankingWeights) {
    this.#rules = rules;
    this.#blends = new Map(LEVELS.map((level) => [level, new Blend(blends[level])]));
  }

  static get packaged(): Ranker {
    return Ranker.#packaged ??= new Ranker(JSON.parse(readPackaged("ranking.json")));
  }

  /** The best items by every signal, scored within 0 to 1. */
  rank({ index, question, relatedCosine, encoding }: Reading, selection: Selection): Hit[] {
    const evidence = new Evidence(index, question, encoding);
    const candidates = shortlist(evidence, selection);
    if (candidates.length === 0) return [];
    const blend = this.#blends.get(levelOf(evidence))!;
    const values = measure(blend.names, evidence, candidates);
    const logits = blend.score(values);
    const ruled = this.#ruleShares(evidence, candidates);
    const ranked = candidates
      .map(({ item }, at) => ({ item, at, logit: ruled.reduce((sum, [, shares]) => sum + shares[at], logits[at]) }))
      .sort((a, b) => b.logit - a.logit);
    const lifts = liftsForUpdates(evidence, ranked, relatedCosine);
    const ceiling = confidence(evidence, candidates);
    return ranked.map(({ item, at, logit }) => {
      const lift = lifts.get(item) ?? 0;
      return hitOf(evidence, item, ceiling / (1 + Math.exp((MIDPOINT - logit - lift) / SOFTNESS)), () => [
        ...blend.shares(values, at),
        ...ruled.map(([name, shares]): Share => [name, shares[at]]),
        ["newer_statement", lift],
      ]);
    }).sort(byScore);
  }

  /** What each rule adds to each candidate. */
  #ruleShares(evidence: Evidence, candidates: readonly Candidate[]): [string, Float32Array][] {
    return Object.entries(this.#rules)
      .map(([name, weight]) => [name, measure([name], evidence, candidates).map((value) => weight * value)]);
  }
}

/** Plain BM25. */
export function rankByWords({ index, question }: Reading, selection: Selection): Hit[] {
  const evidence = new Evidence(index, question, null);
  return bestItems(evidence, evidence.bm25, selection).map((item) =>
    plainHit(evidence, item, "words", evidence.words(item))
  );
}

/** Plain cosines. */
export function rankByMeaning({ index, question, encoding }: Reading, selection: Selection): Hit[] {
  const evidence = new Evidence(index, question, encoding);
  return closestItems(evidence, evidence.scan(), selection)
    .map((item) => plainHit(evidence, item, "meaning", Math.max(0, Math.min(1, evidence.cosine(item))))).sort(byScore);
}

/**
 * For a language that the embedder cannot read, and whose manner the signals do not know: the order of BM25, but for
 * a date in the query, within 0 to 1. If any passage will do, those closest in meaning follow, for what that is worth.
 */
export function rankForeign({ index, question, encoding }: Reading, selection: Selection): Hit[] {
  const evidence = new Evidence(index, question, selection.radius > 0 ? null : encoding);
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
function confidence(evidence: Evidence, candidates: readonly Candidate[]): number {
  let best = 0;
  for (const { item } of candidates) {
    best = Math.max(best, 1.5 * evidence.share(evidence.mask(item)), 2 * evidence.cosine(item));
  }
  return Math.max(0.1, Math.min(1, best));
}

function hitOf(evidence: Evidence, item: Item, score: number, shares: () => Share[]): Hit {
  return {
    passage: evidence.index.rows[evidence.bestRow(item)]!,
    score,
    matchedWords: evidence.mask(item) !== 0,
    explain: () => Object.fromEntries(shares().filter(([, share]) => share !== 0).sort((a, b) => b[1] - a[1])),
  };
}

function plainHit(evidence: Evidence, item: Item, signal: string, score: number): Hit {
  return hitOf(evidence, item, score, () => [[signal, score]]);
}

function byScore(one: Hit, other: Hit): number {
  return other.score - one.score;
}
