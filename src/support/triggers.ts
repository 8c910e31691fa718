// What a strategy declares about its runs. The engine and the strategy API share it.

import type { z } from "zod";
import type { EventType } from "./events.ts";

/** The payload of a firing that no event caused. */
export interface Tick {
  /** Epoch ms. After a stop, it is the first time that was missed. */
  dueAt: number;
}

export interface IdleOptions {
  seconds: number;
  /** The field of the event whose values are watched, each by itself. */
  field: string;
}

export type Trigger<Payload> =
  | { kind: "event"; event: EventType<Payload> }
  | { kind: "idle"; event: EventType<Payload> } & IdleOptions
  | { kind: "cron"; pattern: string }
  | { kind: "manual"; schema?: z.ZodType<Payload> };

/** Opaque to the engine. Runs are listed, guarded and erased by them, and owners take turns. */
export interface Labels {
  scope?: string;
  owner?: string;
  session?: string;
}

/** What a strategy's `key` and `labels` say of one firing. */
export interface Placement {
  key?: string;
  labels?: Labels;
}

/** A step that waits for an event, for a time, or for whichever comes first. */
export interface Wait {
  name: string;
  event?: string;
  /** The values that the event's payload has to have, by dotted field. */
  match?: Record<string, unknown>;
  ms?: number;
}

/** Lets one firing in `threshold` through. The others are dropped. */
export interface Gate {
  threshold: number;
  /** The least time between two openings. */
  cooldownSeconds?: number;
  /** Counts separately for each value of this field of the payload. */
  eventField?: string;
}

/** When a strategy's runs start, and how they are queued and retried. `ome.toml` can change some of it. */
export interface RunOptions<Payload, Context> {
  name: string;
  description?: string;
  /** With none, only the server starts it. */
  triggers: Trigger<Payload>[];
  /** Default true. */
  enabled?: boolean;
  /** A firing that fails this queues no run. It has to be quick. */
  when?(payload: Payload, context: Context): boolean;
  gate?: Gate;
  /** Attempts after the first. Default 2. */
  maxRetries?: number;
  /** The wait before a retry doubles from 1 s up to this. Default 10 s. */
  maxBackoffMs?: number;
  /** For one attempt. Default `[ome] run_timeout_seconds`; 0 is no limit. */
  timeoutMs?: number;
  /** Whoever emits its event may wait for it: a flush waits for its episode. For built-in strategies only. */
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

export function onEvent<Payload>(event: EventType<Payload>): Trigger<Payload> {
  return { kind: "event", event };
}

/** Fires once, with the last event, when a value of `field` has not been seen for `seconds`. */
export function onIdle<Payload>(event: EventType<Payload>, options: IdleOptions): Trigger<Payload> {
  return { kind: "idle", event, ...options };
}

/** Five-field crontab in the display zone, where 1 is Monday. It can also be fired by hand. */
export function onCron(pattern: string): Trigger<Tick> {
  return { kind: "cron", pattern };
}

/** Fires on `POST /ome/trigger`, with the request's `payload` if there is a schema for one. */
export function onManual<Payload = Tick>(schema?: z.ZodType<Payload>): Trigger<Payload> {
  return { kind: "manual", schema };
}

export function triggersOf<Payload, Kind extends Trigger<Payload>["kind"]>(
  { triggers }: { triggers: Trigger<Payload>[] },
  kind: Kind,
): Extract<Trigger<Payload>, { kind: Kind }>[] {
  return triggers.filter((trigger): trigger is Extract<Trigger<Payload>, { kind: Kind }> => trigger.kind === kind);
}

/** The value at a dotted path, such as `owner.id`. */
export function fieldOf(payload: unknown, field: string): unknown {
  return field.split(".").reduce((inner, name) => Object(inner)[name], payload);
}
