// How close the item and the messages around it are to the query in meaning.

import type { Evidence } from "../ranking/evidence.ts";
import type { Item } from "../ranking/threads.ts";
import { beside, inTurn, type Signal, type Signals } from "./signal.ts";

/** A word counts this much when it is in the message before, the one before that, or the one after. */
const NEARBY_WORD = 0.9;

export const MEANING_SIGNALS: Signals = {
  meaning: { needs: "vectors", measure: (evidence) => (item) => evidence.meaning(item) },
  /** A user's statement that bears on the query's subject, though it may be nothing like the query. */
  bears_on: { needs: "vectors", measure: (evidence) => (item) => evidence.bearing(item) },
  meaning_of_start: { needs: "vectors", measure: (evidence) => (item) => evidence.meaningOfStart(item) },
  meaning_before: around((item, meaning) => beside(item, -1, meaning)),
  /** A short answer has its meaning from the question. */
  meaning_of_question: around((item, meaning, evidence) =>
    inTurn(item, -1, (other) => evidence.traits(other).asks ? meaning(other) : 0)
  ),
  meaning_around: around((item, meaning) => {
    let sum = 0;
    for (let far = 1; far <= 4; far++) sum += (beside(item, -far, meaning) + beside(item, far, meaning)) / (2 + far);
    return sum;
  }),
  /** It goes on with what the message before it was about. */
  continues: around((item, _, evidence) =>
    beside(item, -1, (other) => item.continuity ||= evidence.likeness(item, other))
  ),
  /** Each word of the query against the closest word in and around the item, so that "pets" meets "turtles". */
  word_meanings_near: {
    needs: "word_vectors",
    against: "gap",
    measure: (evidence) => (item) => {
      const best = evidence.wordMatches(item)?.slice();
      if (!best) return NaN;
      for (
        let at = Math.max(0, item.at - 2);
        at <= item.at + 1 && at < item.thread.length && item.role;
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
      const meaning = (other: Item): number => evidence.meaningOfStart(other);
      return (item) => read(item, meaning, evidence);
    },
  };
}
