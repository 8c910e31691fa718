// Whether memory has anything to say to a query, and which of the candidates are near enough to be said.

import type { Evidence } from "./evidence.ts";
import type { Signs } from "./logistic.ts";
import { isWithin } from "./periods.ts";
import { isAssistant, type Item } from "./threads.ts";

/** The best this many are looked at. */
const LOOKED_AT = 10;
/** Without vectors: the share of the query that a passage must have. */
const LEAST_COVERAGE = 0.2;
/** A passage is served if it is this close, or this close as a share of the best, or is beside one that is. */
const NEAR = { closeness: 0.6, shareOfBest: 0.5 };
/** In a long history much is a little related, and the ranker's order says more than closeness does. */
const LONG_HISTORY = 250;

export interface Scored {
  item: Item;
  logit: number;
}

/** The inputs of a logistic model. `ranked` is best first, and `size` is how many passages they were the best of. */
export function relatednessSigns(evidence: Evidence, ranked: readonly Scored[], size: number): Signs {
  const { question: { wants, named, terms }, calibration } = evidence;
  const best = ranked.slice(0, LOOKED_AT).map(({ item }) => item);
  const told = best.filter((item) => !isAssistant(item));
  const most = (items: Item[], value: (item: Item) => number): number => Math.max(0, ...items.map(value));
  const history = Math.min(1, Math.log(size) / Math.log(LONG_HISTORY));
  const isOwn = Number(wants.self || wants.assistant || named.length > 0);
  const personal = Math.min(1, calibration.personal || 0.5);
  return {
    closeness: most(told, (item) => evidence.nearness(item)),
    closeness_of_any: most(best, (item) => evidence.closeness(item)),
    coverage: most(best, (item) => evidence.subjectShare(item)) * Math.min(1, terms.length / 3),
    personal,
    impersonal: calibration.impersonal || 0.3,
    own: isOwn,
    own_with_history: isOwn * history,
    advice: Number(wants.advice),
    advice_with_history: Number(wants.advice) * history,
    history,
  };
}

/** Some queries need no weighing. Undefined for the others. */
export function isPlainlyRelated(evidence: Evidence, ranked: readonly Scored[]): boolean | undefined {
  const { question: { isBare, dating }, index: { times }, vector } = evidence;
  if (dating?.isAll && ranked.some(({ item }) => isWithin(dating.periods, times[item.row]))) return true;
  const coverage = Math.max(...ranked.map(({ item }) => evidence.subjectShare(item)));
  if (!vector) return coverage >= LEAST_COVERAGE;
  return isBare && coverage >= 0.5 ? true : undefined;
}

/** Those of the ranked that have something to do with a query which some of them answer. */
export function nearEnough<T extends Scored>(evidence: Evidence, ranked: readonly T[], size: number): T[] {
  const { question: { dating, wants }, index: { times }, vector } = evidence;
  const best = Math.max(...ranked.slice(0, LOOKED_AT).map(({ item }) => evidence.nearness(item)));
  const leniency = Math.max(0, 1 - size / LONG_HISTORY);
  const least = Math.min(NEAR.closeness, NEAR.shareOfBest * best) * Math.sqrt(leniency);
  const isNear = (item: Item | undefined): boolean =>
    item !== undefined &&
    (evidence.subjectShare(item) >= LEAST_COVERAGE || (vector !== null && evidence.nearness(item) >= least));
  const goesOn = (item: Item): boolean =>
    item.passage.message !== undefined && (wants.assistant || !isAssistant(item)) &&
    [-1, 1].some((offset) => isNear(item.thread[item.at + offset]) && !isAssistant(item.thread[item.at + offset]));
  return ranked.filter(({ item }, place) =>
    place === 0 || isNear(item) || goesOn(item) || (dating !== null && isWithin(dating.periods, times[item.row]))
  );
}
