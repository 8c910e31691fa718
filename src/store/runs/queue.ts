// How runs enter the queue, depend on each other and end. `ome/run_queue.ts` says when.

import { sql as raw } from "kysely";
import type { Sql } from "../sql/database.ts";
import { prepared } from "../sql/prepared.ts";
import type { RunRecord } from "./claims.ts";

export type Ending = "success" | "dead_letter" | "cancelled";

// deno-fmt-ignore
const NEW_RUN = [
  "id", "strategy", "key", "pool", "fairness_key", "status", "behind", "awaits", "not_before", "event", "payload",
  "scope", "owner", "session", "task_type", "created_at", "finished_at",
] as const;
const QUEUE_STATE = ["id", "pool", "behind", "awaits", "not_before"] as const;

export type NewRun = Pick<RunRecord, typeof NEW_RUN[number]>;
export type QueueState = Pick<RunRecord, typeof QUEUE_STATE[number]>;
export type End = { id: string; status: Ending; error: string | null };

export const insertRun = prepared((sql, run: NewRun) =>
  sql.insertInto("runs").values(Object.fromEntries(NEW_RUN.map((column) => [column, run[column]])) as NewRun)
);

export const endRun = prepared((sql, { id, status, error, now }: End & { now: number }) =>
  sql.updateTable("runs").set({ status, error, finished_at: now, run_at: null, turn: null })
    .where("id", "=", id).where("finished_at", "is", null).returning(["key", "behind"])
);

export const promoteNext = prepared((sql, { key }: { key: string }) =>
  sql.updateTable("runs").set({ behind: 0 }).returning(QUEUE_STATE).where(
    "seq",
    "=",
    sql.selectFrom("runs").select("seq").where("key", "=", key).where("finished_at", "is", null).orderBy("seq")
      .limit(({ lit }) => lit(1)),
  )
);

export const takeWaiters = prepared((sql, { id }: { id: string }) =>
  sql.deleteFrom("run_waits").where("after_id", "=", id).returning("run_id")
);

export const countDown = prepared((sql, { id }: { id: string }) =>
  sql.updateTable("runs").set({ awaits: raw`awaits - 1` }).where("id", "=", id).where("finished_at", "is", null)
    .returning(QUEUE_STATE)
);

/** The update locks those runs, so that none ends without seeing the new wait. A forgotten run counts as done. */
export async function addDependencies(
  sql: Sql,
  id: string,
  after: readonly string[],
): Promise<{ awaits: number; doomed: boolean }> {
  if (after.length === 0) return { awaits: 0, doomed: false };
  const earlier = await sql.updateTable("runs").set({ awaits: raw`awaits` }).where("id", "in", after)
    .returning(["id", "status", "finished_at"]).execute();
  const pending = earlier.filter(({ status }) => status !== "success");
  const doomed = pending.some(({ finished_at }) => finished_at !== null);
  if (pending.length > 0 && !doomed) {
    await sql.insertInto("run_waits").values(pending.map((run) => ({ after_id: run.id, run_id: id }))).execute();
  }
  return { awaits: pending.length, doomed };
}

/** Moves the unfinished runs with a key out of some pools, into another. */
export async function moveLine(sql: Sql, key: string, from: string[], pool: string): Promise<void> {
  await sql.updateTable("runs").set({ pool }).where("key", "=", key).where("finished_at", "is", null)
    .where("pool", "in", from).execute();
}

/** Gives a dead letter fresh retries, unless it died of another run's failure. */
export function reopenRun(sql: Sql, id: string): Promise<RunRecord | undefined> {
  return sql.updateTable("runs").set({ status: "queued", failures: 0, error: null, finished_at: null })
    .where("id", "=", id).where("status", "=", "dead_letter").where("awaits", "=", 0).returningAll().executeTakeFirst();
}

export async function placeRun(
  sql: Sql,
  id: string,
  place: Partial<Pick<RunRecord, "behind" | "run_at">>,
): Promise<void> {
  await sql.updateTable("runs").set(place).where("id", "=", id).execute();
}

export async function dismissDeadLetter(sql: Sql, id: string): Promise<void> {
  await sql.updateTable("runs").set({ status: "cancelled" }).where("id", "=", id).where("status", "=", "dead_letter")
    .execute();
}

/** The strategy's last run with this key, if it has yet to start. */
export function waitingRun(
  sql: Sql,
  strategy: string,
  key: string,
): Promise<{ id: string; payload: string } | undefined> {
  return sql.selectFrom("runs").select(["id", "payload"]).where("key", "=", key).where("finished_at", "is", null)
    .where("strategy", "=", strategy).where("attempt", "=", 0).orderBy("seq", "desc").limit(({ lit }) => lit(1))
    .executeTakeFirst();
}

/** False if the run has started meanwhile. */
export async function replacePayload(sql: Sql, id: string, payload: string): Promise<boolean> {
  const { numUpdatedRows } = await sql.updateTable("runs").set({ payload })
    .where("id", "=", id).where("attempt", "=", 0).where("finished_at", "is", null).executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

/** The id of the last unfinished run with this key, or of this strategy in this session, if there is one. */
export async function lastUnfinished(
  sql: Sql,
  which: { key: string } | { session: string; strategy: string },
): Promise<string[]> {
  const runs = await sql.selectFrom("runs").select("id").where(({ and }) => and(which)).where("finished_at", "is", null)
    .orderBy("seq", "desc").limit(({ lit }) => lit(1)).execute();
  return runs.map(({ id }) => id);
}

export async function payloadsOf(sql: Sql, strategy: string, ids: string[]): Promise<unknown[]> {
  const runs = await sql.selectFrom("runs").select("payload").where("id", "in", ids).where("strategy", "=", strategy)
    .execute();
  return runs.map(({ payload }) => JSON.parse(payload));
}

/** Those of these runs that have not succeeded. `errorAhead` is that of the first in their line. */
export function shortOfSuccess(
  sql: Sql,
  ids: readonly string[],
): Promise<(Pick<RunRecord, "finished_at" | "error"> & { errorAhead: string | null })[]> {
  return sql.selectFrom("runs").where("id", "in", ids).where("status", "!=", "success")
    .select(({ selectFrom }) => [
      "finished_at",
      "error",
      selectFrom("runs as first").select("first.error").whereRef("first.key", "=", "runs.key")
        .where("first.finished_at", "is", null).orderBy("first.seq").limit(({ lit }) => lit(1)).as("errorAhead"),
    ]).execute();
}

/** Runs with one key form a line. Its row is also the lock that orders those who join and leave it. */
const addToLine = prepared((sql, { key, change }: { key: string; change: number }) =>
  sql.insertInto("run_keys").values({ key, unfinished: change })
    .onConflict((conflict) =>
      conflict.column("key").doUpdateSet({ unfinished: raw`run_keys.unfinished + excluded.unfinished` })
    )
    .returning("unfinished")
);

const deleteLine = prepared((sql, { key }: { key: string }) => sql.deleteFrom("run_keys").where("key", "=", key));

const selectLine = prepared((sql, { key }: { key: string }) =>
  sql.selectFrom("run_keys").select("unfinished").where("key", "=", key)
);

/** Returns how many runs are ahead. */
export async function joinLine(sql: Sql, key: string): Promise<number> {
  return (await addToLine(sql, { key, change: 1 }))[0].unfinished - 1;
}

/** Returns how many runs are left. */
export async function leaveLine(sql: Sql, key: string): Promise<number> {
  const [{ unfinished }] = await addToLine(sql, { key, change: -1 });
  if (unfinished === 0) await deleteLine(sql, { key });
  return unfinished;
}

export async function unfinishedWithKey(sql: Sql, key: string): Promise<number> {
  return (await selectLine(sql, { key }))[0]?.unfinished ?? 0;
}
