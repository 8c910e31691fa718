// Which run goes next. An unfinished run is in one of four states, and a claim reads only the index of the last:
//
//   blocked   behind its key, or after other runs    run_at and turn are null
//   asleep    delayed, backing off, paused, waiting  run_at is when it wakes; null if only an event wakes it
//   leased    running                                run_at is when the lease lapses
//   ready     in its pool's queue                    turn is its place there

import { type Selectable, sql as raw, type Updateable } from "kysely";
import type { Dialect, Sql } from "../sql/database.ts";
import { prepared } from "../sql/prepared.ts";
import type { RunRow } from "../sql/tables.ts";

export type RunRecord = Selectable<RunRow>;

const CLAIMED = [
  "id",
  "strategy",
  "pool",
  "event",
  "payload",
  "created_at",
  "attempt",
  "failures",
  "attempt_errors",
] as const;

export type Claimed = Pick<RunRecord, typeof CLAIMED[number]>;

const WAKE_BATCH = 200;

/**
 * Round robin. A run goes one round after the last ready run with its fairness key, or else joins the next round.
 * So an owner with 20,000 runs takes one place in each round, like an owner with one.
 */
export const makeReady = prepared((sql, { id }: { id: string }) =>
  sql.updateTable("runs").where("id", "=", id).set({
    status: "queued",
    run_at: null,
    turn: raw`1 + coalesce(
      (select max(own.turn) from runs as own where own.fairness_key = runs.fairness_key and own.pool = runs.pool and own.turn is not null),
      (select min(other.turn) from runs as other where other.pool = runs.pool and other.turn is not null),
      0)`,
  })
);

const selectNextPool = prepared((sql, { after }: { after: string }) =>
  sql.selectFrom("runs").select("pool").where("pool", ">", after).where("turn", "is not", null).orderBy("pool")
    .limit(({ lit }) => lit(1))
);

/** Hops through the index from pool to pool, where `distinct` would read every ready run. */
export async function* poolsWithReadyRuns(sql: Sql): AsyncGenerator<string> {
  let [next] = await selectNextPool(sql, { after: "" });
  while (next) {
    yield next.pool!;
    [next] = await selectNextPool(sql, { after: next.pool! });
  }
}

/** Runs whose sleep is over or whose lease has lapsed. */
export const dueRuns = prepared((sql, { now }: { now: number }) =>
  sql.selectFrom("runs").select("id").where("run_at", "<=", now).orderBy("run_at").limit(({ lit }) => lit(WAKE_BATCH))
);

const lockIfDue = prepared((sql, { id, now }: { id: string; now: number }) =>
  sql.updateTable("runs").set({ run_at: null }).where("id", "=", id).where("run_at", "<=", now).returning("id")
);

/** Does nothing if another node woke it, or renewed its lease, since it was found due. */
export async function wakeRun(sql: Sql, id: string, now: number): Promise<void> {
  if ((await lockIfDue(sql, { id, now })).length > 0) await makeReady(sql, { id });
}

export interface Claim {
  pool: string;
  limit: number;
  /** Strategies to pass over. */
  except: string[];
  now: number;
  until: number;
}

export function claimRuns(sql: Sql, dialect: Dialect, { pool, limit, except, now, until }: Claim): Promise<Claimed[]> {
  const next = sql.selectFrom("runs").select("seq").where("pool", "=", pool).where("turn", "is not", null)
    .$if(except.length > 0, (ready) => ready.where("strategy", "not in", except))
    .orderBy("turn").orderBy("seq").limit(limit);
  // Nodes pass over the runs that others are claiming. The array keeps the planner from asking, and taking, twice.
  const isNext = dialect.name === "postgres"
    ? raw<boolean>`seq = any(array${next.forUpdate().skipLocked()})`
    : raw<boolean>`seq in ${next}`;
  return sql.updateTable("runs").where(isNext).where("turn", "is not", null)
    .set({
      status: "running",
      turn: null,
      run_at: until,
      attempt: raw`attempt + 1`,
      started_at: raw`coalesce(started_at, ${now})`,
    })
    .returning(CLAIMED).execute();
}

/** Changes a run only while this attempt holds its lease, and says whether it did. */
export async function updateHeld(sql: Sql, { id, attempt }: Claimed, changes: Updateable<RunRow>): Promise<boolean> {
  const { numUpdatedRows } = await sql.updateTable("runs").set(changes)
    .where("id", "=", id).where("attempt", "=", attempt).where("status", "=", "running").executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

const lockHeld = prepared((sql, { id, attempt }: Pick<Claimed, "id" | "attempt">) =>
  sql.updateTable("runs").set({ attempt }).where("id", "=", id).where("attempt", "=", attempt)
    .where("status", "=", "running").returning("id")
);

/** An update, so that the row stays locked until the caller's transaction ends. */
export async function holdsLease(sql: Sql, claimed: Claimed): Promise<boolean> {
  return (await lockHeld(sql, claimed)).length > 0;
}

/** Makes every run due that is leased or backing off. Those that wait for a time or an event sleep on. */
export async function endLeasesAndBackoffs(sql: Sql): Promise<void> {
  await sql.updateTable("runs").set({ run_at: 0 }).where("run_at", "is not", null)
    .where((run) => run.or([run("status", "=", "running"), run("error", "is not", null)])).execute();
}

/** Of the chat model. */
export interface Usage {
  calls: number;
  inputTokens: number;
  outputTokens: number;
}

export async function addUsage(sql: Sql, id: string, { calls, inputTokens, outputTokens }: Usage): Promise<void> {
  await sql.updateTable("runs").where("id", "=", id).set({
    model_calls: raw`model_calls + ${calls}`,
    input_tokens: raw`input_tokens + ${inputTokens}`,
    output_tokens: raw`output_tokens + ${outputTokens}`,
  }).execute();
}
