// Which owners have records from a session, so that neither erasing it nor resuming it has to read everyone's files.

import type { ExpressionBuilder, ExpressionWrapper, SelectQueryBuilder, SqlBool } from "kysely";
import { isSource, type MemoryRecord, sessionOfSource, sessionsOf, type Source } from "../../memory/kinds/mod.ts";
import {
  type Owner,
  ownerKey,
  ownerOfKey,
  ownSession,
  type Session,
  sessionKey,
  sessionOfKey,
  sharedSession,
} from "../../memory/owner.ts";
import type { Sql } from "../sql/database.ts";
import { isUnder } from "../sql/expressions.ts";
import { prepared } from "../sql/prepared.ts";
import type { Tables } from "../sql/tables.ts";
import { noteExpiries } from "./expiries.ts";

type Holder = Pick<Tables["holders"], "session" | "owner">;
type Keyed = ExpressionBuilder<Tables, "holders" | "cell_owners" | "runs">;

const upsertHolder = prepared((sql, { session, owner, last_cell }: Tables["holders"]) =>
  sql.insertInto("holders").values({ session, owner, last_cell }).onConflict((conflict) =>
    conflict.columns(["session", "owner"]).doUpdateSet({ last_cell })
      .where(({ eb, fn, val }) => eb(fn.coalesce("holders.last_cell", val("")), "<", last_cell!))
  )
);

const selectHolder = prepared((sql, { session, owner }: Holder) =>
  sql.selectFrom("holders").select("owner").where("session", "=", session).where("owner", "=", owner)
);

const deleteSourceless = prepared((sql, { session, owner }: Holder) =>
  sql.deleteFrom("holders").where("session", "=", session).where("owner", "=", owner).where("last_cell", "is", null)
);

const selectLastCells = prepared((sql, { session }: { session: string }) =>
  sql.selectFrom("holders").select(["owner", "last_cell"]).where("session", "=", session).where("last_cell", ">", "")
    .orderBy("last_cell", "desc")
);

/** Only a source says whether its session is its owner's own. Other records count as shared until one does. */
export async function noteHolders(sql: Sql, owner: string, records: Iterable<MemoryRecord | null>): Promise<void> {
  const [holder, all] = [ownerOfKey(owner), [...records]];
  const sources = Map.groupBy(all.filter(isSource), (source) => sessionKey(sessionOfSource(holder, source)));
  for (const session of sessionsOf(holder, all)) {
    const key = sessionKey(session);
    const last_cell = sources.get(key)?.map(placeOf).sort().at(-1) ?? null;
    const own = { session: sessionKey(ownSession(holder, session.id)), owner };
    if (last_cell === null && (await selectHolder(sql, own)).length > 0) continue;
    await upsertHolder(sql, { session: key, owner, last_cell });
    await noteExpiries(sql, session, sources.get(key) ?? []);
    if (session.userId) await deleteSourceless(sql, { session: sessionKey(sharedSession(session)), owner });
  }
}

/** Sorts by time. */
function placeOf({ timestamp, parentId }: Source): string {
  return `${new Date(timestamp).toISOString()} ${parentId}`;
}

/** The users who hold the latest of a session's cells on disk. */
export async function usersOfLastCell(sql: Sql, session: Session): Promise<string[]> {
  const rows = await selectLastCells(sql, { session: sessionKey(session) });
  return rows.filter(({ last_cell }) => last_cell === rows[0].last_cell).map(({ owner }) => ownerOfKey(owner))
    .filter(({ track }) => track === "user").map(({ id }) => id);
}

/** The keys of the owners who have records or buffered messages from a session, or once had records. */
export async function holdersOfSession(sql: Sql, session: Session): Promise<string[]> {
  const key = sessionKey(session);
  const rows = await sql.selectFrom("holders").select("owner").where("session", "=", key)
    .union(sql.selectFrom("cell_owners").select("owner").where("session", "=", key)).execute();
  return rows.map(({ owner }) => owner);
}

/** Holds for the rows of every session with this one's scope and id: the shared one, and each user's own. */
export function withSessionId(session: Session): (row: Keyed) => ExpressionWrapper<Tables, never, SqlBool> {
  const key = sessionKey(sharedSession(session));
  return ({ eb, or }) => or([eb("session", "=", key), isUnder("session", key)]);
}

/** Those of an owner's sessions that have this one's id: the shared one, and their own. */
export async function sessionsWithId(sql: Sql, session: Session, holder: Owner): Promise<Session[]> {
  const rows = await holdingsWithId(sql, session).where("owner", "=", ownerKey(holder)).execute();
  return rows.map(({ session }) => sessionOfKey(session));
}

/** Some of the users who have a session of their own with a shared one's id. */
export async function usersOwning(sql: Sql, shared: Session, limit: number): Promise<Owner[]> {
  const rows = await holdingsWithId(sql, shared).where("session", "!=", sessionKey(shared)).limit(limit)
    .execute();
  return rows.map(({ owner }) => ownerOfKey(owner));
}

/** Whether anybody has more of it than an agent's cases, which may be from users' own sessions with its id. */
export async function wasSpokenIn(sql: Sql, session: Session): Promise<boolean> {
  const key = sessionKey(session);
  const rows = await sql.selectFrom("holders").select(["owner", "last_cell"]).where("session", "=", key)
    .union(sql.selectFrom("cell_owners").select(["owner", "cell as last_cell"]).where("session", "=", key)).execute();
  return rows.some(({ owner, last_cell }) => last_cell !== null || ownerOfKey(owner).track === "user");
}

/** Who has records or buffered messages from which of the sessions with this one's id. */
function holdingsWithId(sql: Sql, session: Session): SelectQueryBuilder<{ held: Holder }, "held", Holder> {
  const [onDisk, buffered] = (["holders", "cell_owners"] as const).map((table) =>
    sql.selectFrom(table).select(["session", "owner"]).where(withSessionId(session))
  );
  return sql.selectFrom(onDisk.union(buffered).as("held")).select(["session", "owner"]);
}

/** The sessions from which an owner has records or buffered messages. With `cells`, only those buffering one of them. */
export async function sessionsHeldBy(sql: Sql, owner: string, cells?: string[]): Promise<Session[]> {
  if (cells?.length === 0) return [];
  const buffering = sql.selectFrom("cell_owners").select("session").distinct().where("owner", "=", owner);
  const rows =
    await (cells
      ? buffering.where("cell", "in", cells)
      : buffering.union(sql.selectFrom("holders").select("session").where("owner", "=", owner))).execute();
  return rows.map(({ session }) => sessionOfKey(session));
}

/** The sessions with buffered messages: those that have an id, those that a user holds, or those with both. */
export async function bufferingSessions(sql: Sql, named: Session | null, user: Owner | null): Promise<Session[]> {
  const rows = await sql.selectFrom("cell_owners").select("session").distinct()
    .$if(named !== null, (cells) => cells.where(withSessionId(named!)))
    .$if(user !== null, (cells) => cells.where("owner", "=", ownerKey(user!))).execute();
  return rows.map(({ session }) => sessionOfKey(session));
}

/** The owner has no record left from the session. */
export async function dropHolder(sql: Sql, session: Session, owner: string): Promise<void> {
  await sql.deleteFrom("holders").where("session", "=", sessionKey(session)).where("owner", "=", owner).execute();
}
