// The times at which sessions have messages that expire.

import {
  type Owner,
  ownerKey,
  type Scope,
  scopeKey,
  type Session,
  sessionKey,
  sessionOfKey,
} from "../../memory/owner.ts";
import type { Sql } from "../sql/database.ts";
import { isUnder } from "../sql/expressions.ts";
import { prepared } from "../sql/prepared.ts";
import type { Tables } from "../sql/tables.ts";

const insertExpiry = prepared((sql, { session, due_at }: Tables["expiries"]) =>
  sql.insertInto("expiries").values({ session, due_at }).onConflict((conflict) => conflict.doNothing())
);

const selectAnyDue = prepared((sql, { now }: { now: number }) =>
  sql.selectFrom("expiries").select("due_at").where("due_at", "<=", now).limit(1)
);

export async function noteExpiries(
  sql: Sql,
  session: Session,
  messages: readonly { expiresAt?: number }[],
): Promise<void> {
  for (const due_at of new Set(messages.flatMap(({ expiresAt }) => expiresAt ?? []))) {
    await insertExpiry(sql, { session: sessionKey(session), due_at });
  }
}

export async function hasExpiries(sql: Sql, now: number): Promise<boolean> {
  return (await selectAnyDue(sql, { now })).length > 0;
}

/** The sessions with a deadline that has passed: all, those of a scope, or those that some users hold. */
export async function expiredSessions(
  sql: Sql,
  now: number,
  { scope, users }: { scope: Scope | null; users: readonly Owner[] },
): Promise<Session[]> {
  const heldIn = (table: "holders" | "cell_owners") =>
    sql.selectFrom(table).select("session").where("owner", "in", users.map(ownerKey));
  const rows = await sql.selectFrom("expiries").select("session").distinct().where("due_at", "<=", now)
    .$if(scope !== null, (due) => due.where(isUnder("session", scopeKey(scope!))))
    .$if(users.length > 0, (due) => due.where("session", "in", heldIn("holders").union(heldIn("cell_owners"))))
    .execute();
  return rows.map(({ session }) => sessionOfKey(session));
}

/** Those up to a time, or all. */
export async function dropExpiries(sql: Sql, session: Session, until = Number.MAX_SAFE_INTEGER): Promise<void> {
  await sql.deleteFrom("expiries").where("session", "=", sessionKey(session)).where("due_at", "<=", until).execute();
}
