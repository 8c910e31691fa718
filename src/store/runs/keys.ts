// The line that runs with one key form. Its row is also the lock that orders those who join and leave it.

import { sql as raw } from "kysely";
import type { Sql } from "../sql/database.ts";
import { prepared } from "../sql/prepared.ts";

const addToLine = prepared((sql, { key, change }: { key: string; change: number }) =>
  sql.insertInto("run_keys").values({ key, unfinished: change })
    .onConflict((conflict) =>
      conflict.column("key").doUpdateSet({ unfinished: raw`run_keys.unfinished + excluded.unfinished` })
    )
    .returning("unfinished")
);

const deleteLine = prepared((sql, { key }: { key: string }) => sql.deleteFrom("run_keys").where("key", "=", key));

const selectLine = prepared((sql, { key }: { key: string }) =>
  sql.selectFrom("run_keys").select("unfinished").where("key", "=", key)
);

/** Returns how many runs are ahead. */
export async function joinLine(sql: Sql, key: string): Promise<number> {
  return (await addToLine(sql, { key, change: 1 }))[0].unfinished - 1;
}

/** Returns how many runs are left. */
export async function leaveLine(sql: Sql, key: string): Promise<number> {
  const [{ unfinished }] = await addToLine(sql, { key, change: -1 });
  if (unfinished === 0) await deleteLine(sql, { key });
  return unfinished;
}

export async function unfinishedWithKey(sql: Sql, key: string): Promise<number> {
  return (await selectLine(sql, { key }))[0]?.unfinished ?? 0;
}
