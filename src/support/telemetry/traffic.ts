import type { Clock } from "../clock.ts";

const MINUTE_MS = 60_000;
export const KEPT_MINUTES = 24 * 60;

const NOTHING = {
  requests: 0,
  adds: 0,
  searches: 0,
  errors: 0,
  requestMs: 0,
  runs: 0,
  failed_attempts: 0,
  model_calls: 0,
  input_tokens: 0,
  output_tokens: 0,
};

export type Minute = typeof NOTHING & { startsAt: number };

/** What this node did in each minute of the last day. */
export class Traffic {
  readonly #ring: Minute[] = [];

  constructor(private readonly clock: Clock) {}

  /** Add to its counts. */
  get now(): Minute {
    const minute = Math.floor(this.clock.now() / MINUTE_MS);
    return this.#ring[minute % KEPT_MINUTES] = this.#at(minute);
  }

  /** Oldest first, quiet minutes included. The last is still under way. */
  recent(count: number): Minute[] {
    const last = Math.floor(this.clock.now() / MINUTE_MS);
    return Array.from({ length: count }, (_, at) => this.#at(last - count + 1 + at));
  }

  #at(minute: number): Minute {
    const startsAt = minute * MINUTE_MS;
    const kept = this.#ring[minute % KEPT_MINUTES];
    return kept?.startsAt === startsAt ? kept : { ...NOTHING, startsAt };
  }
}
