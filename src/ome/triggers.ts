import type { z } from "zod";
import type { EventType } from "../support/events.ts";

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
