// Parts that many queries share.

import { type RawBuilder, type SelectQueryBuilder, sql as raw } from "kysely";
import type { Tables } from "./tables.ts";

/** How many rows a query has that selects nothing yet. */
export async function countOf<Table extends keyof Tables>(
  rows: SelectQueryBuilder<Tables, Table, object>,
): Promise<number> {
  const counted = await rows.select(({ fn }) => fn.countAll().as("count")).$castTo<{ count: number }>().execute();
  return counted[0].count;
}

/** Every key that begins with the prefix and a slash, as a range of an index: text sorts by its bytes, and "0" follows "/". */
export function isUnder(column: string, prefix: string): RawBuilder<boolean> {
  return raw`(${raw.ref(column)} > ${`${prefix}/`} and ${raw.ref(column)} < ${`${prefix}0`})`;
}
