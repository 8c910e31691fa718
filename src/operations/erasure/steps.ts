import type { Run } from "../../ome/run.ts";
import type { Database, Transaction } from "../../store/sql/database.ts";
import { inBatches } from "../../support/batches.ts";

/** So that an owner with thousands of sessions holds up nobody else's requests. */
const ITEMS_PER_COMMIT = 8;

/** A run's steps under a prefix, which keeps the names of one part of its work apart from another's. */
export type Steps = Pick<Run<unknown>, "step" | "transaction" | "once">;

export function stepsUnder(prefix: string, outer: Steps): Steps {
  return {
    step: (name, work) => outer.step(`${prefix}: ${name}`, work),
    transaction: (name, work) => outer.transaction(`${prefix}: ${name}`, work),
    once: (name) => outer.once(`${prefix}: ${name}`),
  };
}

/** One transaction for each item. A crash can leave some done, so each has to be safe to repeat. */
export function writeEach<Item, T>(
  database: Database,
  items: readonly Item[],
  work: (tx: Transaction, item: Item) => Promise<T>,
): Promise<T[]> {
  return fewAtATime(items, (item) => database.write((tx) => work(tx, item)));
}

export async function fewAtATime<Item, T>(items: readonly Item[], work: (item: Item) => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  for (const batch of inBatches(items, ITEMS_PER_COMMIT)) results.push(...await Promise.all(batch.map(work)));
  return results;
}
