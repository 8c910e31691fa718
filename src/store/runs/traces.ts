// What runs keep of the memory that they worked on, as erasure needs to find and remove it.

import type { Sql } from "../sql/database.ts";
import { deleteRuns, matching } from "./history.ts";
import type { Labels } from "../../support/triggers.ts";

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
