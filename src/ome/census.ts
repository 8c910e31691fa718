import type { Sql } from "../store/database.ts";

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
