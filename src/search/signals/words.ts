// Where the query's own words are: in the item, around it, and in the question that it answers.

import type { Evidence } from "../ranking/evidence.ts";
import type { Candidate } from "../ranking/shortlist.ts";
import type { Item } from "../ranking/threads.ts";
import { beside, byThread, inTurn, type Signal, type Signals } from "./signal.ts";

export const WORD_SIGNALS: Signals = {
  words: { against: "best", measure: (evidence) => (item) => evidence.words(item) },
  words_place: { against: "place", measure: (evidence) => (item) => evidence.words(item) },
  coverage: { measure: (evidence) => (item) => evidence.share(evidence.mask(item)) },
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
  /** The words come up here, and were not in the messages just before. */
  raises_subject: {
    messagesOnly: true,
    against: "best",
    measure: (evidence) => (item) => {
      let fresh = evidence.mask(item);
      for (let at = Math.max(0, item.at - 4); at < item.at; at++) fresh &= ~evidence.mask(item.thread[at]);
      return evidence.share(fresh);
    },
  },
  asks_about_it: asked(0),
  answers_it: asked(-1),
  words_own_turn: inTurnAt(0),
  words_turn_before: inTurnAt(-1),
  words_own_last_turn: inTurnAt(-2),
  words_own_next_turn: inTurnAt(2),
  words_around: {
    messagesOnly: true,
    measure(evidence, candidates) {
      const words = relativeWords(evidence, candidates);
      return (item) => {
        let sum = 0;
        for (let distance = 1, weight = 0.2; distance <= 6; distance++, weight *= 0.8) {
          sum += weight * (beside(item, -distance, words) + beside(item, distance, words));
        }
        return sum;
      };
    },
  },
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

/** How much of the query is in a question that the item asks (0), or that the turn before it does (-1). */
function asked(offset: 0 | -1): Signal {
  return {
    messagesOnly: true,
    measure(evidence, candidates) {
      const best = candidates.reduce((most, { item }) => Math.max(most, evidence.share(evidence.mask(item))), 1e-9);
      const share = (item: Item): number => Math.min(1, evidence.share(evidence.askedMask(item)) / best);
      return offset === 0 ? share : (item) => inTurn(item, offset, share);
    },
  };
}
