// Where the query's own words are: in the item and around it.

import { bitOf, type Evidence } from "../ranking/evidence.ts";
import type { Candidate } from "../ranking/shortlist.ts";
import type { Item } from "../ranking/threads.ts";
import { byThread, inTurn, type Signal, type Signals } from "./signal.ts";

/** This many pairs of words in the query's order make a whole phrase. */
const PHRASE_PAIRS = 2;
const OPENING_TERMS = 12;

export const WORD_SIGNALS: Signals = {
  words: { against: "best", measure: (evidence) => (item) => evidence.words(item) },
  rarest_word: {
    measure: (evidence) => (item) => evidence.share(evidence.mask(item) & -evidence.mask(item)) / evidence.share(1),
  },
  coverage_near: { against: "best", measure: (evidence) => (item) => evidence.coverageAround(item, 2, 0.85) },
  coverage_wide: { against: "best", measure: (evidence) => (item) => evidence.coverageAround(item, 8, 0.9) },
  coverage_cell: {
    against: "best",
    measure: (evidence) =>
      byThread((thread) => evidence.share(thread.reduce((mask, item) => mask | evidence.mask(item), 0))),
  },
  phrase: {
    measure(evidence) {
      const { sequence } = evidence.question;
      const followers = Map.groupBy(sequence.keys(), (at) => sequence[at]);
      return (item) => {
        const mask = evidence.mask(item);
        if ((mask & (mask - 1)) === 0) return 0;
        const terms = evidence.terms(item);
        const pairs = new Set<number>();
        for (let at = 1; at < terms.length && pairs.size < PHRASE_PAIRS; at++) {
          const pair = followers.get(terms[at - 1])?.find((place) => sequence[place + 1] === terms[at]);
          if (pair !== undefined) pairs.add(pair);
        }
        return pairs.size / PHRASE_PAIRS;
      };
    },
  },
  /** A long message names its subject first, and goes on to touch on many others. */
  opening_words: {
    against: "best",
    measure(evidence) {
      const bits = new Map(evidence.question.terms.map(({ term }, at) => [term, bitOf(at)]));
      return (item) => {
        const mask = evidence.mask(item);
        if (mask === 0 || evidence.length(item) <= OPENING_TERMS) return evidence.share(mask);
        const terms = evidence.terms(item);
        let opening = 0;
        for (let at = 0; at < OPENING_TERMS; at++) opening |= bits.get(terms[at]) ?? 0;
        return evidence.share(opening);
      };
    },
  },
  words_own_turn: inTurnAt(0),
  words_own_last_turn: inTurnAt(-2),
};

function relativeWords(evidence: Evidence, candidates: readonly Candidate[]): (item: Item) => number {
  const best = candidates.reduce((most, { item }) => Math.max(most, evidence.words(item)), 1e-9);
  return (item) => Math.min(1, evidence.words(item) / best);
}

function inTurnAt(offset: number): Signal {
  return {
    messagesOnly: true,
    measure(evidence, candidates) {
      const words = relativeWords(evidence, candidates);
      return (item) => inTurn(item, offset, words);
    },
  };
}
