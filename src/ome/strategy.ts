import type { Run } from "./run.ts";
import type { Trigger } from "./triggers.ts";

/** Opaque to the engine. Runs are listed, guarded and erased by them, and owners take turns. */
export interface Labels {
  scope?: string;
  owner?: string;
  session?: string;
}

/** Lets one firing in `threshold` through. The others are dropped. */
export interface Gate {
  threshold: number;
  /** The least time between two openings. */
  cooldownSeconds?: number;
  /** Counts separately for each value of this field of the payload. */
  eventField?: string;
}

/** A strategy's declaration, but for its work. `overrides.ts` says what `ome.toml` can change. */
export interface StrategyOptions<Payload, Services> {
  name: string;
  description?: string;
  /** With none, only `enqueue` starts it. */
  triggers: Trigger<Payload>[];
  /** Default true. */
  enabled?: boolean;
  /** A firing that fails this queues no run. It is asked inside a transaction, so it has to be quick. */
  when?(payload: Payload, services: Services): boolean;
  gate?: Gate;
  /** Attempts after the first. Default 2. */
  maxRetries?: number;
  /** For one attempt. Default `[ome] run_timeout_seconds`; 0 is no limit. */
  timeoutMs?: number;
  /** Whoever emits its event may wait for it: a flush waits for its episode. */
  awaited?: boolean;
  /** Names a pool of its own, for work that slow runs of other strategies must never hold up. */
  pool?: string;
  /** Runs with the same key go one at a time, in order, whatever their strategy. Without one, all go side by side. */
  key?(payload: Payload): string;
  /** Folds a firing into this strategy's run with the same key that has yet to start. `true` keeps the newer payload. */
  coalesce?: true | ((waiting: Payload, next: Payload) => Payload);
  /** How long a run waits before it starts. With `coalesce`, a burst within that time makes one run. */
  delayMs?: number;
  labels?(payload: Payload): Labels;
}

export interface Strategy<Payload, Services> extends StrategyOptions<Payload, Services> {
  /** Without it a run is a milestone: it ends, using no pool, once the runs that it comes after have. */
  execute?(run: Run<Payload>, services: Services): Promise<void>;
}

// deno-lint-ignore no-explicit-any
export type AnyStrategy<Services> = Strategy<any, Services>;

export const DEFAULT_RETRIES = 2;

/** Someone was promised this work, so it cannot be switched off, gated or cancelled by hand. */
export function isEssential({ awaited, triggers }: Pick<AnyStrategy<never>, "awaited" | "triggers">): boolean {
  return awaited === true || triggers.length === 0;
}
