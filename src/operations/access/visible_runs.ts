import type { ExpressionBuilder, ExpressionWrapper, SqlBool } from "kysely";
import { type Owner, ownerKey, scopeKey } from "../../memory/owner.ts";
import type { Tables } from "../../store/sql/tables.ts";
import { digest } from "../../support/hash.ts";
import { type Grant, soleOwner } from "../../memory/grant.ts";

/** An owner label for a run that outlives its owner's erasure, and so must not name them. */
export function namelessLabel(owner: Owner): string {
  return digest(ownerKey(owner), 32);
}

/** Keeps a query on runs, or tasks, to those whose labels are within a grant: `.where(runsWithin(grant))`. */
export function runsWithin(
  grant: Grant,
): (runs: ExpressionBuilder<Tables, "runs">) => ExpressionWrapper<Tables, "runs", SqlBool> {
  const owner = soleOwner(grant);
  return (runs) =>
    runs.and([
      ...grant.scope ? [runs("scope", "=", scopeKey(grant.scope))] : [],
      ...owner ? [runs("owner", "in", [ownerKey(owner), namelessLabel(owner)])] : [],
    ]);
}
