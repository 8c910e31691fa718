// Cells that are still in the journal, and who may see them.

import { sql as raw } from "kysely";
import type { BufferedMessage } from "../memory/message.ts";
import { type Owner, scopeKey, type Session } from "../memory/owner.ts";
import { bumpVersion } from "./catalogue/catalogue.ts";
import { withSessionId } from "./catalogue/holders.ts";
import type { Sql } from "./sql/database.ts";
import { countOf, isUnder } from "./sql/expressions.ts";
import { prepared, preparedForMany } from "./sql/prepared.ts";
import type { Tables } from "./sql/tables.ts";

/** For how many of an owner's versions a hidden cell is remembered. A reader further behind lists all their cells. */
export const HIDDEN_FOR_VERSIONS = 1024;

const insertMessages = preparedForMany((sql, rows: Tables["cell_messages"][]) =>
  sql.insertInto("cell_messages").values(rows.map(({ cell, position, body }) => ({ cell, position, body })))
);

const selectMessages = prepared((sql, { cell }: { cell: string }) =>
  sql.selectFrom("cell_messages").select("body").where("cell", "=", cell).orderBy("position")
);

const selectOwner = prepared((sql, { owner, cell }: { owner: string; cell: string }) =>
  sql.selectFrom("cell_owners").select("version").where("owner", "=", owner).where("cell", "=", cell)
);

const upsertOwner = prepared((sql, { owner, cell, session, version }: Tables["cell_owners"]) =>
  sql.insertInto("cell_owners").values({ owner, cell, session, version })
    .onConflict((conflict) => conflict.columns(["owner", "cell"]).doUpdateSet({ version }))
);

const deleteOwner = prepared((sql, { owner, cell }: { owner: string; cell: string }) =>
  sql.deleteFrom("cell_owners").where("owner", "=", owner).where("cell", "=", cell)
);

const insertHidden = prepared((sql, { owner, version, cell }: Tables["hidden_cells"]) =>
  sql.insertInto("hidden_cells").values({ owner, version, cell })
);

const deleteHiddenUpTo = prepared((sql, { owner, version }: { owner: string; version: number }) =>
  sql.deleteFrom("hidden_cells").where("owner", "=", owner).where("version", "<=", version)
);

const selectHiddenSince = prepared((sql, { owner, version }: { owner: string; version: number }) =>
  sql.selectFrom("hidden_cells").select(["cell", "version"]).where("owner", "=", owner).where("version", ">", version)
);

const selectNamed = prepared((sql, { owner }: { owner: string }) =>
  sql.selectFrom("cell_owners").innerJoin("cell_messages", "cell_messages.cell", "cell_owners.cell").select("body")
    .where("owner", "=", owner).where("body", "like", raw.lit('%"senderName":"%'))
);

export const cellsChangedSince = prepared((sql, { owner, version }: { owner: string; version: number }) =>
  sql.selectFrom("cell_owners").select(["cell", "version"]).where("owner", "=", owner).where("version", ">", version)
);

/** Null if some may have been forgotten. */
export async function cellsHiddenSince(sql: Sql, owner: string, since: number): Promise<string[] | null> {
  const rows = await selectHiddenSince(sql, { owner, version: since });
  return rows.some(({ version }) => version - HIDDEN_FOR_VERSIONS > since) ? null : rows.map(({ cell }) => cell);
}

export async function bufferMessages(sql: Sql, cell: string, from: number, messages: BufferedMessage[]): Promise<void> {
  await insertMessages(
    sql,
    messages.map((message, at) => ({ cell, position: from + at, body: JSON.stringify(message) })),
  );
}

export async function messagesIn(sql: Sql, cell: string): Promise<BufferedMessage[]> {
  return (await selectMessages(sql, { cell })).map(({ body }) => JSON.parse(body));
}

/** None once the cell has been taken from this owner. */
export async function messagesHeldBy(sql: Sql, owner: string, cell: string): Promise<BufferedMessage[]> {
  return (await selectOwner(sql, { owner, cell })).length > 0 ? await messagesIn(sql, cell) : [];
}

/** Those that give their sender's name. */
export async function namedMessagesHeldBy(sql: Sql, owner: string): Promise<BufferedMessage[]> {
  return (await selectNamed(sql, { owner })).map(({ body }) => JSON.parse(body));
}

export function countHolders(sql: Sql, session: string, cell: string): Promise<number> {
  return countOf(sql.selectFrom("cell_owners").where("session", "=", session).where("cell", "=", cell));
}

export async function dropMessage(sql: Sql, cell: string, message: BufferedMessage): Promise<void> {
  await sql.deleteFrom("cell_messages").where("cell", "=", cell).where("body", "=", JSON.stringify(message)).execute();
}

/** Its content items go, since they hold the old text. */
export async function rewordMessage(sql: Sql, cell: string, message: BufferedMessage, text: string): Promise<void> {
  await sql.updateTable("cell_messages").set({ body: JSON.stringify({ ...message, text, items: undefined }) })
    .where("cell", "=", cell).where("body", "=", JSON.stringify(message)).execute();
}

/** The messages that an agent has in the buffers of a scope, or of the sessions with one id. */
export async function bufferedMessagesOf(sql: Sql, agent: Owner, session: Session | null): Promise<BufferedMessage[]> {
  const cells = sql.selectFrom("cell_owners").select("cell")
    .where(session ? withSessionId(session) : isUnder("session", scopeKey(agent)));
  const rows = await sql.selectFrom("cell_messages").select("body").where("body", "like", '%"role":"assistant"%')
    .where("cell", "in", cells).execute();
  return rows.map(({ body }): BufferedMessage => JSON.parse(body)).filter(({ senderId }) => senderId === agent.id);
}

/** Each of a session's cells, with the keys of its holders. */
export async function cellsInSession(sql: Sql, session: string): Promise<[cell: string, holders: string[]][]> {
  const rows = await sql.selectFrom("cell_owners").select(["cell", "owner"]).where("session", "=", session).execute();
  return [...Map.groupBy(rows, ({ cell }) => cell)].map(([cell, held]) => [cell, held.map(({ owner }) => owner)]);
}

/** Shows a cell, as it is now, to an owner. `added` counts its messages that are new to them. */
export async function showCell(sql: Sql, cell: string, session: string, owner: string, added: number): Promise<void> {
  await upsertOwner(sql, { owner, cell, session, version: await bumpVersion(sql, owner, added) });
}

export async function hideCell(sql: Sql, cell: string, owner: string): Promise<void> {
  await deleteOwner(sql, { owner, cell });
  const version = await bumpVersion(sql, owner, 0);
  await insertHidden(sql, { owner, version, cell });
  await deleteHiddenUpTo(sql, { owner, version: version - HIDDEN_FOR_VERSIONS });
}

export async function dropCell(sql: Sql, cell: string, owners: readonly string[]): Promise<void> {
  await sql.deleteFrom("cell_messages").where("cell", "=", cell).execute();
  // In the order in which adds lock them.
  for (const owner of owners.toSorted()) await hideCell(sql, cell, owner);
}
