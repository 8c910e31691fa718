// Single values that the journal keeps by name.

import type { Sql } from "./database.ts";

export async function readProperty(sql: Sql, name: string): Promise<string | undefined> {
  return (await sql.selectFrom("properties").select("value").where("name", "=", name).executeTakeFirst())?.value;
}

/** Says whether the value changed. */
export async function writeProperty(sql: Sql, name: string, value: string): Promise<boolean> {
  const changed = await sql.insertInto("properties").values({ name, value })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ value }).where("properties.value", "!=", value))
    .returning("name").execute();
  return changed.length > 0;
}

/** Returns the value that stands: `proposal`, unless there was one already. */
export async function settleProperty(sql: Sql, name: string, proposal: string): Promise<string> {
  await sql.insertInto("properties").values({ name, value: proposal })
    .onConflict((conflict) => conflict.doNothing()).execute();
  return (await readProperty(sql, name))!;
}
