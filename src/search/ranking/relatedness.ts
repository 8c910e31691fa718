// Whether memory has anything to say to a query, and which of the candidates are near enough to be said.

import { RELATED_CLOSENESS } from "../../providers/models/calibration.ts";
import { OF_SELF } from "../index/sentences.ts";
import { bitOf, type Evidence } from "./evidence.ts";
import type { Signs } from "./logistic.ts";
import { isWithin } from "./periods.ts";
import { isAssistant, type Item } from "./threads.ts";
import { isSmallTalk } from "./wording.ts";

/** The best this many are looked at. */
const LOOKED_AT = 10;
/** Without vectors: the share of the query that a passage must have. */
const LEAST_COVERAGE = 0.2;
/** A statement with this many of the query's terms, and this share of it, is about the same thing however it is asked. */
const SAME_WORDS = { terms: 3, share: 2 / 3 };
/** A passage is served if it is this near, or this near as a share of the best, or goes on from one that is. */
const NEAR = { enough: 0.5, shareOfBest: 0.5 };
/**
 * What bears on a query indirectly is often not near it at all, though the ranker puts it high. So the best third of a
 * history is served too, but for a few: in a very short one everything is among the best.
 */
const BY_RANK = { share: 1 / 3, fewer: 3, logitGap: 9.5, leastNearness: 0.05 };
/** How far an item's logit may be behind the best, and how much further for each unit of nearness. */
const BEHIND = { any: 4, perNearness: 4 };
/** Where even the best is not very near, the next few are as likely to be meant. */
const RUNNERS_UP = { places: 4, behind: 0.55 };
const SHORT_MESSAGE = 80;
const SMALL_TALK_TERMS = 3;
/** From this many passages on, memory holds something for almost any question about the person. */
const LONG_HISTORY = 250;

export interface Scored {
  item: Item;
  logit: number;
}

/** The inputs of a logistic model. `ranked` is best first, and `size` is how many passages they were the best of. */
export function relatednessSigns(evidence: Evidence, ranked: readonly Scored[], size: number): Signs {
  const { question: { wants, named, terms, wording, isForeign }, calibration } = evidence;
  const best = ranked.slice(0, LOOKED_AT).map(({ item }) => item);
  const told = best.filter((item) => !isAssistant(item));
  const most = (items: Item[], value: (item: Item) => number): number =>
    items.length > 0 ? Math.max(...items.map(value)) : 0;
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
    // Many languages leave the pronoun out.
    first_person: Number(wants.self || OF_SELF.test(wording)) || Number(isForeign) / 2,
    general: Number((wants.general || isForeign) && !isOwn && !wants.advice),
    // "Do I like opera?" names what it is after, so a statement that is only somewhat near is no answer.
    whether: Number(wants.whether),
    names_speaker: Number(named.length > 0),
    personal_with_history: personal * history,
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
  if (ranked.slice(0, LOOKED_AT).some(({ item }) => tellsInSameWords(evidence, item))) return true;
  const [{ item }] = ranked;
  const isClose = !isSlight(evidence, item) &&
    evidence.nearness(item) >= RELATED_CLOSENESS;
  return isBare && (coverage >= 0.5 || isClose) ? true : undefined;
}

function tellsInSameWords(evidence: Evidence, item: Item): boolean {
  if (isAssistant(item) || evidence.subjectShare(item) < SAME_WORDS.share || evidence.traits(item).asks) return false;
  const shared = evidence.question.terms.filter(({ isFrame }, at) => !isFrame && evidence.mask(item) & bitOf(at));
  return shared.length >= SAME_WORDS.terms;
}

/** A reply that only acknowledges, small talk, or a question that tells nothing of whoever asks it. */
function isSlight(evidence: Evidence, item: Item): boolean {
  const { message, text } = item.passage;
  if (!message || text.length >= SHORT_MESSAGE) return false;
  if (isAssistant(item)) return !evidence.question.wants.assistant;
  return evidence.traits(item).onlyAsks || (evidence.length(item) <= SMALL_TALK_TERMS && isSmallTalk(text));
}

/** Those of the ranked that have something to do with a query which some of them answer. */
export function nearEnough<T extends Scored>(evidence: Evidence, ranked: readonly T[], size: number): T[] {
  const { question: { dating, wants, named }, index: { times }, vector } = evidence;
  const best = Math.max(...ranked.slice(0, LOOKED_AT).map(({ item }) => evidence.nearness(item)));
  const least = Math.min(NEAR.enough, NEAR.shareOfBest * best);
  const isNear = (item: Item | undefined): boolean =>
    item !== undefined &&
    (evidence.subjectShare(item) >= LEAST_COVERAGE || (vector !== null && evidence.nearness(item) >= least));
  const goesOn = (item: Item): boolean =>
    item.passage.message !== undefined &&
    [-1, 1].some((offset) => isNear(item.thread[item.at + offset]) && !isAssistant(item.thread[item.at + offset]));
  const places = size * BY_RANK.share - BY_RANK.fewer;
  const ranksHigh = ({ item, logit }: Scored, place: number): boolean =>
    vector !== null && place < places && logit > ranked[0].logit - BY_RANK.logitGap &&
    (size >= LONG_HISTORY || evidence.nearness(item) >= BY_RANK.leastNearness);
  // A question about a named speaker or a date may have many scattered answers. A next message is served better by few.
  const isFarBehind = ({ item, logit }: Scored): boolean =>
    vector !== null && named.length === 0 && dating === null &&
    ranked[0].logit - logit >
      BEHIND.any + BEHIND.perNearness * Math.max(evidence.nearness(item), evidence.subjectShare(item));
  return ranked.filter((scored, place) => {
    const { item } = scored;
    if (place === 0) return true;
    if (place >= RUNNERS_UP.places && isFarBehind(scored)) return false;
    if (isSlight(evidence, item)) return isNear(item);
    if (ranksHigh(scored, place)) return true;
    const isRunnerUp = vector !== null && !wants.whether && place < RUNNERS_UP.places &&
      evidence.nearness(item) >= best - RUNNERS_UP.behind;
    return isRunnerUp || isNear(item) || goesOn(item) ||
      (dating !== null && isWithin(dating.periods, times[item.row]));
  });
}
