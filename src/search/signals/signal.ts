import type { Evidence } from "../ranking/evidence.ts";
import type { Candidate } from "../ranking/shortlist.ts";
import type { Item } from "../ranking/threads.ts";

/** What is known of a query's match: words alone, a vector for each text too, or one for each word as well. */
export const LEVELS = ["words", "vectors", "word_vectors"] as const;
export type Level = (typeof LEVELS)[number];

/** One named reason to rank an item up or down. NaN means that it has nothing to say about this item. */
export interface Signal {
  needs?: Level;
  /** It reads a conversation, and so says nothing about a fact, an episode, a case or a skill. */
  messagesOnly?: boolean;
  /** How its values are set against the other candidates': as a share of the best, or as the distance below it. */
  against?: "best" | "gap";
  /** Called once a query. Returns the measure of an item, or one value for all. */
  measure(evidence: Evidence, candidates: readonly Candidate[]): ((item: Item) => number | boolean) | number | boolean;
}

export type Signals = Record<string, Signal>;

/** The nearest messages of a turn that are looked at, and how far off they may be, so that a monologue costs no more than a reply. */
const TURN_REACH = 4;
const MAX_DISTANCE = 16;

/** The greatest value among the messages of the turn that lies `offset` turns from the item's. At least 0. */
export function inTurn(item: Item, offset: number, value: (other: Item) => number): number {
  const { thread } = item;
  const turn = item.turn + offset;
  let best = offset === 0 ? value(item) : 0;
  for (let step = offset > 0 ? 1 : -1; step <= (offset < 0 ? -1 : 1); step += 2) {
    let seen = 0;
    for (let at = item.at + step; at >= 0 && at < thread.length && seen < TURN_REACH; at += step) {
      if ((thread[at].turn - turn) * step > 0 || Math.abs(at - item.at) > MAX_DISTANCE) break;
      if (thread[at].turn !== turn) continue;
      best = Math.max(best, value(thread[at]));
      seen++;
    }
  }
  return best;
}

/** The value of the message `offset` places from the item. At least 0. */
export function beside(item: Item, offset: number, value: (other: Item) => number): number {
  const at = item.at + offset;
  return at >= 0 && at < item.thread.length ? Math.max(0, value(item.thread[at])) : 0;
}

/** Works a value out once for each thread. */
export function byThread(value: (thread: Item[]) => number): (item: Item) => number {
  const known = new Map<Item[], number>();
  return ({ thread }) => {
    if (!known.has(thread)) known.set(thread, value(thread));
    return known.get(thread)!;
  };
}
