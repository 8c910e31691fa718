import type { EventType } from "../support/events.ts";
import type { Run } from "./run.ts";

export interface EventTrigger<Payload> {
  kind: "event";
  event: EventType<Payload>;
}

export type Trigger<Payload> = EventTrigger<Payload>;

export function onEvent<Payload>(event: EventType<Payload>): Trigger<Payload> {
  return { kind: "event", event };
}

/** Opaque to the engine. Runs are listed, guarded and erased by them. */
export interface Labels {
  scope?: string;
  owner?: string;
  session?: string;
}

export interface Strategy<Payload, Services> {
  name: string;
  triggers: Trigger<Payload>[];
  /** Attempts after the first. */
  maxRetries?: number;
  /** Whoever emits its event may wait for it: a flush waits for its episode. */
  awaited?: boolean;
  /** Runs with the same key go one at a time, in order, whatever their strategy. Without one, all go side by side. */
  key?(payload: Payload): string;
  labels?(payload: Payload): Labels;
  execute(run: Run<Payload>, services: Services): Promise<void>;
}

// deno-lint-ignore no-explicit-any
export type AnyStrategy<Services> = Strategy<any, Services>;
