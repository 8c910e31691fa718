// What `ome.toml` may say, and what that does to a strategy.

import { z } from "zod";
import { type Trigger, triggersOf } from "../support/triggers.ts";
import { cronSchema } from "./cron.ts";
import { type AnyStrategy, isEssential } from "./strategy.ts";

const seconds = z.number().nonnegative().max(366 * 86_400);

const DEFAULT_MEMORY_MB = 512;

const granted = z.array(z.string().trim().min(1));

/** What a strategy with a `file` may use. */
const grantsSchema = z.object({
  allow_net: z.array(z.string().regex(/^[^\s/,]+(\/\d+)?$/, "expected a host or host:port, such as example.com")),
  allow_read: granted,
  allow_write: granted,
  allow_env: granted,
  // An empty process takes about 70.
  max_memory_mb: z.int().min(128),
}).partial();

const tableSchema = z.strictObject({
  file: z.string().min(1),
  use: z.string().min(1),
  settings: z.record(z.string(), z.unknown()),
  ...grantsSchema.shape,
  enabled: z.boolean(),
  max_retries: z.int().nonnegative(),
  timeout_seconds: seconds,
  delay_seconds: seconds,
  cron: cronSchema,
  idle_seconds: seconds.positive(),
  // EverOS's. Deadlines are checked every second, which satisfies any value.
  scan_interval_seconds: seconds.positive(),
  gate: z.strictObject({ threshold: z.int().positive(), cooldown_seconds: seconds, event_field: z.string() }).partial(),
}).partial();

export const omeFileSchema = z.strictObject({ strategies: z.record(z.string(), tableSchema).default({}) });

export type Table = z.output<typeof tableSchema>;

export type Grants = z.output<typeof grantsSchema> & { max_memory_mb: number };

export function grantsIn(table: Table): Grants {
  return { max_memory_mb: DEFAULT_MEMORY_MB, ...grantsSchema.parse(table) };
}

/** A table that does not suit its strategy is void, except for `enabled`; `problem` then says why. */
export function overridden<Services>(
  strategy: AnyStrategy<Services>,
  override: Table,
): { strategy: AnyStrategy<Services>; problem?: string } {
  const { enabled = strategy.enabled, max_retries, timeout_seconds, delay_seconds, gate } = override;
  if (isEssential(strategy)) {
    const changes = Object.entries(override).some(([key, value]) => key !== "enabled" || !value);
    return { strategy, problem: changes ? "callers rely on it, so it cannot be changed" : undefined };
  }
  const problem = whyUnsuited(strategy, override);
  if (problem) return { strategy: { ...strategy, enabled }, problem: `${problem}, so only enabled applies` };
  return {
    strategy: {
      ...strategy,
      enabled,
      maxRetries: max_retries ?? strategy.maxRetries,
      timeoutMs: timeout_seconds === undefined ? strategy.timeoutMs : timeout_seconds * 1000,
      delayMs: delay_seconds === undefined ? strategy.delayMs : delay_seconds * 1000,
      triggers: strategy.triggers.map((trigger) => retimed(trigger, override)),
      gate: !gate ? strategy.gate : {
        threshold: gate.threshold ?? strategy.gate!.threshold,
        cooldownSeconds: gate.cooldown_seconds ?? strategy.gate?.cooldownSeconds,
        eventField: gate.event_field ?? strategy.gate?.eventField,
      },
    },
  };
}

function whyUnsuited(strategy: AnyStrategy<never>, override: Table): string | null {
  const { cron, idle_seconds, scan_interval_seconds, gate } = override;
  const [idle] = triggersOf(strategy, "idle");
  const grant = override.file ? undefined : Object.keys(grantsSchema.shape).find((key) => key in override);
  if (grant) return `${grant} is for a strategy with a file`;
  if (cron && triggersOf(strategy, "cron").length === 0) return "it has no cron trigger";
  if ((idle_seconds || scan_interval_seconds) && !idle) return "it has no idle trigger";
  if (scan_interval_seconds && scan_interval_seconds > (idle_seconds ?? idle.seconds) / 2) {
    return "scan_interval_seconds is more than half of idle_seconds";
  }
  return gate && !gate.threshold && !strategy.gate ? "a new gate needs a threshold" : null;
}

function retimed<Payload>(trigger: Trigger<Payload>, { cron, idle_seconds }: Table): Trigger<Payload> {
  if (trigger.kind === "cron") return { ...trigger, pattern: cron ?? trigger.pattern };
  return trigger.kind === "idle" ? { ...trigger, seconds: idle_seconds ?? trigger.seconds } : trigger;
}
