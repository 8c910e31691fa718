// Each session's row: its actor's state as JSON, and its idle deadline.

import { sql as raw } from "kysely";
import type { Sql } from "./sql/database.ts";
import { prepared } from "./sql/prepared.ts";
import type { Tables } from "./sql/tables.ts";

const upsertRow = prepared((sql, { key }: { key: string }) =>
  sql.insertInto("sessions").values({ key, state: "null", due_at: null })
    .onConflict((conflict) => conflict.column("key").doUpdateSet({ state: raw`sessions.state` }))
    .returning(["state", "due_at"])
);

const updateRow = prepared((sql, { key, state, due_at }: Tables["sessions"]) =>
  sql.updateTable("sessions").set({ state, due_at }).where("key", "=", key)
);

const selectState = prepared((sql, { key }: { key: string }) =>
  sql.selectFrom("sessions").select("state").where("key", "=", key)
);

/** Keeps other nodes from the session until the transaction ends. A new session's state is null. */
export async function lockSession<State>(
  sql: Sql,
  key: string,
): Promise<{ state: State | null; dueAt: number | null }> {
  const [{ state, due_at }] = await upsertRow(sql, { key });
  return { state: JSON.parse(state), dueAt: due_at };
}

export async function readSession<State>(sql: Sql, key: string): Promise<State | null> {
  return JSON.parse((await selectState(sql, { key }))[0]?.state ?? "null");
}

export async function saveSession(sql: Sql, key: string, state: object, dueAt: number | null): Promise<void> {
  await updateRow(sql, { key, state: JSON.stringify(state), due_at: dueAt });
}

export async function deleteSession(sql: Sql, key: string): Promise<void> {
  await sql.deleteFrom("sessions").where("key", "=", key).execute();
}

export async function idleSessions(sql: Sql, now: number, limit: number): Promise<string[]> {
  const rows = await sql.selectFrom("sessions").select("key").where("due_at", "<=", now).limit(limit).execute();
  return rows.map(({ key }) => key);
}
