// Examples for the ranker's two decisions: whether to answer a query at all, and whether a statement is overtaken.

import { Evidence } from "../../src/search/ranking/evidence.ts";
import type { Signs } from "../../src/search/ranking/logistic.ts";
import type { Ranker } from "../../src/search/ranking/ranker.ts";
import { isPlainlyRelated, relatednessSigns } from "../../src/search/ranking/relatedness.ts";
import { type Selection, shortlist } from "../../src/search/ranking/shortlist.ts";
import { type Pair, updatesAmong, updatesAmongAnswers } from "../../src/search/ranking/updates.ts";
import { isSmallTalk } from "../../src/search/ranking/wording.ts";
import { MESSAGES, type Trial } from "./trials.ts";

/** Each invented person's queries are also put to this many of their messages, as to a new user's memory. */
const FEW = [1, 3, 10];
/** Silence where there was an answer is the worse mistake. */
const ANSWER_WEIGHTS: Record<string, number> = {
  LoCoMo: 0.5,
  Bursts: 0,
  Chats: 0.5,
  BEAM: 3,
  Requests: 3,
  Everyday: 4,
};
const SILENCE_WEIGHTS: Record<string, number> = { unrelated: 1.3, "never said": 1 };
/** Beside a wrong mark: a change that a query asks about, another, and a pair that is only presumed to be none. */
const UPDATE_WEIGHTS = { asked: 6, unasked: 0.5, unlabelled: 0.2 };

export interface Case {
  signs: Signs;
  isTrue: boolean;
  weight: number;
}

export function relatednessCases(ranker: Ranker, trial: Trial): Case[] {
  const { conversation: { set, successors }, evidence, category, reading: { index, question }, text } = trial;
  if (isSmallTalk(text)) return [];
  const caseOf = (isTrue: boolean, weight: number, ids?: string[]): Case[] => {
    const [met, ranked] = rank(ranker, trial, ids ? { ...MESSAGES, admits: ({ id }) => ids.includes(id) } : MESSAGES);
    if (ranked.length === 0 || isPlainlyRelated(met, ranked) !== undefined) return [];
    return [{ signs: relatednessSigns(met, ranked, ids?.length ?? index.size), isTrue, weight }];
  };
  const isAnswered = evidence.length > 0;
  const whole = caseOf(isAnswered, isAnswered ? ANSWER_WEIGHTS[set] : SILENCE_WEIGHTS[category]);
  if (!successors) return whole;
  return whole.concat(FEW.flatMap((count) => {
    const ids = bystanders(trial, count);
    if (!isAnswered) return caseOf(false, 0.5, ids);
    // Other messages of the same person may well bear on the query, so that silence is the less certain.
    return [
      ...caseOf(true, 0.7, [evidence[0], ...ids.slice(1)]),
      ...caseOf(false, (question.wants.advice ? 0.08 : 0.3) / Math.sqrt(count), ids),
    ];
  }));
}

/** Only the invented people's changes are labelled. Nearly all of the other sets' pairs are no change. */
export function updateCases(ranker: Ranker, trial: Trial): Case[] {
  const { conversation: { successors, set, questions }, evidence, category, text } = trial;
  if (category === "unrelated" || set === "Bursts") return [];
  const casesOf = (pairs: Pair[], weight: number, asked = evidence): Case[] =>
    pairs.map(({ earlier: { passage: earlier }, later: { passage: later }, signs }) => {
      const successor = successors?.get(earlier.id);
      const isTrue = successor === later.id;
      const own = isTrue ? UPDATE_WEIGHTS[asked.includes(later.id) ? "asked" : "unasked"] : successor ? 0.3 : 1;
      return { signs, isTrue, weight: weight * own };
    });
  const [met, ranked] = rank(ranker, trial, MESSAGES);
  const cases = casesOf(updatesAmongAnswers(met, ranked), successors ? 1 : UPDATE_WEIGHTS.unlabelled);
  if (!successors) return cases;

  // Once for each person, as for "What do you know about me?"
  if (text === questions[0].text) {
    const items = met.index.items.filter((item) => item !== undefined);
    cases.push(...casesOf(updatesAmong(met, items, Infinity), 0.3, [...successors.values()]));
  }
  const involved = [...evidence, ...[...successors.keys()].filter((id) => evidence.includes(successors.get(id)!))];
  return cases.concat(FEW.flatMap((count) => {
    const ids = [...involved, ...bystanders(trial, count - 1)];
    const few = rank(ranker, trial, { ...MESSAGES, admits: ({ id }) => ids.includes(id) });
    return casesOf(updatesAmongAnswers(...few), 0.25);
  }));
}

/** Some of an invented person's messages that have nothing to do with the question. */
function bystanders({ conversation: { sessions, successors }, evidence, text }: Trial, count: number): string[] {
  const others = sessions.map(([{ message_id }]) => message_id)
    .filter((id) => !evidence.includes(id) && !evidence.includes(successors!.get(id)!));
  return Array.from({ length: count }, (_, at) => others[(text.length * count + 7 * at) % others.length]);
}

function rank(ranker: Ranker, { reading }: Trial, selection: Selection): [Evidence, ReturnType<Ranker["order"]>] {
  const evidence = new Evidence(reading.index, reading.question, reading.encoding);
  return [evidence, ranker.order(evidence, shortlist(evidence, selection))];
}
