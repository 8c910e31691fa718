// Runs by their labels, and how they are forgotten: with age, or by an erasure.

import type { ExpressionBuilder, ExpressionWrapper, SelectQueryBuilder, SqlBool } from "kysely";
import type { Labels } from "../../support/triggers.ts";
import type { Database, Sql } from "../sql/database.ts";
import type { Tables } from "../sql/tables.ts";

/** For each strategy and each way of ending. */
export const KEPT_RUNS = 1000;
const BATCH = 500;

export interface RunFilter extends Labels {
  id?: string;
  /** Names of strategies. */
  only?: readonly string[];
  except?: readonly string[];
}

type Labelled = ExpressionBuilder<Tables, "runs" | "trigger_states">;

/** `.where(matching(filter))`, on runs or, without an id, on trigger states. */
export function matching(
  { id, scope, owner, session, only, except }: RunFilter,
): (row: Labelled) => ExpressionWrapper<Tables, "runs" | "trigger_states", SqlBool> {
  return (row) =>
    row.and([
      ...Object.entries({ id, scope, owner, session })
        .flatMap(([column, value]) => value === undefined ? [] : row(column as keyof Labels, "=", value)),
      ...only ? [only.length > 0 ? row("strategy", "in", only) : row.lit(false)] : [],
      ...except?.length ? [row("strategy", "not in", except)] : [],
    ]);
}

type RunIds = SelectQueryBuilder<Tables, "runs", { id: string }>;

/** Deletes runs, which have to be finished, with their steps. Returns how many. */
export async function deleteRuns(sql: Sql, ids: RunIds | string[]): Promise<number> {
  for (const table of ["steps", "step_waits"] as const) {
    await sql.deleteFrom(table).where("run_id", "in", ids).execute();
  }
  return Number((await sql.deleteFrom("runs").where("id", "in", ids).executeTakeFirstOrThrow()).numDeletedRows);
}

/** Locks the matching runs that could still go on. Newest first. */
export async function lockResumableRuns(sql: Sql, filter: RunFilter): Promise<{ id: string; status: string }[]> {
  const runs = await sql.updateTable("runs").set(({ ref }) => ({ attempt: ref("attempt") }))
    .where(matching(filter)).where("status", "not in", ["success", "cancelled"])
    .returning(["seq", "id", "status"]).execute();
  return runs.sort((a, b) => b.seq - a.seq);
}

/** They may quote users' text. */
export async function clearErrors(sql: Sql, filter: RunFilter): Promise<void> {
  await sql.updateTable("runs").set({ error: null, attempt_errors: null }).where(matching(filter))
    .where((run) => run.or([run("error", "is not", null), run("attempt_errors", "is not", null)])).execute();
}

/** Deletes the matching runs, which have to be finished, and the gate counts and idle deadlines with those labels. */
export async function deleteMatching(sql: Sql, filter: Omit<RunFilter, "id">): Promise<void> {
  await deleteRuns(sql, sql.selectFrom("runs").select("id").where(matching(filter)));
  await sql.deleteFrom("trigger_states").where(matching(filter)).execute();
}

/** Tasks go by age alone, since a caller may ask for any of them. Other runs are also capped in number. */
export async function trimHistory(database: Database, strategies: readonly string[], before: number): Promise<void> {
  const runs = database.sql.selectFrom("runs").select("id");
  const oldestKept = await database.sql.selectFrom("runs").select("seq").where("created_at", ">=", before)
    .orderBy("seq").limit(1).executeTakeFirst();
  await deleteInBatches(
    database,
    runs.where("seq", "<", oldestKept?.seq ?? Number.MAX_SAFE_INTEGER).where("finished_at", "<", before)
      .where((run) => run.or([run("status", "!=", "dead_letter"), run("task_type", "is not", null)])),
  );
  const overfull = await database.sql.selectFrom("runs").select(["strategy", "status"]).where("task_type", "is", null)
    .where(matching({ only: strategies })).where("status", "in", ["success", "cancelled", "dead_letter"])
    .groupBy(["strategy", "status"]).having(({ fn }) => fn.countAll(), ">", KEPT_RUNS).execute();
  for (const group of overfull) {
    const ended = runs.where("task_type", "is", null).where(({ and }) => and(group));
    await deleteInBatches(database, ended.orderBy("seq", "desc").offset(KEPT_RUNS));
  }
}

async function deleteInBatches(database: Database, runs: RunIds): Promise<void> {
  while (true) {
    const ids = (await runs.limit(BATCH).execute()).map(({ id }) => id);
    if (ids.length === 0) return;
    // One of them may have been retried meanwhile.
    await database.write(({ sql }) =>
      deleteRuns(sql, sql.selectFrom("runs").select("id").where("id", "in", ids).where("finished_at", "is not", null))
    );
  }
}

export async function progressOf(
  sql: Sql,
  id: string,
): Promise<{ payload: unknown; error: string | null } | undefined> {
  const run = await sql.selectFrom("runs").select(["payload", "error"]).where("id", "=", id).executeTakeFirst();
  return run && { payload: JSON.parse(run.payload), error: run.error };
}

export async function unfinishedPayloads(sql: Sql, labels: Labels): Promise<unknown[]> {
  const runs = await sql.selectFrom("runs").select("payload").distinct().where("finished_at", "is", null)
    .where(matching(labels)).execute();
  return runs.map(({ payload }) => JSON.parse(payload));
}

/** A payload as JSON, where a run or an idle trigger keeps it. */
export interface KeptPayload {
  runId: string | null;
  json: string;
  /** Does nothing if it has been dropped or replaced meanwhile. */
  replace(sql: Sql, json: string): Promise<unknown>;
}

/** Those about any of these owners or sessions: what has ended a wait, and what other strategies than `except` got. */
export async function keptPayloads(
  sql: Sql,
  { owners, sessions }: { owners: string[]; sessions: string[] },
  except: string[],
): Promise<KeptPayload[]> {
  const kept: KeptPayload[] = [];
  for (const about of [...owners.map((owner) => ({ owner })), ...sessions.map((session) => ({ session }))]) {
    const [column, label] = "owner" in about
      ? ["event_owner", about.owner] as const
      : ["event_session", about.session] as const;
    const steps = sql.selectFrom("steps").select(["run_id", "result"]).where(column, "=", label)
      .where("result", "is not", null);
    for (const step of await steps.execute()) {
      const replace: KeptPayload["replace"] = (sql, result) =>
        sql.updateTable("steps").set({ result }).where(({ and }) => and(step)).execute();
      kept.push({ runId: step.run_id, json: step.result!, replace });
    }
    const runs = sql.selectFrom("runs").select(["id", "payload"]).where(matching({ ...about, except }))
      .where("payload", "!=", "null");
    for (const run of await runs.execute()) {
      const replace: KeptPayload["replace"] = (sql, payload) =>
        sql.updateTable("runs").set({ payload }).where(({ and }) => and(run)).execute();
      kept.push({ runId: run.id, json: run.payload, replace });
    }
    const idle = sql.selectFrom("trigger_states").select(["kind", "strategy", "bucket", "payload"])
      .where(matching({ ...about, except })).where("payload", "is not", null);
    for (const state of await idle.execute()) {
      const replace: KeptPayload["replace"] = (sql, payload) =>
        sql.updateTable("trigger_states").set({ payload }).where(({ and }) => and(state)).execute();
      kept.push({ runId: null, json: state.payload!, replace });
    }
  }
  return kept;
}

/** Leaves a run with no payload, saved step or error. */
export async function blankRun(sql: Sql, id: string): Promise<void> {
  await sql.deleteFrom("steps").where("run_id", "=", id).execute();
  await sql.updateTable("runs").set({ payload: "null", error: null, attempt_errors: null }).where("id", "=", id)
    .execute();
}

/** For tasks that have been cancelled. One that did no work of its own, as an add's, has nothing left to wait for. */
export async function anonymiseTasks(sql: Sql, labels: Labels): Promise<void> {
  const tasks = sql.updateTable("runs").where(matching(labels)).where("task_type", "is not", null);
  await tasks.where("pool", "is", null).set({ status: "success" }).execute();
  const nameless = { key: null, fairness_key: "", owner: null, session: null };
  await tasks.set({ ...nameless, payload: "null", error: null, attempt_errors: null }).execute();
}

export async function deleteFinishedRuns(sql: Sql, labels: Labels): Promise<void> {
  await deleteRuns(
    sql,
    sql.selectFrom("runs").select("id").where(matching(labels)).where("task_type", "is", null)
      .where("status", "in", ["success", "cancelled"]),
  );
}
