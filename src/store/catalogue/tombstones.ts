// An erased message leaves a keyed hash for a while, so that a late retry of its add does not bring it back.

import { createHmac } from "node:crypto";
import type { Lessons } from "../../memory/events.ts";
import type { Message } from "../../memory/message.ts";
import { type Owner, ownerKey } from "../../memory/owner.ts";
import { inBatches } from "../../support/batches.ts";
import type { Clock } from "../../support/clock.ts";
import { digest, randomHex } from "../../support/hash.ts";
import { Routine } from "../../support/routine.ts";
import type { Database, Sql } from "../sql/database.ts";
import { prepared } from "../sql/prepared.ts";
import { readProperty, settleProperty } from "../sql/properties.ts";
import { CONTENT_DIGITS, idHashOf } from "./identities.ts";

const KEY_PROPERTY = "tombstone key";
const BATCH = 500;

const selectAny = prepared((sql, { session }: { session: string }) =>
  sql.selectFrom("tombstones").select("message").where("session", "=", session).limit(({ lit }) => lit(1))
);

/** Replaces messages' identities with tombstones: these, or all of the session's. */
export async function addTombstones(
  sql: Sql,
  sessionKey: string,
  now: number,
  messages?: readonly Message[],
): Promise<void> {
  const session = digest(sessionKey);
  const identities = sql.deleteFrom("identities").where("session", "=", session).returningAll();
  const batches = messages
    ? [...inBatches(messages, BATCH)].map((batch) => identities.where("message", "in", batch.map(idHashOf)))
    : [identities];
  for (const deletion of batches) {
    // A message carried over from EverOS has no fingerprint.
    const deleted = await deletion.execute();
    const names = deleted.flatMap((row) => [row.fingerprint || row.message, ...hashesIn(row.history_hash)]);
    await mark(sql, session, names, now);
  }
}

/** Has a history pass over turns with these content hashes, as it does over erased ones: both are known, and not held. */
export function barWordings(sql: Sql, session: string, contentHashes: string[], now: number): Promise<void> {
  return mark(sql, session, contentHashes, now);
}

/** Finds which of some hashes a session's erased messages had. Null if it has no tombstones, as is usual. */
export async function tombstonesOf(
  sql: Sql,
  session: string,
): Promise<((hashes: string[]) => Promise<Set<string>>) | null> {
  return await hasAny(sql, session) ? (hashes) => marked(sql, session, hashes) : null;
}

/** Keeps an erased agent from learning from these, in one session or in any. */
export function barLessons(
  sql: Sql,
  agent: Owner,
  sessionId: string | null,
  lessons: Lessons,
  now: number,
): Promise<void> {
  return mark(sql, groupOf(agent, sessionId), namesOf(lessons), now);
}

export async function isBarredFrom(
  sql: Sql,
  agent: Owner,
  sessionId: string | null,
  lessons: Lessons,
): Promise<boolean> {
  for (const group of [groupOf(agent, null), groupOf(agent, sessionId)]) {
    if (await hasAny(sql, group) && (await marked(sql, group, namesOf(lessons))).size > 0) return true;
  }
  return false;
}

/** Keeps an upload that is still on its way from bringing a deleted document. */
export function barDocument(sql: Sql, library: Owner, id: string, now: number): Promise<void> {
  return mark(sql, groupOf(library, id), [id], now);
}

export function isDocumentBarred(sql: Sql, library: Owner, id: string): Promise<boolean> {
  return hasAny(sql, groupOf(library, id));
}

export function tombstoneExpiry(database: Database, clock: Clock, retentionMs: number): Routine {
  return new Routine("Forgetting tombstones", clock, 3_600_000, async () => {
    const expired = clock.now() - retentionMs;
    await database.write(({ sql }) => sql.deleteFrom("tombstones").where("erased_at", "<", expired).execute());
  });
}

/** An erased message leaves both, so that it is also known as the first of a batch. */
function hashesIn(historyHash: string | null): string[] {
  return historyHash ? [historyHash, historyHash.slice(0, CONTENT_DIGITS)] : [];
}

function groupOf(owner: Owner, part: string | null): string {
  return digest(JSON.stringify([ownerKey(owner), part]));
}

function namesOf({ messages, episodes }: Lessons): string[] {
  return [
    ...messages.map(({ sessionId, fingerprint }) => `${sessionId} ${fingerprint}`),
    ...episodes.map(({ owner, episodeId }) => `${ownerKey(owner)} ${episodeId}`),
  ];
}

async function hasAny(sql: Sql, session: string): Promise<boolean> {
  return (await selectAny(sql, { session })).length > 0;
}

async function mark(sql: Sql, session: string, names: string[], now: number): Promise<void> {
  if (names.length === 0) return;
  const seal = sealWith(await settleProperty(sql, KEY_PROPERTY, randomHex()));
  for (const batch of inBatches([...new Set(names)], BATCH)) {
    await sql.insertInto("tombstones").values(batch.map((name) => ({ session, message: seal(name), erased_at: now })))
      .onConflict((conflict) => conflict.columns(["session", "message"]).doUpdateSet({ erased_at: now })).execute();
  }
}

async function marked(sql: Sql, session: string, names: string[]): Promise<Set<string>> {
  if (names.length === 0) return new Set();
  const seal = sealWith((await readProperty(sql, KEY_PROPERTY))!);
  const bySeal = new Map(names.map((name) => [seal(name), name]));
  const rows = await sql.selectFrom("tombstones").select("message").where("session", "=", session)
    .where("message", "in", [...bySeal.keys()]).execute();
  return new Set(rows.map(({ message }) => bySeal.get(message)!));
}

function sealWith(key: string): (name: string) => string {
  return (name) => createHmac("sha256", key).update(name).digest("hex").slice(0, 20);
}
