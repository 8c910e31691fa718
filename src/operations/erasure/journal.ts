// How an erasure works on the journal: in small steps, and on the runs that may have read what it erases.

import type { EpisodeChanged } from "../../memory/events.ts";
import { type Owner, ownerKey, scopeKey } from "../../memory/owner.ts";
import type { Run } from "../../ome/run.ts";
import { barLessons } from "../../store/catalogue/tombstones.ts";
import { bufferedMessagesOf } from "../../store/cells.ts";
import { anonymiseTasks, unfinishedPayloads } from "../../store/runs/history.ts";
import type { Database, Transaction } from "../../store/sql/database.ts";
import { inBatches } from "../../support/batches.ts";
import { digest } from "../../support/hash.ts";
import type { Labels } from "../../support/triggers.ts";
import type { Services } from "../services.ts";
import { takesWholeSessions, type Target } from "./target.ts";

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

/** The `session` label of the runs that make one record, such as a document, by which its erasure stops them. */
export function labelOfRecord(owner: Owner, id: string): string {
  return digest(`${ownerKey(owner)} ${id}`, 32);
}

/** What a record's uploads are marked with. Callers choose the ids in a space, so two scopes can have the same. */
export function uploadMarkOf(owner: Owner, id: string): string {
  return owner.track === "knowledge" ? labelOfRecord(owner, id) : id;
}

/** For something that is gone. Its tasks stay for whoever is following them, with nothing that names it. */
export async function purgeRuns({ scheduler }: Services, tx: Transaction, labels: Labels): Promise<void> {
  await scheduler.cancel(tx, labels);
  await anonymiseTasks(tx.sql, labels);
  await scheduler.purge(tx, labels);
}

/**
 * An agent's cases are drawn from its users' conversations, some time after they end. Those conversations stay when
 * the agent is erased, so the ones that are still on their way are marked as not to be learned from.
 */
export async function barPendingCases({ database, clock }: Services, target: Target): Promise<void> {
  if (target.owner?.track !== "agent" || !takesWholeSessions(target)) return;
  const agent = target.owner;
  const session = target.what === "session" ? target.session : null;
  await database.write(async ({ sql }) => {
    const payloads = await unfinishedPayloads(sql, { scope: scopeKey(agent) }) as (Partial<EpisodeChanged> | null)[];
    const pending = {
      messages: await bufferedMessagesOf(sql, agent, session),
      episodes: payloads.filter((payload): payload is EpisodeChanged => Boolean(payload?.owner && payload.episodeId)),
    };
    await barLessons(sql, agent, session?.id ?? null, pending, clock.now());
  });
}
