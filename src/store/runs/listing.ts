// Runs and tasks as a caller may see them.

import type { SelectQueryBuilder } from "kysely";
import { type Grant, soleOwner } from "../../memory/grant.ts";
import { type Owner, ownerKey, scopeKey, type Session } from "../../memory/owner.ts";
import { digest } from "../../support/hash.ts";
import { withSessionId } from "../catalogue/holders.ts";
import type { Sql } from "../sql/database.ts";
import { countOf } from "../sql/expressions.ts";
import type { Tables } from "../sql/tables.ts";
import type { RunRecord } from "./claims.ts";

export interface RunQuery {
  /** Only runs whose labels are within it are found. */
  grant: Grant;
  /** Only tasks, or only other runs. */
  isTask?: boolean;
  strategy?: string;
  statuses?: RunRecord["status"][];
  owner?: Owner | null;
  /** With users' own sessions of its id. */
  session?: Session;
  /** The shared session of this id, in any scope. */
  sessionId?: string;
  /** Of their creation, inclusive. */
  start?: number | null;
  end?: number | null;
}

/** An owner label for a run that outlives its owner's erasure, and so must not name them. */
export function namelessLabel(owner: Owner): string {
  return digest(ownerKey(owner), 32);
}

export function findRun(sql: Sql, id: string, query: RunQuery): Promise<RunRecord | undefined> {
  return selected(sql, query).selectAll().where("id", "=", id).executeTakeFirst();
}

/** Newest first. */
export async function pageOfRuns(
  sql: Sql,
  query: RunQuery,
  offset: number,
  limit: number,
): Promise<{ total: number; runs: RunRecord[] }> {
  const found = selected(sql, query);
  const total = await countOf(found);
  if (offset >= total) return { total, runs: [] };
  // Other runs are chosen from an index, so that they are never sought among the tasks, which can be millions.
  const page = found.select("seq").orderBy(query.isTask ? "seq" : ({ eb }) => eb("seq", "+", 0), "desc").limit(limit)
    .offset(offset);
  return {
    total,
    runs: await sql.selectFrom("runs").selectAll().where("seq", "in", page).orderBy("seq", "desc").execute(),
  };
}

export function countByStatus(
  sql: Sql,
  query: RunQuery,
): Promise<{ status: RunRecord["status"]; count: number; oldest: number }[]> {
  return selected(sql, query).groupBy("status")
    .select(({ fn }) => ["status", fn.countAll<number>().as("count"), fn.min("created_at").as("oldest")]).execute();
}

function selected(sql: Sql, query: RunQuery): SelectQueryBuilder<Tables, "runs", object> {
  const { grant, isTask, strategy, statuses, owner, session, sessionId, start = null, end = null } = query;
  const caller = soleOwner(grant);
  return sql.selectFrom("runs").where((run) =>
    run.and([
      grant.scope && run("scope", "=", scopeKey(grant.scope)),
      caller && run("owner", "in", [ownerKey(caller), namelessLabel(caller)]),
      isTask !== undefined && run("task_type", isTask ? "is not" : "is", null),
      strategy && run("strategy", "=", strategy),
      statuses && run("status", "in", statuses),
      owner && run("owner", "=", ownerKey(owner)),
      session && withSessionId(session)(run),
      sessionId && run("session", "=", run("scope", "||", `/${encodeURIComponent(sessionId)}`)),
      start !== null && run("created_at", ">=", start),
      end !== null && run("created_at", "<=", end),
    ].filter((condition) => !!condition))
  );
}
