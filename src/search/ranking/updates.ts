// With no chat model to link them, a statement and the later one that overtakes it are told by wording and closeness.

import { factKind } from "../../memory/kinds/mod.ts";
import type { OwnerIndex } from "../index/owner_index.ts";
import { ASKS } from "../index/sentences.ts";
import { claimsOf, type Telling, tellingOf } from "./claims.ts";
import type { Evidence } from "./evidence.ts";
import type { Signs } from "./logistic.ts";
import type { Item } from "./threads.ts";

/** Two statements are compared if they are this close to each other or both to the query, or share a term. */
const LEAST_CLOSENESS = 0.25;

export interface Pair {
  earlier: Item;
  later: Item;
  signs: Signs;
}

/** Each of the first `checked` of a user's statements, with every later one of theirs that could overtake it. */
export function possibleUpdates(evidence: Evidence, items: readonly Item[], checked: number): Pair[] {
  const statements = items.filter((item) => item.passage.message?.role === "user" && !item.laterRows);
  return statements.slice(0, checked).flatMap((earlier) => {
    const pairs = statements.filter((later) =>
      later.passage.message!.senderId === earlier.passage.message!.senderId && isLater(later, earlier) &&
      mayUpdate(tellingOf(earlier), tellingOf(later)) && isNear(evidence, earlier, later) &&
      !wasReadByModel(evidence.index, later)
    ).map((later) => ({ earlier, later, signs: signsOf(evidence, earlier, later) }));
    const fit = ({ signs }: Pair): number =>
      signs.likeness + (signs.same_subject + signs.same_role) / 2 + signs.shared_terms / 4;
    const bestFit = Math.max(...pairs.map(fit));
    for (const pair of pairs) pair.signs.behind_best = bestFit - fit(pair);
    return pairs;
  });
}

function isLater(one: Item, other: Item): boolean {
  const gap = one.passage.facets.timestamp! - other.passage.facets.timestamp!;
  return gap > 0 || (gap === 0 && one.thread === other.thread && one.at > other.at);
}

/** It tells of a change, or says much the same with something else in it. */
function mayUpdate(before: Telling, after: Telling): boolean {
  if (before.text === "" || before.text === after.text) return false;
  if (before.ofAnother !== after.ofAnother && before.names.isDisjointFrom(after.terms)) return false;
  return after.ends ||
    (!after.terms.isSubsetOf(before.terms) &&
      (after.begins || !before.roles.isDisjointFrom(after.roles) || restatement(before, after) >= 0.5));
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

function restatement(before: Telling, after: Telling): number {
  return before.terms.intersection(after.terms).size / Math.max(1, before.terms.size, after.terms.size);
}

function bothAsked(evidence: Evidence, earlier: Item, later: Item): number {
  return Math.min(1.2, Math.max(0, Math.min(evidence.nearness(earlier), evidence.nearness(later))));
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
      for (let at = 0; at < one.subjects.length; at++) {
        sameSubject = Math.max(sameSubject, Math.min(1, one.subjects[at], other.subjects[at]));
      }
    }
  }
  const rare = [...before.terms.intersection(after.terms)]
    .filter((term) => postings.holdersOf(term) <= Math.max(3, size / 100));
  return {
    likeness: Math.min(1.2, likeness),
    same_subject: sameSubject,
    // A question about the person as a whole asks about every subject.
    both_asked: question.wants.aboutMe ? sameSubject : bothAsked(evidence, earlier, later),
    shared_terms: Math.min(2, rare.length),
    same_role: Number(!before.roles.isDisjointFrom(after.roles)),
    shared_name: Number(!before.names.isDisjointFrom(after.names)),
    other_name: Number(!before.names.isSubsetOf(after.terms) && !after.names.isSubsetOf(before.terms)),
    same_attribute: Number(before.roles.intersection(after.roles).values().some((role) => typeof role === "string")),
    no_change_told: Number(!after.ends && !after.begins),
    ends: Number(after.ends),
    begins: Number(after.begins),
    adds: Number(after.adds),
    earlier_changed: Number(before.ends),
    other_person: Number(before.ofAnother !== after.ofAnother),
    of_self: Number(before.ofSelf),
    length: Math.log(before.terms.size * after.terms.size + 1) / 4,
  };
}
