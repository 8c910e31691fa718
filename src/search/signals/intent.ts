// Whether the item is from the person and the time asked about, and holds the kind of thing asked for.

import { isWithin, type Period, sincePeriod, untilPeriod } from "../ranking/periods.ts";
import { nameRank } from "../ranking/shortlist.ts";
import { isAssistant } from "../ranking/threads.ts";
import type { Traits } from "../ranking/traits.ts";
import { type INTENTS, LOOKS_BACK } from "../ranking/wording.ts";
import { byThread, type Signal, type Signals } from "./signal.ts";

export const INTENT_SIGNALS: Signals = {
  speaker: {
    measure: (evidence) => evidence.question.named.length === 1 && ((item) => nameRank(evidence, item) === 0),
  },
  first_named_speaker: {
    measure: (evidence) => evidence.question.named.length > 1 && ((item) => nameRank(evidence, item) === 0),
  },
  /** A long answer touches on everything, so it counts against itself unless the query addresses or names its speaker. */
  assistant: {
    measure: (evidence) =>
      !evidence.question.wants.assistant &&
      ((item) => isAssistant(item) && nameRank(evidence, item) < 0 && Math.min(1, 0.2 + evidence.length(item) / 60)),
  },
  assistant_for_summary: { measure: ({ question }) => question.wants.summary && isAssistant },
  in_period: dated(isWithin),
  since_period: dated(sincePeriod),
  until_period: dated(untilPeriod),
  gives_time: gives("time", ({ hasTime }) => hasTime),
  gives_name: gives("name", ({ hasName }) => hasName),
  /** "My sister moved to Oslo" for "Where do I live?" */
  of_another: {
    measure: (evidence) =>
      !evidence.question.wants.family &&
      ((item) => evidence.traits(item).isOfAnother && evidence.subjectShare(item) === 0),
  },
  /** A taste or a limit, for a choice that it may bear on. */
  guides_advice: {
    measure: (evidence) =>
      evidence.question.wants.advice && ((item) => !isAssistant(item) && evidence.traits(item).isLasting),
  },
  /** For a question about the past: it came before the other best candidates, so it is where the subject came up. */
  said_first: {
    measure({ index: { times }, question }, candidates) {
      if (!LOOKS_BACK.test(question.wording)) return NaN;
      const best = candidates.slice(0, 10).map(({ item }) => times[item.row]);
      return (item) => best.filter((time) => time > times[item.row]).length / 10;
    },
  },
  /** How the best candidate of the item's cell compares with the best of all. */
  cell: {
    measure: (_, candidates) =>
      byThread((thread) => candidates.find(({ item }) => item.thread === thread)!.rough - candidates[0].rough),
  },

  // These are the same for every item. They shift the weight of the others.
  query_wants_list: { measure: ({ question }) => question.wants.list },
  query_wants_advice: { measure: ({ question }) => question.wants.advice },
  query_names_speaker: { measure: ({ question }) => question.named.length > 0 },
  query_is_dated: { measure: ({ question }) => question.dating !== null },
  query_length: { measure: ({ question }) => Math.log1p(Math.min(20, question.terms.length)) },
};

function gives(intent: keyof typeof INTENTS, has: (traits: Traits) => boolean): Signal {
  return { measure: (evidence) => evidence.question.wants[intent] && ((item) => has(evidence.traits(item))) };
}

function dated(read: (periods: Period[], time: number) => number | boolean): Signal {
  return {
    measure: ({ question: { dating }, index }) =>
      dating !== null && ((item) => read(dating.periods, index.times[item.row])),
  };
}
