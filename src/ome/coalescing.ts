import type { Sql } from "../store/sql/database.ts";
import { log } from "../support/log.ts";
import { leaveLine } from "./run_keys.ts";
import type { AnyStrategy } from "./strategy.ts";

/** Returns the id of the run that took the payload in, if one did. The newcomer then leaves the line again. */
export async function coalesce(
  sql: Sql,
  strategy: AnyStrategy<never>,
  key: string,
  payload: unknown,
): Promise<string | null> {
  if (!strategy.coalesce) return null;
  const waiting = await waitingRun(sql, strategy.name, key);
  if (!waiting) return null;
  const merged = mergedPayload(strategy, waiting.payload, payload);
  if (merged === undefined) return null;
  const { numUpdatedRows } = await sql.updateTable("runs").set({ payload: merged })
    .where("id", "=", waiting.id).where("attempt", "=", 0).where("finished_at", "is", null).executeTakeFirstOrThrow();
  if (numUpdatedRows === 0n) return null;
  await leaveLine(sql, key);
  return waiting.id;
}

/** The strategy's last run with this key, if it has yet to start. */
export function waitingRun(
  sql: Sql,
  strategy: string,
  key: string,
): Promise<{ id: string; payload: string } | undefined> {
  return sql.selectFrom("runs").select(["id", "payload"]).where("key", "=", key).where("finished_at", "is", null)
    .where("strategy", "=", strategy).where("attempt", "=", 0).orderBy("seq", "desc").limit(1).executeTakeFirst();
}

/** Undefined if the strategy's function fails: the firing then gets a run of its own, and the transaction is safe. */
function mergedPayload({ name, coalesce }: AnyStrategy<never>, waiting: string, next: unknown): string | undefined {
  try {
    return JSON.stringify(coalesce === true ? next : coalesce?.(JSON.parse(waiting), next));
  } catch (error) {
    log.error`Two firings of ${name} were not coalesced: ${error}`;
  }
}
