import type { ExpressionBuilder, ExpressionWrapper, SqlBool } from "kysely";
import { ownerKey, scopeKey } from "../memory/owner.ts";
import type { Tables } from "../store/tables.ts";
import { type Grant, soleOwner } from "./grant.ts";

/** Keeps a query on runs, or tasks, to those whose labels are within a grant: `.where(runsWithin(grant))`. */
export function runsWithin(
  grant: Grant,
): (runs: ExpressionBuilder<Tables, "runs">) => ExpressionWrapper<Tables, "runs", SqlBool> {
  const owner = soleOwner(grant);
  return (runs) =>
    runs.and([
      ...grant.scope ? [runs("scope", "=", scopeKey(grant.scope))] : [],
      ...owner ? [runs("owner", "=", ownerKey(owner))] : [],
    ]);
}
