// Steps that wait for a time or an event. A wait is a row, so it holds no worker and outlives any process.
// When it ends, its row becomes a saved step, which the run's next attempt finds.

import { digest } from "../../support/hash.ts";
import { fieldOf, type Labels, type Wait } from "../../support/triggers.ts";
import type { Sql } from "../sql/database.ts";
import { prepared } from "../sql/prepared.ts";
import type { StepWaitRow } from "../sql/tables.ts";
import { makeReady } from "./claims.ts";
import { lockResumable, savedStep, saveStep } from "./steps.ts";

type Which = Pick<StepWaitRow, "run_id" | "name">;

/** Begins a wait, or looks in on it. Once it is over, its result is the event's payload, or null if time ran out. */
export async function checkWait(
  sql: Sql,
  runId: string,
  { name, event, match = {}, ms }: Wait,
  now: number,
): Promise<{ result: unknown } | undefined> {
  const saved = await savedStep(sql, runId, name);
  if (saved) return saved;
  const fields = Object.keys(match).sort();
  const wait = await sql.insertInto("step_waits").values({
    run_id: runId,
    name,
    event: event ?? null,
    fields: JSON.stringify(fields),
    digest: digestOf(fields.map((field) => match[field])),
    started_at: now,
    due_at: ms === undefined ? null : now + Math.ceil(ms),
  }).onConflict((conflict) => conflict.columns(["run_id", "name"]).doUpdateSet({ name })).returningAll()
    .executeTakeFirstOrThrow();
  if (wait.due_at === null || wait.due_at > now) return undefined;
  await endWait(sql, wait, null, now);
  return { result: null };
}

/** Puts a queued run to sleep until the first of these waits is due. If one has ended meanwhile, it goes on at once. */
export async function suspend(sql: Sql, id: string, names: readonly string[]): Promise<void> {
  const waits = await sql.selectFrom("step_waits").select("due_at").where("run_id", "=", id).where("name", "in", names)
    .execute();
  if (waits.length < names.length) return void await makeReady(sql, { id });
  const times = waits.flatMap(({ due_at }) => due_at ?? []);
  await sql.updateTable("runs").set({ run_at: times.length > 0 ? Math.min(...times) : null }).where("id", "=", id)
    .execute();
}

const selectNextFields = prepared((sql, { event, after }: { event: string; after: string }) =>
  sql.selectFrom("step_waits").select("fields").where("event", "=", event).where("fields", ">", after)
    .orderBy("fields").limit(({ lit }) => lit(1))
);

const selectMatching = prepared((sql, { event, fields, digest }: Record<"event" | "fields" | "digest", string>) =>
  sql.selectFrom("step_waits").select(["run_id", "name", "due_at"]).where("event", "=", event)
    .where("fields", "=", fields).where("digest", "=", digest).orderBy("run_id")
);

const selectAsleep = prepared((sql, { id }: { id: string }) =>
  sql.selectFrom("runs").select("id").where("id", "=", id).where("status", "=", "queued").where("turn", "is", null)
    .where("behind", "=", 0)
);

/**
 * Ends the waits that an event matches, and returns how many. It takes one look-up for each set of fields that is
 * matched on, however many runs wait.
 */
export async function deliver(
  sql: Sql,
  event: string,
  payload: unknown,
  now: number,
  labelsOf?: (payload: unknown) => Labels,
): Promise<number> {
  let ended = 0;
  for (let after = "";;) {
    const [next] = await selectNextFields(sql, { event, after });
    if (!next) return ended;
    const fields = after = next.fields;
    const values = (JSON.parse(fields) as string[]).map((field) => fieldOf(payload, field));
    for (const wait of await selectMatching(sql, { event, fields, digest: digestOf(values) })) {
      const id = wait.run_id;
      if ((wait.due_at ?? Infinity) <= now || (await lockResumable(sql, { id })).length === 0) continue;
      if (!await endWait(sql, wait, payload, now)) continue;
      const { owner = null, session = null } = labelsOf?.(payload) ?? {};
      await sql.updateTable("steps").set({ event_owner: owner, event_session: session }).where("run_id", "=", id)
        .where("name", "=", wait.name).execute();
      if ((await selectAsleep(sql, { id })).length > 0) await makeReady(sql, { id });
      ended++;
    }
  }
}

/** Deletes the steps that saved an event about this owner or session, and returns the ids of their runs. */
export async function forgetEvents(sql: Sql, { owner, session }: Labels): Promise<Set<string>> {
  if (owner === undefined && session === undefined) return new Set();
  let steps = sql.deleteFrom("steps");
  if (owner !== undefined) steps = steps.where("event_owner", "=", owner);
  if (session !== undefined) steps = steps.where("event_session", "=", session);
  return new Set((await steps.returning("run_id").execute()).map(({ run_id }) => run_id));
}

export function waitsOf(sql: Sql, runId: string): Promise<Pick<StepWaitRow, "name" | "event" | "due_at">[]> {
  return sql.selectFrom("step_waits").select(["name", "event", "due_at"]).where("run_id", "=", runId)
    .orderBy("started_at").execute();
}

/** False if another node ended it first. Its step counts as an effect, so that a rewound run does not wait again. */
async function endWait(sql: Sql, { run_id, name }: Which, result: unknown, now: number): Promise<boolean> {
  const wait = await sql.deleteFrom("step_waits").where("run_id", "=", run_id).where("name", "=", name)
    .returning("started_at").executeTakeFirst();
  if (wait) await saveStep(sql, { runId: run_id, name, result, isEffect: true, startedAt: wait.started_at }, now);
  return wait !== undefined;
}

/** A hash, so that the table holds nothing that erasure would have to find. */
function digestOf(values: unknown[]): string {
  return digest(JSON.stringify(values), 32);
}
