// Which owners have records from a session, so that erasing it need not read everyone's files.

import { type MemoryRecord, sessionIdOf } from "../memory/kinds/mod.ts";
import { ownerOfKey, type Session, sessionKey } from "../memory/owner.ts";
import { digest } from "../support/hash.ts";
import type { Sql } from "./database.ts";
import { prepared } from "./prepared.ts";
import type { Tables } from "./tables.ts";

const insertHolder = prepared((sql, { session, owner }: Tables["holders"]) =>
  sql.insertInto("holders").values({ session, owner }).onConflict((conflict) => conflict.doNothing())
);

export function sessionIdsIn(records: Iterable<MemoryRecord | null>): Set<string> {
  return new Set([...records].flatMap((record) => sessionIdOf(record) ?? []));
}

export async function noteHolders(sql: Sql, owner: string, records: Iterable<MemoryRecord | null>): Promise<void> {
  const { appId, projectId } = ownerOfKey(owner);
  for (const id of sessionIdsIn(records)) {
    await insertHolder(sql, { session: digest(sessionKey({ appId, projectId, id })), owner });
  }
}

/** The keys of the owners who have records or buffered messages from a session, or once had records. */
export async function holdersOfSession(sql: Sql, session: Session): Promise<string[]> {
  const key = sessionKey(session);
  const rows = await sql.selectFrom("holders").select("owner").where("session", "=", digest(key))
    .union(sql.selectFrom("cell_owners").select("owner").where("session", "=", key)).execute();
  return rows.map(({ owner }) => owner);
}

export async function dropHolder(sql: Sql, session: Session, owner: string): Promise<void> {
  await sql.deleteFrom("holders").where("session", "=", digest(sessionKey(session))).where("owner", "=", owner)
    .execute();
}
