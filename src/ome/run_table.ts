import { type Selectable, sql as raw, type Updateable } from "kysely";
import type { Sql } from "../store/database.ts";
import { prepared } from "../store/prepared.ts";
import type { RunRow } from "../store/tables.ts";

export type RunRecord = Selectable<RunRow>;
export type Claimed = Pick<RunRecord, "id" | "strategy" | "payload" | "attempt" | "failures">;

export const insertRun = prepared((sql, row: Omit<RunRecord, "seq" | "attempt" | "failures" | "error">) => {
  const {
    id,
    strategy,
    key,
    status,
    run_at,
    urgent,
    payload,
    scope,
    owner,
    session,
    task_type,
    created_at,
    finished_at,
  } = row;
  return sql.insertInto("runs").values({
    ...{
      id,
      strategy,
      key,
      status,
      run_at,
      urgent,
      payload,
      scope,
      owner,
      session,
      task_type,
      created_at,
      finished_at,
    },
    attempt: 0,
    failures: 0,
  });
});

/** Takes runs that are due and first in line for their key. A lapsed lease makes a run due again. */
export const claimRuns = prepared((sql, { now, until, limit }: { now: number; until: number; limit: number }) =>
  sql.updateTable("runs").set({ status: "running", run_at: until, attempt: raw`attempt + 1` })
    .where("seq", "in", (query) =>
      query.selectFrom("runs as due").select("due.seq")
        .where("due.seq", "in", (heads) =>
          heads.selectFrom("runs").select(({ fn }) =>
            fn.min("seq").as("seq")
          ).where("finished_at", "is", null).groupBy("key"))
        .where("due.run_at", "<=", now).orderBy("due.urgent", "desc").orderBy("due.seq").limit(limit))
    .returning(["id", "strategy", "payload", "attempt", "failures"])
);

const countUnfinished = prepared((sql, { key }: { key: string }) =>
  sql.selectFrom("runs").select(({ fn }) => fn.countAll<number>().as("count"))
    .where("key", "=", key).where("finished_at", "is", null)
);

export async function unfinishedWithKey(sql: Sql, key: string): Promise<number> {
  return (await countUnfinished(sql, { key }))[0].count;
}

/** Changes a run only while this attempt holds its lease, and says whether it did. */
export async function updateHeld(sql: Sql, { id, attempt }: Claimed, changes: Updateable<RunRow>): Promise<boolean> {
  const { numUpdatedRows } = await sql.updateTable("runs").set(changes)
    .where("id", "=", id).where("attempt", "=", attempt).where("status", "=", "running").executeTakeFirstOrThrow();
  return numUpdatedRows > 0;
}

/** An update, so that the row stays locked until the caller's transaction ends. */
export function holdsLease(sql: Sql, claimed: Claimed): Promise<boolean> {
  return updateHeld(sql, claimed, { status: "running" });
}

export async function savedStep(sql: Sql, runId: string, name: string): Promise<{ result: unknown } | undefined> {
  const row = await sql.selectFrom("steps").select("result").where("run_id", "=", runId).where("name", "=", name)
    .executeTakeFirst();
  return row && JSON.parse(row.result);
}

export async function saveStep(
  sql: Sql,
  step: { runId: string; name: string; result: unknown },
  now: number,
): Promise<void> {
  const result = JSON.stringify({ result: step.result });
  await sql.insertInto("steps").values({ run_id: step.runId, name: step.name, result, finished_at: now }).execute();
}

export async function forgetRunsFinishedBefore(sql: Sql, time: number): Promise<void> {
  const expired = sql.selectFrom("runs").select("id").where("finished_at", "<", time).where(
    "status",
    "!=",
    "dead_letter",
  );
  await sql.deleteFrom("steps").where("run_id", "in", expired).execute();
  await sql.deleteFrom("runs").where("id", "in", expired).execute();
}
