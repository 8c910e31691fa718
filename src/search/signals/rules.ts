// What users expect and the benchmarks barely ask. These are added to the fitted score with set weights.

import { isWithin } from "../ranking/periods.ts";
import { isAssistant } from "../ranking/threads.ts";
import { KIN } from "../ranking/traits.ts";
import type { Signals } from "./signal.ts";

export const RULE_SIGNALS: Signals = {
  /** "What did you recommend?" */
  assistant_addressed: {
    measure: ({ question }) => question.wants.assistant && ((item) => item.passage.message?.role === "assistant"),
  },
  /** Whoever searches for bare words wants the passage that has them, not the one that answers it. */
  keywords: {
    measure: (evidence) => !evidence.question.wants.answer && ((item) => evidence.share(evidence.mask(item)) ** 2),
  },
  /** In a short history, a greeting's manner and neighbours could otherwise put it above the plain answer. */
  every_word: { measure: (evidence) => (item) => evidence.share(evidence.mask(item)) ** 4 },
  /** The vectors of another language are rougher than those that the weights were fitted to, and its words no worse. */
  foreign_words: {
    measure: (evidence) => evidence.question.isForeign && ((item) => evidence.share(evidence.mask(item)) ** 2),
  },
  /** "Last week" leaves less doubt about when something was said than a date does, which may be what it was about. */
  in_relative_period: {
    measure: ({ question: { dating }, index }) =>
      dating?.relative === true && ((item) => isWithin(dating.periods, index.times[item.row])),
  },
  /** "Tell me about my family" is answered by "Dad turns 70", more than by whatever has the word. */
  names_relative: {
    measure: ({ question }) => question.wants.family && ((item) => !isAssistant(item) && KIN.test(item.passage.text)),
  },
  /** A fact, an episode, a case or a skill has already been judged worth keeping. */
  distilled: { measure: () => (item) => item.passage.message === undefined },
};
