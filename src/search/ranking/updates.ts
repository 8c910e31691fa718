// With no chat model to link them, a statement and the later one that overtakes it are told by wording and closeness.

import { factKind } from "../../memory/kinds/mod.ts";
import type { OwnerIndex } from "../index/owner_index.ts";
import { ASKS } from "../index/sentences.ts";
import { type Claim, claimsOf, HOME, JOB, type Telling, tellingOf } from "./claims.ts";
import type { Evidence } from "./evidence.ts";
import type { Signs } from "./logistic.ts";
import type { Item } from "./threads.ts";
import { LASTING } from "./traits.ts";

/** Two statements are compared if they are this close to each other or both to the query, or share a term. */
const LEAST_CLOSENESS = 0.25;

/** So many of the best statements are compared even if the later tells of no change. */
const RIVALS = 5;
/** Two homes or jobs are rivals to this degree even when little else was said. */
const ROLE_CONTEST = 0.6;

export interface Pair {
  earlier: Item;
  later: Item;
  signs: Signs;
}

/** Each of the first `checked` of a user's statements, with every later one of theirs that could overtake it. */
export function possibleUpdates(evidence: Evidence, items: readonly Item[], checked: number): Pair[] {
  const statements = items.filter((item) => item.passage.message?.role === "user" && !item.laterRows);
  const { wants, named } = evidence.question;
  // "When did Ines move?" asks for what was, not for what holds.
  if (named.length > 0 && wants.past && !wants.former) return [];
  // "Who is my insurer?" has one answer, so two statements that both answer it well are rivals, whatever their wording.
  const wantsOne = wants.self && wants.answer && !wants.past && !wants.list && !wants.aboutMe;
  // Among a handful of statements, being among the best says nothing.
  const contest = Math.min(1, statements.length / (4 * RIVALS));
  return statements.slice(0, checked).flatMap((earlier, place) => {
    const pairs = statements.flatMap((later, laterPlace): Pair[] => {
      if (later.passage.message!.senderId !== earlier.passage.message!.senderId || !isLater(later, earlier)) return [];
      const [before, after] = [tellingOf(earlier), tellingOf(later)];
      const areBest = wants.self && after.isEvent && !before.isOneOfMany && Math.max(place, laterPlace) < RIVALS;
      const isNarrated = tellsOfUpdate(before, after);
      if (!(areBest || isNarrated) || !canOvertake(before, after)) return [];
      if (!areBest && !isNear(evidence, earlier, later)) return [];
      if (wasReadByModel(evidence.index, later)) return [];
      const sharesRole = !before.roles.isDisjointFrom(after.roles);
      // "What do you know about me?" asks for each home, job and so on at once.
      const rivalry = wants.aboutMe
        ? Number(sharesRole)
        : Math.max(contest, isNarrated && sharesRole ? ROLE_CONTEST : 0) * 2 / (1 + place + laterPlace);
      const signs = signsOf(evidence, earlier, later);
      signs.told = +isNarrated;
      signs.rivalry = rivalry;
      signs.rivalry_for_one = +wantsOne * rivalry;
      return [{ earlier, later, signs }];
    });
    const fit = ({ signs }: Pair): number =>
      signs.likeness + (signs.same_subject + signs.same_role) / 2 + signs.shared_term / 2;
    const bestFit = Math.max(...pairs.map(fit));
    for (const pair of pairs) pair.signs.behind_best = Math.min(0.6, bestFit - fit(pair));
    return pairs;
  });
}

function isLater(one: Item, other: Item): boolean {
  const gap = one.passage.facets.timestamp! - other.passage.facets.timestamp!;
  return gap > 0 || (gap === 0 && one.thread === other.thread && one.at > other.at);
}

function canOvertake(before: Telling, after: Telling): boolean {
  if (before.text === "" || after.text === "" || before.text === after.text) return false;
  if (before.relation !== after.relation && before.names.isDisjointFrom(after.terms)) return false;
  return after.ends || !(after.adds || after.terms.isSubsetOf(before.terms));
}

/** It tells of a change, or gives another home, job or the like. */
function tellsOfUpdate(before: Telling, after: Telling): boolean {
  if (after.ends || after.differs) return true;
  if (before.roles.size === 0 || after.roles.size === 0) return false;
  const roles = before.roles.intersection(after.roles);
  return statesSameAttribute(before, after) || (roles.size > 0 && after.begins) ||
    ((roles.has(HOME) || roles.has(JOB)) && after.names.size > 0);
}

function statesSameAttribute(before: Telling, after: Telling): boolean {
  return before.roles.intersection(after.roles).values().some((role) => typeof role === "string");
}

function isNear(evidence: Evidence, earlier: Item, later: Item): boolean {
  const { passageFloor, stretch } = evidence.calibration;
  return !tellingOf(earlier).roles.isDisjointFrom(tellingOf(later).roles) ||
    bothAsked(evidence, earlier, later) >= LEAST_CLOSENESS ||
    (evidence.likeness(earlier, later) - passageFloor) * stretch >= LEAST_CLOSENESS ||
    !tellingOf(earlier).terms.isDisjointFrom(tellingOf(later).terms);
}

/** A chat model has then made its own links, which are better. */
function wasReadByModel({ memory }: OwnerIndex, { passage: { group } }: Item): boolean {
  return group.kind === "episode" && memory.childrenOf(factKind, group.id).length > 0;
}

function bothAsked(evidence: Evidence, earlier: Item, later: Item): number {
  return Math.min(1.2, Math.max(0, Math.min(evidence.nearness(earlier), evidence.nearness(later))));
}

function closestTo(subject: number, claims: readonly Claim[]): number {
  let best = 0;
  for (const { subjects } of claims) if (subjects[subject] > best) best = subjects[subject];
  return best;
}

function signsOf(evidence: Evidence, earlier: Item, later: Item): Signs {
  const { calibration: { passageFloor, stretch }, index: { vectors, postings, size }, question } = evidence;
  const [before, after] = [tellingOf(earlier), tellingOf(later)];
  const [claimed, claims] = [earlier, later].map((item) =>
    claimsOf(evidence, item).filter(({ text, slot }) => slot >= 0 && !ASKS.test(text))
  );
  let likeness = 0, sameSubject = 0;
  for (const one of claimed) {
    for (const other of claims) {
      likeness = Math.max(likeness, (vectors.cosineBetween(one.slot, other.slot) - passageFloor) * stretch);
    }
  }
  for (let at = 0; at < (claimed[0]?.subjects.length ?? 0); at++) {
    sameSubject = Math.max(sameSubject, Math.min(1, closestTo(at, claimed), closestTo(at, claims)));
  }
  const rare = [...before.terms.intersection(after.terms)]
    .filter((term) => postings.holdersOf(term) <= Math.max(3, size / 100));
  const sameRole = Number(!before.roles.isDisjointFrom(after.roles));
  const ends = Number(after.ends);
  return {
    likeness: Math.min(1.2, likeness),
    // A question about the person as a whole asks about every subject.
    both_asked: question.wants.aboutMe ? sameSubject : bothAsked(evidence, earlier, later),
    same_subject: sameSubject,
    shared_term: Number(rare.length > 0),
    shared_term_changes: Number(rare.some((term) => after.changed.has(term))) * ends,
    replaced_by_like: Number(after.replaces) * Math.min(1, likeness + sameSubject / 2),
    other_number: Number(!before.numbers.isSubsetOf(after.numbers) && !after.numbers.isSubsetOf(before.numbers)),
    same_role: sameRole,
    same_attribute: Number(statesSameAttribute(before, after)),
    shared_name: Number(!before.names.isDisjointFrom(after.terms) || !after.names.isDisjointFrom(before.terms)),
    other_name: Number(!before.names.isSubsetOf(after.terms) && !after.names.isSubsetOf(before.terms)),
    ends,
    later_is_event: Number(after.isEvent),
    earlier_one_of_many: Number(before.isOneOfMany),
    earlier_is_event: Number(before.isEvent),
    adds: Number(after.adds),
    earlier_changed: Number(before.ends),
    earlier_stands: Number(before.roles.size > 0 || LASTING.test(before.text)),
    of_another: Number(before.relation !== undefined),
    of_self: Number(before.ofSelf),
    length: Math.log(before.terms.size * after.terms.size + 1) / 4,
  };
}
