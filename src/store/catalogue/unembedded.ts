// How many of each owner's passages lack a vector. A write adds its estimate, and the embedder sets the true figure.

import { sql as raw } from "kysely";
import type { Sql } from "../sql/database.ts";

export async function countUnembedded(sql: Sql): Promise<number> {
  const { total } = await sql.selectFrom("owners").select(({ fn }) => fn.sum<number | null>("unembedded").as("total"))
    .where("unembedded", ">", raw.lit(0)).executeTakeFirstOrThrow();
  return Number(total ?? 0);
}

export async function unembeddedOf(sql: Sql, owner: string): Promise<number> {
  return (await sql.selectFrom("owners").select("unembedded").where("key", "=", owner).executeTakeFirst())
    ?.unembedded ?? 0;
}

/** The keys that follow `after`, in order. */
export async function ownersToEmbed(sql: Sql, after: string, limit: number): Promise<string[]> {
  const rows = await sql.selectFrom("owners").select("key").where("unembedded", ">", raw.lit(0))
    .where("key", ">", after).orderBy("key").limit(limit).execute();
  return rows.map(({ key }) => key);
}

export async function markAllUnembedded(sql: Sql): Promise<void> {
  await sql.updateTable("owners").set({ unembedded: raw`unembedded + 1` }).execute();
}

/** `count` was true at `version`. An owner who has changed since stays on the list. */
export async function noteUnembedded(sql: Sql, owner: string, version: number, count: number): Promise<void> {
  await sql.updateTable("owners").where("key", "=", owner)
    .set({ unembedded: raw`${count} + case when version = ${version} then 0 else 1 end` }).execute();
}
