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
