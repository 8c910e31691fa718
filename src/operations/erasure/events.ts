// An event of a user's own may quote what is erased, and runs keep it: as their payload, or as the end of a wait.

import { EVENTS } from "../../memory/events.ts";
import { ownerKey, sessionKey } from "../../memory/owner.ts";
import type { Redaction } from "../../memory/redaction.ts";
import type { AnyStrategy } from "../../ome/strategy.ts";
import { keptPayloads } from "../../store/runs/history.ts";
import type { Services } from "../services.ts";
import { preview } from "./preview.ts";
import type { Survey } from "./survey.ts";
import type { Target } from "./target.ts";

/** The fields that say what an event is about. */
const NAMING = /^(ids?|track|kind|event)$|_ids?$|[a-z]Ids?$/;

/** Takes the erased out of their text, and leaves the rest: an approval still holds. It needs the erased words. */
export async function clearEvents(services: Services, target: Target, { holders, sessions }: Survey): Promise<void> {
  const { database, scheduler } = services;
  const about = { owners: holders.map(ownerKey), sessions: sessions.map(sessionKey) };
  const except = scheduler.registry.all().filter(takesOnlyIds).map(({ name }) => name);
  const kept = await keptPayloads(database.sql, about, except);
  if (kept.length === 0) return;
  const redaction = (await preview(services, target)).redaction();
  for (const { runId, json, replace } of kept) {
    const cleared = JSON.stringify(clearedValue(JSON.parse(json), redaction));
    if (cleared === json) continue;
    await database.write(async (tx) => {
      if (runId) await scheduler.rewind(tx, { id: runId });
      await replace(tx.sql, cleared);
    });
  }
}

function clearedValue(value: unknown, redaction: Redaction): unknown {
  if (typeof value === "string") return redaction.cleared(value);
  if (Array.isArray(value)) return value.map((item) => clearedValue(item, redaction));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [key, NAMING.test(key) ? inner : clearedValue(inner, redaction)]),
  );
}

function takesOnlyIds({ remote, triggers }: AnyStrategy<Services>): boolean {
  return !remote &&
    triggers.every((trigger) => !("event" in trigger) || EVENTS.some(({ name }) => name === trigger.event.name));
}
