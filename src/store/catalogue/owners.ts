// The owners that the catalogue knows.

import { type RawBuilder, type SelectQueryBuilder, sql as raw } from "kysely";
import { type Grant, soleOwner } from "../../memory/grant.ts";
import type { Kind } from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey, ownerOfKey, type Scope, scopeKey, type Track } from "../../memory/owner.ts";
import type { Sql } from "../sql/database.ts";
import { countOf, isUnder } from "../sql/expressions.ts";
import { prepared } from "../sql/prepared.ts";
import type { Tables } from "../sql/tables.ts";

const LATEST_FILES = 5;

/** Picks among the users and agents who have memory. */
export interface OwnerQuery {
  grant: Grant;
  /** An app's id, or a scope's key. */
  under: string | null;
  owner: Owner | null;
}

export type OwnerRow = Pick<Tables["owners"], "key" | "version">;

interface Holdings {
  memories: number;
  open_cells: number;
  markdown_bytes: number;
}

const selectNextKey = prepared((sql, { from }: { from: string }) =>
  sql.selectFrom("owners").select("key").where("key", ">=", from).orderBy("key").limit(({ lit }) => lit(1))
);

const selectLatestFiles = prepared((sql, { owner, name }: { owner: string; name: string }) =>
  sql.selectFrom("files").select("path").where("owner", "=", owner).where("kind", "=", name)
    .where("stamp", "is not", null).orderBy("path", "desc").limit(({ lit }) => lit(LATEST_FILES))
);

/** In all scopes. */
export async function allOwners(sql: Sql): Promise<Owner[]> {
  return (await sql.selectFrom("owners").select("key").orderBy("key").execute()).map(({ key }) => ownerOfKey(key));
}

/** In all scopes. */
export async function ownersOnTrack(sql: Sql, track: Track): Promise<Owner[]> {
  const rows = await sql.selectFrom("owners").select("key").where("key", "like", `%/%/${track}/%`).orderBy("key")
    .execute();
  return rows.map(({ key }) => ownerOfKey(key)).filter((owner) => owner.track === track);
}

export async function ownersWith(sql: Sql, { name }: Kind): Promise<Owner[]> {
  const rows = await sql.selectFrom("files").select("owner").distinct().where("kind", "=", name)
    .where("records", ">", 0).execute();
  return rows.map(({ owner }) => ownerOfKey(owner));
}

export function countOwners(sql: Sql, query: OwnerQuery): Promise<number> {
  return countOf(selected(sql, query));
}

/** By scope and id. */
export function ownerRows(sql: Sql, query: OwnerQuery, page?: { offset: number; limit: number }): Promise<OwnerRow[]> {
  const rows = selected(sql, query).select(["key", "version"]).orderBy("key");
  return (page ? rows.limit(page.limit).offset(page.offset) : rows).execute();
}

export function holdingsOf(sql: Sql, owner: string): Promise<Holdings> {
  return sql.selectNoFrom([
    raw<number>`(select count(*) from tracked_entries where owner = ${owner})`.as("memories"),
    raw<number>`(select count(*) from cell_owners where owner = ${owner})`.as("open_cells"),
    raw<number>`(select cast(coalesce(sum(size), 0) as bigint) from files where owner = ${owner})`.as("markdown_bytes"),
  ]).executeTakeFirstOrThrow();
}

/** The paths of an owner's last few daily logs of a kind, latest first. */
export async function latestFiles(sql: Sql, owner: string, { name }: Kind): Promise<string[]> {
  return (await selectLatestFiles(sql, { owner, name })).map(({ path }) => path);
}

export function countDamagedFiles(sql: Sql, grant: Grant): Promise<number> {
  return countOf(sql.selectFrom("files").where("problems", "is not", null).where(isWithin("owner", grant)));
}

/** It steps over each scope's owners, so their number does not matter. */
export async function scopesWithin(sql: Sql, grant: Grant, limit: number): Promise<Scope[]> {
  if (grant.scope) return [grant.scope];
  const scopes: Scope[] = [];
  for (let from = ""; scopes.length < limit; from = `${scopeKey(scopes.at(-1)!)}0`) {
    const [next] = await selectNextKey(sql, { from });
    if (!next) break;
    const { appId, projectId } = ownerOfKey(next.key);
    scopes.push({ appId, projectId });
  }
  return scopes;
}

function selected(sql: Sql, { grant, under, owner }: OwnerQuery): SelectQueryBuilder<Tables, "owners", object> {
  return sql.selectFrom("owners").where(isWithin("key", grant))
    .$if(under !== null, (all) => all.where(isUnder("key", under!)))
    .$if(owner !== null, (all) => all.where("key", "=", ownerKey(owner!)))
    .where(({ or, eb }) => or([eb("key", "like", "%/%/user/%"), eb("key", "like", "%/%/agent/%")]))
    .where(({ or, exists, selectFrom }) =>
      or([
        exists(selectFrom("files").select("path").whereRef("owner", "=", "owners.key").where("stamp", "is not", null)),
        exists(selectFrom("cell_owners").select("cell").whereRef("owner", "=", "owners.key")),
      ])
    );
}

function isWithin(column: string, grant: Grant): RawBuilder<boolean> {
  const sole = soleOwner(grant);
  if (sole) return raw`${raw.ref(column)} = ${ownerKey(sole)}`;
  return grant.scope ? isUnder(column, scopeKey(grant.scope)) : raw`1 = 1`;
}
