import type { Sql } from "../sql/database.ts";

/** The paths that the catalogue lists under one of an owner's folders. Text sorts by its bytes, and "0" follows "/". */
export async function pathsUnder(sql: Sql, owner: string, folder: string): Promise<string[]> {
  const rows = await sql.selectFrom("files").select("path").where("owner", "=", owner)
    .where("path", ">", `${folder}/`).where("path", "<", `${folder}0`).execute();
  return rows.map(({ path }) => path);
}
