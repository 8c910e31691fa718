import type { SelectQueryBuilder } from "kysely";
import type { Tables } from "./tables.ts";

/** How many rows a query has that selects nothing yet. */
export async function countOf<Table extends keyof Tables>(
  rows: SelectQueryBuilder<Tables, Table, object>,
): Promise<number> {
  const counted = await rows.select(({ fn }) => fn.countAll().as("count")).$castTo<{ count: number }>().execute();
  return counted[0].count;
}
