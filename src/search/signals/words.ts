// Where the query's own words are: in the item and around it.

import { bitOf, type Evidence } from "../ranking/evidence.ts";
import type { Candidate } from "../ranking/shortlist.ts";
import type { Item } from "../ranking/threads.ts";
import { byThread, inTurn, type Signal, type Signals } from "./signal.ts";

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
        for (let at = 1; at < terms.length; at++) {
          const pair = followers.get(terms[at - 1])?.find((place) => sequence[place + 1] === terms[at]);
          if (pair !== undefined) pairs.add(pair);
        }
        return Math.min(pairs.size, 2) / 2;
      };
    },
  },
  /** A long message names its subject first, and goes on to touch on many others. */
  opening_words: {
    against: "best",
    measure(evidence) {
      const { terms } = evidence.question;
      return (item) => {
        const mask = evidence.mask(item);
        if (mask === 0 || evidence.length(item) <= OPENING_TERMS) return evidence.share(mask);
        const opening = evidence.terms(item).slice(0, OPENING_TERMS);
        return evidence.share(terms.reduce((own, { term }, at) => opening.includes(term) ? own | bitOf(at) : own, 0));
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
