// What gates, idle triggers and cron triggers remember across restarts: one row for each bucket that they watch.

import { sql as raw } from "kysely";
import type { Sql } from "../store/sql/database.ts";
import type { TriggerStateRow } from "../store/sql/tables.ts";
import { digest } from "../support/hash.ts";
import type { AnyStrategy } from "./strategy.ts";
import { fieldOf, type Gate, type IdleOptions, type Labels } from "../support/triggers.ts";

/** The names that `event_field` has in EverOS's events. */
const LABEL_OF_FIELD: Record<string, keyof Labels> = {
  owner_id: "owner",
  user_id: "owner",
  agent_id: "owner",
  session_id: "session",
};

const PRIMARY_KEY = ["kind", "strategy", "bucket"] as const;

type Bucket = Pick<TriggerStateRow, typeof PRIMARY_KEY[number] | "scope" | "owner" | "session">;

function bucketOf(strategy: AnyStrategy<never>, kind: Bucket["kind"], payload: unknown, field?: string): Bucket {
  const shared = { strategy: strategy.name, kind, bucket: "", scope: null, owner: null, session: null };
  if (field === undefined) return shared;
  const labels = strategy.labels?.(payload) ?? {};
  const value = fieldOf(payload, field) ?? labels[LABEL_OF_FIELD[field]];
  const { scope = null, owner = null, session = null } = labels;
  return { ...shared, bucket: digest(JSON.stringify([field, value])), scope, owner, session };
}

/** Counts a firing, and says whether it opens the gate. */
export async function passesGate(
  sql: Sql,
  strategy: AnyStrategy<never>,
  { threshold, cooldownSeconds = 0, eventField }: Gate,
  payload: unknown,
  now: number,
): Promise<boolean> {
  const bucket = bucketOf(strategy, "gate", payload, eventField);
  const { count, at } = await sql.insertInto("trigger_states").values({ ...bucket, count: 1 })
    .onConflict((conflict) => conflict.columns(PRIMARY_KEY).doUpdateSet({ count: raw`trigger_states.count + 1` }))
    .returning(["count", "at"]).executeTakeFirstOrThrow();
  if (count < threshold || (at !== null && now - at < cooldownSeconds * 1000)) return false;
  await sql.updateTable("trigger_states").set({ count: 0, at: now })
    .where(({ and }) => and({ strategy: strategy.name, kind: "gate", bucket: bucket.bucket })).execute();
  return true;
}

export async function noteActivity(
  sql: Sql,
  strategy: AnyStrategy<never>,
  { field }: IdleOptions,
  payload: unknown,
  now: number,
): Promise<void> {
  const latest = { ...bucketOf(strategy, "idle", payload, field), at: now, payload: JSON.stringify(payload) };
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
