// The owners that the catalogue knows.

import { sql as raw } from "kysely";
import { type Grant, soleOwner } from "../../memory/grant.ts";
import type { Kind } from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey, ownerOfKey, scopeKey } from "../../memory/owner.ts";
import { countOf } from "../sql/count.ts";
import type { Sql } from "../sql/database.ts";

export interface OwnerSummary {
  key: string;
  memories: number;
  open_cells: number;
  markdown_bytes: number;
}

/** In all scopes. */
export async function allOwners(sql: Sql): Promise<Owner[]> {
  return (await sql.selectFrom("owners").select("key").orderBy("key").execute()).map(({ key }) => ownerOfKey(key));
}

export async function allUsers(sql: Sql): Promise<Owner[]> {
  return (await allOwners(sql)).filter(({ track }) => track === "user");
}

export async function ownersWith(sql: Sql, { name }: Kind): Promise<Owner[]> {
  const rows = await sql.selectFrom("files").select("owner").distinct().where("kind", "=", name)
    .where("records", ">", 0).execute();
  return rows.map(({ owner }) => ownerOfKey(owner));
}

/** The users and agents within a grant who have memory, and whose key holds `search`. */
export async function pageOfOwners(
  sql: Sql,
  grant: Grant,
  search: string,
  offset: number,
  limit: number,
): Promise<{ total: number; rows: OwnerSummary[] }> {
  const sole = soleOwner(grant);
  const pattern = `%${encodeURIComponent(search).toLowerCase().replace(/[%_!]/g, "!$&")}%`;
  const owners = sql.selectFrom("owners")
    .where(({ or, eb }) => or([eb("key", "like", "%/%/user/%"), eb("key", "like", "%/%/agent/%")]))
    .where(raw<boolean>`lower(key) like ${pattern} escape '!'`)
    // "0" follows "/", so this is every key that begins with the scope's.
    .$if(
      grant.scope !== null,
      (all) => all.where("key", ">", `${scopeKey(grant.scope!)}/`).where("key", "<", `${scopeKey(grant.scope!)}0`),
    )
    .$if(sole !== null, (all) => all.where("key", "=", ownerKey(sole!)))
    .where(({ or, exists, selectFrom }) =>
      or([
        exists(
          selectFrom("files").select("path").whereRef("owner", "=", "owners.key").where("stamp", "is not", null),
        ),
        exists(selectFrom("cell_owners").select("cell").whereRef("owner", "=", "owners.key")),
      ])
    );
  const total = await countOf(owners);
  const rows = await owners.select([
    "key",
    raw<number>`(select count(*) from tracked_entries where owner = owners.key)`.as("memories"),
    raw<number>`(select count(*) from cell_owners where owner = owners.key)`.as("open_cells"),
    raw<number>`(select cast(coalesce(sum(size), 0) as bigint) from files where owner = owners.key)`.as(
      "markdown_bytes",
    ),
  ]).orderBy("key").limit(limit).offset(Math.min(offset, total)).execute();
  return { total, rows };
}
