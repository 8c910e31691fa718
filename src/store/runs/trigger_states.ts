// What gates, idle triggers and cron triggers remember across restarts: one row for each bucket that they watch.

import { sql as raw } from "kysely";
import type { Gate } from "../../support/triggers.ts";
import type { Sql } from "../sql/database.ts";
import type { TriggerStateRow } from "../sql/tables.ts";

const PRIMARY_KEY = ["kind", "strategy", "bucket"] as const;

export type Bucket = Pick<TriggerStateRow, typeof PRIMARY_KEY[number] | "scope" | "owner" | "session">;

/** Counts a firing, and says whether it opens the gate. */
export async function passesGate(
  sql: Sql,
  bucket: Bucket,
  { threshold, cooldownSeconds = 0 }: Gate,
  now: number,
): Promise<boolean> {
  const { count, at } = await sql.insertInto("trigger_states").values({ ...bucket, count: 1 })
    .onConflict((conflict) => conflict.columns(PRIMARY_KEY).doUpdateSet({ count: raw`trigger_states.count + 1` }))
    .returning(["count", "at"]).executeTakeFirstOrThrow();
  if (count < threshold || (at !== null && now - at < cooldownSeconds * 1000)) return false;
  await sql.updateTable("trigger_states").set({ count: 0, at: now })
    .where(({ and }) => and({ strategy: bucket.strategy, kind: "gate", bucket: bucket.bucket })).execute();
  return true;
}

export async function noteActivity(sql: Sql, bucket: Bucket, payload: unknown, now: number): Promise<void> {
  const latest = { ...bucket, at: now, payload: JSON.stringify(payload) };
  await sql.insertInto("trigger_states").values({ ...latest, count: 0 })
    .onConflict((conflict) => conflict.columns(PRIMARY_KEY).doUpdateSet(latest)).execute();
}

export async function quietBuckets(sql: Sql, strategy: string, since: number, limit: number): Promise<string[]> {
  const rows = await sql.selectFrom("trigger_states").select("bucket")
    .where(({ and }) => and({ strategy, kind: "idle" })).where("at", "<=", since).orderBy("at").limit(limit).execute();
  return rows.map(({ bucket }) => bucket);
}

/** Returns the last payload of each that is still quiet, and that no other node took first. */
export async function takeQuiet(sql: Sql, strategy: string, since: number, buckets: string[]): Promise<unknown[]> {
  const rows = await sql.deleteFrom("trigger_states").where(({ and }) => and({ strategy, kind: "idle" }))
    .where("bucket", "in", buckets).where("at", "<=", since).returning("payload").execute();
  return rows.map(({ payload }) => JSON.parse(payload!));
}

/** When a cron trigger is next due. */
export interface Alarm {
  strategy: string;
  /** The zone and the pattern, so that a change of either starts afresh. */
  bucket: string;
}

export function allAlarms(sql: Sql): Promise<(Alarm & { at: number | null })[]> {
  return sql.selectFrom("trigger_states").select(["strategy", "bucket", "at"]).where("kind", "=", "cron").execute();
}

export async function addAlarm(sql: Sql, alarm: Alarm, at: number | null): Promise<void> {
  await sql.insertInto("trigger_states").values({ ...alarm, kind: "cron", count: 0, at })
    .onConflict((conflict) => conflict.doNothing()).execute();
}

/** False if another node moved it first. */
export async function moveAlarm(sql: Sql, alarm: Alarm, from: number, at: number | null): Promise<boolean> {
  const { numUpdatedRows } = await sql.updateTable("trigger_states").set({ at })
    .where(({ and }) => and({ ...alarm, kind: "cron", at: from })).executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

export async function deleteAlarm(sql: Sql, { strategy, bucket }: Alarm): Promise<void> {
  await sql.deleteFrom("trigger_states").where(({ and }) => and({ strategy, bucket, kind: "cron" })).execute();
}
