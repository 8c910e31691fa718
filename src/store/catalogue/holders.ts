// Which owners have records from a session, so that erasing it need not read everyone's files.

import { type MemoryRecord, sessionIdOf } from "../../memory/kinds/mod.ts";
import { ownerOfKey, type Session, sessionKey, sessionOfKey } from "../../memory/owner.ts";
import type { Sql } from "../sql/database.ts";
import { prepared } from "../sql/prepared.ts";
import type { Tables } from "../sql/tables.ts";

const insertHolder = prepared((sql, { session, owner }: Tables["holders"]) =>
  sql.insertInto("holders").values({ session, owner }).onConflict((conflict) => conflict.doNothing())
);

export async function noteHolders(sql: Sql, owner: string, records: Iterable<MemoryRecord | null>): Promise<void> {
  const { appId, projectId } = ownerOfKey(owner);
  for (const id of new Set([...records].flatMap((record) => sessionIdOf(record) ?? []))) {
    await insertHolder(sql, { session: sessionKey({ appId, projectId, id }), owner });
  }
}

/** The keys of the owners who have records or buffered messages from a session, or once had records. */
export async function holdersOfSession(sql: Sql, session: Session): Promise<string[]> {
  const key = sessionKey(session);
  const rows = await sql.selectFrom("holders").select("owner").where("session", "=", key)
    .union(sql.selectFrom("cell_owners").select("owner").where("session", "=", key)).execute();
  return rows.map(({ owner }) => owner);
}

/** The sessions from which an owner has records or buffered messages. With `cells`, only those buffering one of them. */
export async function sessionsHeldBy(sql: Sql, owner: string, cells?: string[]): Promise<Session[]> {
  const buffering = sql.selectFrom("cell_owners").select("session").distinct().where("owner", "=", owner);
  const rows =
    await (cells
      ? buffering.where("cell", "in", cells)
      : buffering.union(sql.selectFrom("holders").select("session").where("owner", "=", owner))).execute();
  return rows.map(({ session }) => sessionOfKey(session));
}

export async function dropHolder(sql: Sql, session: Session, owner: string): Promise<void> {
  await sql.deleteFrom("holders").where("session", "=", sessionKey(session)).where("owner", "=", owner)
    .execute();
}
