import { type Owner, ownerOfKey } from "../../memory/owner.ts";
import type { Sql } from "../sql/database.ts";

/** Every user in the catalogue, in all scopes. */
export async function allUsers(sql: Sql): Promise<Owner[]> {
  const rows = await sql.selectFrom("owners").select("key").orderBy("key").execute();
  return rows.map(({ key }) => ownerOfKey(key)).filter(({ track }) => track === "user");
}
