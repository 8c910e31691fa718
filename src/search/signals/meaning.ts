// How close the item and the messages around it are to the query in meaning.

import { addScaled } from "../../support/vectors.ts";
import type { Evidence } from "../ranking/evidence.ts";
import { isAssistant, type Item } from "../ranking/threads.ts";
import { beside, type Signal, type Signals } from "./signal.ts";

const FEEDBACK_ITEMS = 5;
/** A word counts this much when it is in the message before, the one before that, or the one after. */
const NEARBY_WORD = 0.9;

export const MEANING_SIGNALS: Signals = {
  meaning: { needs: "vectors", measure: (evidence) => (item) => evidence.meaning(item) },
  meaning_place: { needs: "vectors", against: "place", measure: (evidence) => (item) => evidence.cosine(item) },
  /** A user's statement that bears on the query's subject, though it may be nothing like the query. */
  bears_on: { needs: "vectors", measure: (evidence) => (item) => isAssistant(item) ? 0 : evidence.bearing(item) },
  meaning_of_start: {
    needs: "vectors",
    measure: (evidence) => (item) => evidence.standing(evidence.cosineAt(item.row)),
  },
  meaning_before: around((item, meaning) => beside(item, -1, meaning)),
  meaning_around: around((item, meaning) => {
    let sum = 0;
    for (let far = 1; far <= 4; far++) sum += (beside(item, -far, meaning) + beside(item, far, meaning)) / (2 + far);
    return sum;
  }),
  /** It goes on with what the message before it was about. */
  continues: around((item, _, evidence) =>
    beside(item, -1, (other) => item.continuity ||= evidence.likeness(item, other))
  ),
  /** It is like the other best candidates, which finds the rest of a list. */
  like_the_best: {
    needs: "vectors",
    against: "gap",
    measure({ index }, candidates) {
      const centre = new Float32Array(index.vectors.width);
      const ownParts = new Map<Item, number>();
      let total = 0;
      for (const { item, rough } of candidates.slice(0, FEEDBACK_ITEMS)) {
        const vector = index.vectorOf(item.row);
        const weight = Math.exp(2 * (rough - candidates[0].rough));
        if (vector) addScaled(centre, vector, weight);
        ownParts.set(item, weight);
        total += weight;
      }
      return (item) => {
        const slot = index.slots[item.row];
        return slot < 0 ? NaN : (index.vectors.cosine(slot, centre) - (ownParts.get(item) ?? 0)) / total;
      };
    },
  },
  /** Each word of the query against the closest word in and around the item, so that "pets" meets "turtles". */
  word_meanings_near: {
    needs: "word_vectors",
    against: "gap",
    measure: (evidence) => (item) => {
      const best = evidence.wordMatches(item)?.slice();
      if (!best) return NaN;
      for (
        let at = Math.max(0, item.at - 2);
        at <= item.at + 1 && at < item.thread.length && item.passage.message;
        at++
      ) {
        const matches = evidence.wordMatches(item.thread[at]) ?? [];
        for (let probe = 0; probe < matches.length; probe++) {
          best[probe] = Math.max(best[probe], NEARBY_WORD * matches[probe]);
        }
      }
      return best.reduce((sum, match, at) => sum + match * evidence.probeWeights[at], 0);
    },
  },
};

function around(read: (item: Item, meaning: (other: Item) => number, evidence: Evidence) => number): Signal {
  return {
    needs: "vectors",
    messagesOnly: true,
    measure(evidence) {
      const meaning = (other: Item): number => evidence.meaning(other);
      return (item) => read(item, meaning, evidence);
    },
  };
}
