import { z } from "zod";
import { type OpenRuns, openRuns } from "../ome/census.ts";
import type { Services } from "../services.ts";

export const omeHealthSchema = z.object({
  healthy: z.boolean(),
  reasons: z.array(z.string()),
  queued: z.int(),
  running: z.int(),
  dead_letters: z.int(),
  paused_strategies: z.array(z.string()),
});

export async function omeHealth(services: Services): Promise<z.output<typeof omeHealthSchema>> {
  const { database, scheduler, omeFile } = services;
  const open = [...await openRuns(database.sql, [])];
  const total = (status: keyof OpenRuns): number => open.reduce((sum, [, counts]) => sum + counts[status], 0);
  const reasons = [
    ...omeFile.problems,
    ...open.filter(([, { dead_letter }]) => dead_letter > 0).map(([name, { dead_letter }]) =>
      `${name} gave up on ${dead_letter} of its runs; retry or cancel those in /api/v2/ome/runs?status=dead_letter`
    ),
  ];
  return {
    healthy: reasons.length === 0,
    reasons,
    queued: total("queued"),
    running: total("running"),
    dead_letters: total("dead_letter"),
    paused_strategies: scheduler.pausedStrategies(),
  };
}
