import { z } from "zod";
import { formatTime } from "../../memory/time.ts";
import { openRuns } from "../../store/runs/counts.ts";
import { nextCronTime } from "../../ome/cron.ts";
import { type AnyStrategy, DEFAULT_RETRIES, isEssential } from "../../ome/strategy.ts";
import type { Trigger } from "../../support/triggers.ts";
import type { Services } from "../services.ts";
import { defineOperation } from "../operation.ts";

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
  method: "GET",
  path: "/ome/strategies",
  summary: "List the strategies, as ome.toml has set them",
  access: "read",
  input: z.object({}),
  output: z.object({ strategies: z.array(strategySchema), problems: z.array(z.string()).describe("With ome.toml") }),
  reach: () => ({}),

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
