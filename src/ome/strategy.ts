import type { Placement, RunOptions } from "../support/triggers.ts";
import type { Run } from "./run.ts";

/**
 * A strategy as the engine sees it. The server's own jobs, such as erasure, are written in this form and run in its
 * thread. Those on the strategy API are wrapped in it, with an `execute` that hands the run to a worker.
 */
export interface Strategy<Payload, Services> extends RunOptions<Payload, Services> {
  /** Without it a run is a milestone: it ends, using no pool, once the runs that it comes after have. */
  execute?(run: Run<Payload>, services: Services): Promise<void>;
  /** Stands for `when`, `key`, `labels` and `coalesce` where their code is in another process. */
  remote?: RemoteFunctions;
  /** `execute` ends soon after its signal is aborted, and its error then says whose fault that was. */
  endsOnAbort?: boolean;
  /** A run that succeeds leaves no record. */
  isTransient?: boolean;
}

/** The run, or the request, on whose behalf a remote function is called. */
export type Caller = Pick<Run<unknown>, "id" | "signal">;

export interface RemoteFunctions {
  /** Null if the firing does not pass `when`. */
  place(payload: unknown, caller: Caller): Promise<Placement | null>;
  merge?(waiting: unknown, next: unknown, caller: Caller): Promise<unknown>;
}

// deno-lint-ignore no-explicit-any
export type AnyStrategy<Services> = Strategy<any, Services>;

export const DEFAULT_RETRIES = 2;
export const DEFAULT_MAX_BACKOFF_MS = 10_000;

/** Someone was promised this work, so it cannot be switched off, gated or cancelled by hand. */
export function isEssential({ awaited, triggers }: Pick<AnyStrategy<never>, "awaited" | "triggers">): boolean {
  return awaited === true || triggers.length === 0;
}

/** The strategies in force, with their overrides applied. */
export class Registry<Services> {
  #byName = new Map<string, AnyStrategy<Services>>();

  constructor(strategies: AnyStrategy<Services>[]) {
    this.replace(strategies);
  }

  /** Attempts under way keep the strategy that they began with. */
  replace(strategies: AnyStrategy<Services>[]): void {
    this.#byName = new Map(strategies.map((strategy) => [strategy.name, strategy]));
  }

  find(name: string): AnyStrategy<Services> | undefined {
    return this.#byName.get(name);
  }

  all(): AnyStrategy<Services>[] {
    return [...this.#byName.values()];
  }

  enabled(): AnyStrategy<Services>[] {
    return this.all().filter(({ enabled }) => enabled !== false);
  }
}
