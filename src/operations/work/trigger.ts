import { z } from "zod";
import { UNLIMITED } from "../../memory/grant.ts";
import { findRun } from "../../store/runs/listing.ts";
import { type Tick, triggersOf } from "../../support/triggers.ts";
import type { Services } from "../services.ts";
import { EverkeepError } from "../../support/errors.ts";
import { numeric, truth } from "../../support/lenient.ts";
import { defineOperation } from "../operation.ts";

const attemptSchema = z.object({
  run_id: z.string(),
  status: z.enum(["queued", "running", "success", "failed", "dead_letter", "cancelled"]),
  error: z.string().nullable(),
});

export const trigger = defineOperation({
  method: "POST",
  path: "/ome/trigger",
  summary: "Fire a cron or manual strategy, and wait until the scheduler is idle",
  access: "admin",
  bare: true,
  input: z.object({
    name: z.string(),
    timeout: numeric(z.number()).default(120).describe("Seconds to wait. The run goes on after them"),
    force: truth.default(false).describe("Fire it even if it is disabled"),
    payload: z.unknown().optional().describe("For a manual trigger that takes one"),
  }),
  output: z.object({
    status: z.enum(["ok", "timeout", "not_dispatched"]),
    name: z.string(),
    dispatched: z.int(),
    runs: z.array(attemptSchema).describe("One for each attempt"),
  }),
  reach: () => ({}),

  async run({ name, timeout, force, payload }, { services }) {
    const { scheduler, clock } = services;
    const strategy = scheduler.registry.find(name);
    if (!strategy) throw new EverkeepError("NOT_FOUND", `strategy '${name}' not found`);
    const [manual] = [...triggersOf(strategy, "manual"), ...triggersOf(strategy, "cron")];
    const firing = manual?.kind === "manual" && manual.schema
      ? await checked(manual.schema, payload)
      : { dueAt: clock.now() } satisfies Tick;
    const mayFire = manual && (force || strategy.enabled !== false);
    const id = mayFire && await scheduler.fire(strategy, firing);
    if (!id) return { status: "not_dispatched" as const, name, dispatched: 0, runs: [] };
    const status = await scheduler.idleAfter([id], timeout * 1000) ? "ok" as const : "timeout" as const;
    return { status, name, dispatched: 1, runs: await attemptsOf(services, id) };
  },
});

async function checked(schema: z.ZodType, payload: unknown): Promise<unknown> {
  const { data, error } = await schema.safeParseAsync(payload ?? {});
  if (!error) return data;
  const [{ message, path }] = error.issues;
  throw new EverkeepError("INVALID_INPUT", `${message}: ${["payload", ...path].join(".")}`);
}

async function attemptsOf({ database }: Services, run_id: string): Promise<z.output<typeof attemptSchema>[]> {
  const run = await findRun(database.sql, run_id, { grant: UNLIMITED });
  if (!run) return [];
  const errors: string[] = JSON.parse(run.attempt_errors ?? "[]");
  if (run.status === "dead_letter") errors.pop();
  const failed = errors.map((error) => ({ run_id, status: "failed" as const, error }));
  return [...failed, { run_id, status: run.status, error: run.error }];
}
