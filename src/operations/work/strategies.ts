// Listing the strategies, and firing them by name or by an event.

import { z } from "zod";
import { EVENTS } from "../../memory/events.ts";
import { UNLIMITED } from "../../memory/grant.ts";
import { formatTime } from "../../memory/time.ts";
import { nextCronTime } from "../../ome/cron.ts";
import { type AnyStrategy, DEFAULT_RETRIES, isEssential } from "../../ome/strategy.ts";
import { openRuns } from "../../store/runs/counts.ts";
import { findRun } from "../../store/runs/listing.ts";
import { EverkeepError } from "../../support/errors.ts";
import { numeric, truth } from "../../support/lenient.ts";
import { type Tick, type Trigger, triggersOf } from "../../support/triggers.ts";
import { parsed } from "../../support/validation.ts";
import { defineOperation } from "../operation.ts";
import type { Services } from "../services.ts";

const MAX_PAYLOAD_LENGTH = 65_536;

const triggerSchema = z.object({
  kind: z.enum(["event", "idle", "cron", "manual"]),
  event: z.string().optional(),
  idle_seconds: z.number().optional(),
  cron: z.string().optional(),
  next_at: z.string().nullish(),
});

const strategySchema = z.object({
  name: z.string(),
  description: z.string().nullable(),
  enabled: z.boolean(),
  essential: z.boolean().describe("Callers rely on it, so it cannot be disabled nor its runs cancelled"),
  paused: z.boolean().describe("Its provider is down"),
  triggers: z.array(triggerSchema),
  gate: z.object({ threshold: z.int(), cooldown_seconds: z.number(), event_field: z.string().nullable() }).nullable(),
  max_retries: z.int().nullable().describe("Null if it never gives up"),
  runs: z.object({ queued: z.int(), running: z.int(), dead_letter: z.int() }),
});

export const listStrategies = defineOperation({
  summary: "List the strategies, as ome.toml has set them",
  access: "read",
  input: z.object({}),
  output: z.object({ strategies: z.array(strategySchema), problems: z.array(z.string()).describe("With ome.toml") }),

  async run(_input, { services }) {
    const { scheduler, database, omeFile } = services;
    const strategies = scheduler.registry.all().filter(({ execute }) => execute);
    const open = await openRuns(database.sql, strategies.map(({ name }) => name));
    return {
      strategies: strategies.map((strategy) => ({ ...viewOf(strategy, services), runs: open.get(strategy.name)! })),
      problems: omeFile.problems,
    };
  },
});

function viewOf(strategy: AnyStrategy<Services>, services: Services): Omit<z.output<typeof strategySchema>, "runs"> {
  const { name, description = null, enabled = true, gate, maxRetries = DEFAULT_RETRIES } = strategy;
  return {
    name,
    description,
    enabled,
    essential: isEssential(strategy),
    paused: services.scheduler.pausedStrategies().includes(name),
    triggers: strategy.triggers.map((trigger) => triggerView(trigger, enabled, services)),
    gate: gate
      ? { threshold: gate.threshold, cooldown_seconds: gate.cooldownSeconds ?? 0, event_field: gate.eventField ?? null }
      : null,
    max_retries: Number.isFinite(maxRetries) ? maxRetries : null,
  };
}

function triggerView(
  trigger: Trigger<unknown>,
  enabled: boolean,
  { clock, settings: { memory: { timezone } } }: Services,
): z.output<typeof triggerSchema> {
  const { kind } = trigger;
  if (kind === "manual") return { kind };
  if (kind === "event") return { kind, event: trigger.event.name };
  if (kind === "idle") return { kind, event: trigger.event.name, idle_seconds: trigger.seconds };
  const next = enabled ? nextCronTime(trigger.pattern, timezone, clock.now()) : null;
  return { kind, cron: trigger.pattern, next_at: next === null ? null : formatTime(next, timezone) };
}

const attemptSchema = z.object({
  run_id: z.string(),
  status: z.enum(["queued", "running", "success", "failed", "dead_letter", "cancelled"]),
  error: z.string().nullable(),
});

export const trigger = defineOperation({
  summary: "Fire a cron or manual strategy, and wait until the scheduler is idle",
  access: "admin",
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

  async run({ name, timeout, force, payload }, { services }) {
    const { scheduler, clock } = services;
    const strategy = scheduler.registry.find(name);
    if (!strategy) throw new EverkeepError("NOT_FOUND", `strategy '${name}' not found`);
    const [manual] = [...triggersOf(strategy, "manual"), ...triggersOf(strategy, "cron")];
    const firing = manual?.kind === "manual" && manual.schema
      ? parsed(await manual.schema.safeParseAsync(payload ?? {}), "payload")
      : { dueAt: clock.now() } satisfies Tick;
    const mayFire = manual && (force || strategy.enabled !== false);
    const id = mayFire && await scheduler.fire(strategy, firing);
    if (!id) return { status: "not_dispatched" as const, name, dispatched: 0, runs: [] };
    const status = await scheduler.idleAfter([id], timeout * 1000) ? "ok" as const : "timeout" as const;
    return { status, name, dispatched: 1, runs: await attemptsOf(services, id) };
  },
});

async function attemptsOf({ database }: Services, run_id: string): Promise<z.output<typeof attemptSchema>[]> {
  const run = await findRun(database.sql, run_id, { grant: UNLIMITED });
  if (!run) return [];
  const errors: string[] = JSON.parse(run.attempt_errors ?? "[]");
  if (run.status === "dead_letter") errors.pop();
  const failed = errors.map((error) => ({ run_id, status: "failed" as const, error }));
  return [...failed, { run_id, status: run.status, error: run.error }];
}

export const emitEvent = defineOperation({
  summary: "Emit an event of your own, which fires the strategies and wakes the runs that wait for it",
  access: "admin",
  input: z.object({
    name: z.string().regex(/^[\w.:/-]{1,128}$/)
      .refine((name) => !EVENTS.some((event) => event.name === name), "Value error, only the server emits that event"),
    payload: z.record(z.string(), z.unknown()).default({})
      .refine((payload) => JSON.stringify(payload).length <= MAX_PAYLOAD_LENGTH, "Value error, it is over 64 KiB"),
  }),
  output: z.object({ name: z.string() }),

  async run({ name, payload }, { services: { database, scheduler } }) {
    await database.write((tx) => scheduler.emit(tx, { name }, payload));
    return { name };
  },
});
