import type { Sql } from "../sql/database.ts";
import { prepared } from "../sql/prepared.ts";
import type { StepRow } from "../sql/tables.ts";
import type { Usage } from "./claims.ts";

export interface FinishedStep {
  runId: string;
  name: string;
  result: unknown;
  /** It changed something, and so must never be done again. */
  isEffect: boolean;
  startedAt: number;
  usage?: Usage;
}

const selectResult = prepared((sql, { run_id, name }: Pick<StepRow, "run_id" | "name">) =>
  sql.selectFrom("steps").select("result").where("run_id", "=", run_id).where("name", "=", name)
);

const insertStep = prepared((sql, step: StepRow) => {
  const { run_id, name, result, effect, started_at, finished_at, input_tokens, output_tokens } = step;
  return sql.insertInto("steps")
    .values({ run_id, name, result, effect, started_at, finished_at, input_tokens, output_tokens });
});

const clearSteps = prepared((sql, { id }: { id: string }) =>
  sql.updateTable("steps").set({ result: null }).where("run_id", "=", id)
);

const clearWaits = prepared((sql, { id }: { id: string }) => sql.deleteFrom("step_waits").where("run_id", "=", id));

/** A task's stays, since callers read from it what the task made. */
const clearPayload = prepared((sql, { id }: { id: string }) =>
  sql.updateTable("runs").set({ payload: "null" }).where("id", "=", id).where("task_type", "is", null)
);

/** Locks a run that can still go on. */
export const lockResumable = prepared((sql, { id }: { id: string }) =>
  sql.updateTable("runs").set(({ ref }) => ({ attempt: ref("attempt") })).where("id", "=", id)
    .where("status", "not in", ["success", "cancelled"]).returning("id")
);

export async function savedStep(sql: Sql, runId: string, name: string): Promise<{ result: unknown } | undefined> {
  const [row] = await selectResult(sql, { run_id: runId, name });
  return row?.result ? JSON.parse(row.result) : undefined;
}

export async function saveStep(sql: Sql, step: FinishedStep, now: number): Promise<void> {
  await insertStep(sql, {
    run_id: step.runId,
    name: step.name,
    result: JSON.stringify({ result: step.result }),
    effect: step.isEffect ? 1 : 0,
    started_at: step.startedAt,
    finished_at: now,
    input_tokens: step.usage?.inputTokens ?? 0,
    output_tokens: step.usage?.outputTokens ?? 0,
  });
}

/** For an effect that was finished without a lease, after a crash. A run that is over or erased keeps no result. */
export async function saveStepIfResumable(sql: Sql, step: FinishedStep, now: number): Promise<void> {
  if ((await lockResumable(sql, { id: step.runId })).length > 0) await saveStep(sql, step, now);
}

/** What may hold text goes once no attempt can follow. Names, times and tokens stay. */
export async function dropResults(sql: Sql, id: string): Promise<void> {
  await clearSteps(sql, { id });
  await clearWaits(sql, { id });
  await clearPayload(sql, { id });
}

/** Drops what the run has read, so that those steps are done again. One that gave nothing has nothing to forget. */
export async function forgetReads(sql: Sql, id: string): Promise<void> {
  const nothing = [undefined, null].map((result) => JSON.stringify({ result }));
  await sql.deleteFrom("steps").where("run_id", "=", id).where("effect", "=", 0).where("result", "not in", nothing)
    .execute();
}

export function stepsOf(sql: Sql, id: string): Promise<Omit<StepRow, "run_id" | "result" | "effect">[]> {
  return sql.selectFrom("steps").where("run_id", "=", id)
    .select(["name", "started_at", "finished_at", "input_tokens", "output_tokens"])
    .orderBy("finished_at").orderBy("started_at").execute();
}
