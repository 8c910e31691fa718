// With no chat model to link them, a statement and the later one that overtakes it are told by wording and closeness.

import { factKind } from "../../memory/kinds/mod.ts";
import type { OwnerIndex } from "../index/owner_index.ts";
import { ASKS } from "../index/sentences.ts";
import { type Claim, claimsOf, subjectsOf, type Telling, tellingOf } from "./claims.ts";
import type { Evidence } from "./evidence.ts";
import type { Signs } from "./logistic.ts";
import type { Scored } from "./relatedness.ts";
import type { Item } from "./threads.ts";

/** How many of the statements that answer a query best are checked, and against how many. */
const BEST = { checked: 7, searched: 16 };
/** Two statements are compared if they are this like each other, or this high among the answers, or share a role or a term. */
const WORTH_COMPARING = { likeness: 0.15, places: 8 };
/** How near to a query, and how like a statement, the best of many others is by chance. A short history has none such. */
const BY_CHANCE = { nearness: 0.4, likeness: 0.4 };

export interface Pair {
  earlier: Item;
  later: Item;
  signs: Signs;
}

interface Statement extends Scored {
  /** Among the statements, from 0. */
  place: number;
  telling: Telling;
}

/** Each of the statements that answer a query best, with every later one that could overtake it. `ranked` is best first. */
export function updatesAmongAnswers(evidence: Evidence, ranked: readonly Scored[]): Pair[] {
  const { wants, named } = evidence.question;
  // "When did Ines move?" asks for what was, not for what holds.
  if (named.length > 0 && wants.past && !wants.former) return [];
  return new Comparison(evidence, ranked, BEST.searched, true).pairs(BEST.checked);
}

/** The same for the first `checked` of items that no query has picked. */
export function updatesAmong(evidence: Evidence, items: readonly Item[], checked: number): Pair[] {
  return new Comparison(evidence, items.map((item) => ({ item, logit: 0 })), Infinity, false).pairs(checked);
}

class Comparison {
  readonly #statements: Statement[] = [];
  /** By the places of two statements. NaN until it is needed. */
  readonly #likenesses: Float32Array;
  readonly #claims = new Map<Statement, Claim>();

  constructor(
    private readonly evidence: Evidence,
    ranked: readonly Scored[],
    count: number,
    private readonly areAnswers: boolean,
  ) {
    for (const { item, logit } of ranked) {
      if (item.passage.message?.role !== "user" || item.laterRows) continue;
      const telling = tellingOf(item);
      if (telling.terms.size === 0 && !telling.ends) continue;
      if (this.#statements.push({ item, logit, telling, place: this.#statements.length }) >= count) break;
    }
    this.#likenesses = new Float32Array(this.#statements.length ** 2).fill(NaN);
  }

  pairs(checked: number): Pair[] {
    return this.#statements.slice(0, checked).flatMap((earlier) =>
      this.#statements.filter((later) => this.#couldOvertake(earlier, later)).map((later) => ({
        earlier: earlier.item,
        later: later.item,
        signs: Object.assign(
          wordingSigns(this.evidence.index, earlier.telling, later.telling),
          this.#settingSigns(earlier, later),
          this.#meaningSigns(earlier, later),
          this.areAnswers ? this.#answerSigns(earlier, later) : UNASKED,
        ),
      }))
    );
  }

  #couldOvertake(earlier: Statement, later: Statement): boolean {
    if (!follows(later.item, earlier.item)) return false;
    const { telling: before } = earlier, { telling: after } = later;
    const sharesRole = !before.roles.isDisjointFrom(after.roles);
    // The past tense alone may tell of a change to what stood, but one event does not undo another.
    const isTold = after.change > (before.isEvent ? 0.5 : 0);
    if (before.text === after.text || !(isTold || sharesRole)) return false;
    if (before.relation !== after.relation && before.names.isDisjointFrom(after.terms)) return false;
    const sharesTerm = !before.terms.isDisjointFrom(after.terms);
    const repeats = !before.terms.isDisjointFrom(after.ongoing) || after.terms.isSubsetOf(before.terms);
    if (!after.ends && (after.adds || repeats)) return false;
    // A second allergy or taste ends no first one.
    if (before.isOneOfMany && before.terms.isDisjointFrom(after.changed) && !(after.ends && sharesRole)) return false;
    const areBest = this.areAnswers && earlier.place + later.place < WORTH_COMPARING.places;
    const isNear = areBest || sharesRole || sharesTerm ||
      this.#likeness(earlier, later) >= WORTH_COMPARING.likeness;
    return isNear && !wasReadByModel(this.evidence.index, later.item);
  }

  /** A subject that keeps coming up, or that the same conversation goes on with, is being talked over and has not changed. */
  #settingSigns(earlier: Statement, later: Statement): Signs {
    const shared = earlier.telling.terms.intersection(later.telling.terms);
    const others = this.#statements.filter((other) =>
      other !== earlier && other !== later && !other.telling.terms.isDisjointFrom(shared)
    );
    return {
      other_mentions: Math.log1p(others.length),
      same_conversation: Number(earlier.item.thread === later.item.thread && !later.telling.ends),
    };
  }

  #meaningSigns(earlier: Statement, later: Statement): Signs {
    const likeness = this.#likeness(earlier, later);
    let bestEarlier = Math.max(likeness, BY_CHANCE.likeness);
    for (const other of this.#statements) {
      if (follows(later.item, other.item)) bestEarlier = Math.max(bestEarlier, this.#likeness(other, later));
    }
    const before = subjectsOf(this.evidence, this.#claimOf(earlier));
    const after = subjectsOf(this.evidence, this.#claimOf(later));
    return {
      likeness: Math.min(1.2, likeness),
      behind_another_earlier: bestEarlier - likeness,
      same_subjects: correlation(before, after),
      earlier_subject: Math.max(0, ...before),
    };
  }

  /** "Who is my insurer?" has one answer, so two statements that both answer it well are rivals, whatever their wording. */
  #answerSigns(earlier: Statement, later: Statement): typeof UNASKED {
    const { evidence } = this;
    const { wants } = evidence.question;
    const wantsOne = wants.self && wants.answer && !wants.past && !wants.list;
    const rest = this.#statements.filter((other) => other !== earlier && other !== later);
    const nextNearest = Math.max(BY_CHANCE.nearness, ...rest.slice(0, 4).map(({ item }) => evidence.nearness(item)));
    const lead = rest.length > 0 ? (Math.min(earlier.logit, later.logit) - rest[0].logit) / 4 : 0;
    // Among a handful of statements, being among the best says little.
    const contest = this.#statements.length / BEST.searched;
    return {
      unasked: 0,
      rivalry: Number(wantsOne) * contest * 2 / (1 + earlier.place + later.place),
      both_lead: contest * Math.max(-1.5, Math.min(1, lead)),
      both_nearest: Math.min(1.2, evidence.nearness(earlier.item), evidence.nearness(later.item)) - nextNearest,
      earlier_has_words: evidence.subjectShare(earlier.item),
      earlier_place: Math.log1p(earlier.place),
      later_place: Math.log1p(later.place),
    };
  }

  /** Of the two as wholes, or of the sentences that are compared. */
  #likeness(earlier: Statement, later: Statement): number {
    const at = earlier.place * this.#statements.length + later.place;
    if (!Number.isNaN(this.#likenesses[at])) return this.#likenesses[at];
    const { index: { vectors, slots }, calibration: { passageFloor, stretch } } = this.evidence;
    const [one, other] = [this.#claimOf(earlier).slot, this.#claimOf(later).slot];
    if (one < 0 || other < 0) return 0;
    const areWholes = one === slots[earlier.item.row] && other === slots[later.item.row];
    const whole = this.evidence.likeness(earlier.item, later.item);
    this.#likenesses[at] = (Math.max(whole, areWholes ? -1 : vectors.cosineBetween(one, other)) - passageFloor) *
      stretch;
    return this.#likenesses[at];
  }

  /** The sentence that answers the query, or else all that it tells. */
  #claimOf(statement: Statement): Claim {
    let claim = this.#claims.get(statement);
    if (claim) return claim;
    const [whole, ...sentences] = claimsOf(this.evidence, statement.item);
    const scores = this.areAnswers ? this.evidence.statementScores(statement.item.row) : [];
    claim = sentences[scores.indexOf(Math.max(...scores))];
    this.#claims.set(statement, claim = claim && !ASKS.test(claim.text) ? claim : whole);
    return claim;
  }
}

const UNASKED = {
  unasked: 1,
  rivalry: 0,
  both_lead: 0,
  both_nearest: 0,
  earlier_has_words: 0,
  earlier_place: 0,
  later_place: 0,
};

function wordingSigns({ postings, size }: OwnerIndex, before: Telling, after: Telling): Signs {
  const rare = [...before.terms.intersection(after.terms)]
    .filter((term) => postings.holdersOf(term) <= Math.max(3, size / 100));
  return {
    shared_term: Number(rare.length > 0),
    shared_term_changes: Number(after.ends && rare.some((term) => after.changed.has(term))),
    shared_name: Number(!before.names.isDisjointFrom(after.terms) || !after.names.isDisjointFrom(before.terms)),
    other_number: Number(!before.numbers.isSubsetOf(after.numbers) && !after.numbers.isSubsetOf(before.numbers)),
    same_role: Number(!before.roles.isDisjointFrom(after.roles)),
    change: after.change,
    ends: Number(after.ends),
    tentative: Number(after.isTentative),
    earlier_change: before.change,
    later_has_kin: Number(after.hasKin),
    earlier_has_name: Number(before.names.size > 0),
    earlier_is_foreign: Number(before.isForeign),
    earlier_of_self: Number(before.ofSelf),
    earlier_ends: Number(before.ends),
    earlier_is_event: Number(before.isEvent),
    earlier_has_role: Number(before.roles.size > 0),
    earlier_has_kin: Number(before.hasKin),
    // The more a message says, the more it has in common with another by chance.
    earlier_length: Math.log(Math.max(1, before.terms.size / 6)),
    later_length: Math.log1p(Math.min(8, after.terms.size)) / 2,
  };
}

/** It is later, and from the same sender. */
function follows(one: Item, other: Item): boolean {
  const [own, others] = [one.passage.message!, other.passage.message!];
  const gap = own.timestamp - others.timestamp;
  return (gap > 0 || (gap === 0 && one.thread === other.thread && one.at > other.at)) &&
    own.senderId === others.senderId;
}

/** A chat model has then made its own links, which are better. */
function wasReadByModel({ memory }: OwnerIndex, { passage: { group } }: Item): boolean {
  return group.kind === "episode" && memory.childrenOf(factKind, group.id).length > 0;
}

function correlation(ones: readonly number[], others: readonly number[]): number {
  const count = Math.min(ones.length, others.length);
  let sum = 0, otherSum = 0, squares = 0, otherSquares = 0, products = 0;
  for (let at = 0; at < count; at++) {
    sum += ones[at];
    otherSum += others[at];
    squares += ones[at] ** 2;
    otherSquares += others[at] ** 2;
    products += ones[at] * others[at];
  }
  const spread = Math.sqrt((count * squares - sum ** 2) * (count * otherSquares - otherSum ** 2));
  return (count * products - sum * otherSum) / spread || 0;
}
