import type { Sql } from "../sql/database.ts";
import { countOf } from "../sql/expressions.ts";
import type { RunRecord } from "./claims.ts";

export const OPEN_STATUSES = ["queued", "running", "dead_letter"] as const;

export type OpenRuns = Record<typeof OPEN_STATUSES[number], number>;

/** The runs that still need a worker or a person, by strategy, with zeros for those named. Tasks are left out. */
export async function openRuns(sql: Sql, strategies: readonly string[]): Promise<Map<string, OpenRuns>> {
  const rows = await sql.selectFrom("runs").where("task_type", "is", null).where("status", "in", OPEN_STATUSES)
    .select(({ fn }) => ["strategy", "status", fn.countAll<number>().as("count")]).groupBy(["strategy", "status"])
    .execute();
  const names = [...strategies, ...rows.map(({ strategy }) => strategy)];
  const counts = new Map(names.map((name) => [name, { queued: 0, running: 0, dead_letter: 0 }]));
  for (const { strategy, status, count } of rows) counts.get(strategy)![status as keyof OpenRuns] = count;
  return counts;
}

export function countTasks(sql: Sql, statuses: RunRecord["status"][]): Promise<number> {
  return countOf(sql.selectFrom("runs").where("task_type", "is not", null).where("status", "in", statuses));
}

/** Tasks are left out. */
export function countRuns(sql: Sql, strategies: string[], statuses: RunRecord["status"][]): Promise<number> {
  const runs = sql.selectFrom("runs").where("task_type", "is", null);
  return countOf(runs.where("strategy", "in", strategies).where("status", "in", statuses));
}

/** A run that is only letting a burst pass belongs to the work at hand. */
const BRIEF_DELAY_MS = 1000;

/** Whether any run is due or under way, or one of these is yet to end or to wait. One statement, so that none slips between. */
export async function isBusy(sql: Sql, runIds: readonly string[], now: number): Promise<boolean> {
  const runs = sql.selectFrom("runs").select("seq");
  const signs = [
    runs.where("turn", "is not", null),
    runs.where("run_at", "<=", now),
    runs.where("run_at", "<=", now + BRIEF_DELAY_MS).where("attempt", "=", 0),
    runs.where("run_at", "is not", null).where("status", "=", "running"),
    ...runIds.map((id) =>
      runs.where("id", "=", id).where("finished_at", "is", null)
        .where((run) => run.or([run("attempt", "=", 0), run("error", "is not", null)]))
    ),
  ];
  const { found } = await sql.selectNoFrom(({ or, exists }) => or(signs.map((sign) => exists(sign))).as("found"))
    .executeTakeFirstOrThrow();
  return Boolean(found);
}
