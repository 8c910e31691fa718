// What the catalogue says about the files.

import { join, relative } from "node:path";
import { KINDS } from "../../memory/kinds/mod.ts";
import { ownerOfKey } from "../../memory/owner.ts";
import { problemsOf } from "../catalogue/catalogue.ts";
import type { Problem } from "../markdown/problem.ts";
import type { Folders } from "../root/folders.ts";
import type { Sql } from "../sql/database.ts";
import { countOf } from "../sql/expressions.ts";

export interface FileProblem extends Problem {
  /** Relative to the root. */
  file: string;
}

export async function recordCounts(sql: Sql): Promise<Record<string, number>> {
  const rows = await sql.selectFrom("files").select(({ fn }) => ["kind", fn.sum<number>("records").as("records")])
    .groupBy("kind").execute();
  return Object.fromEntries([
    ...KINDS.map(({ name }) => [name, 0]),
    ...rows.map((row) => [row.kind, Number(row.records)]),
  ]);
}

/** How many files need mending, and what is wrong in the first `limit` of them. */
export async function damageIn(
  sql: Sql,
  folders: Folders,
  limit: number,
): Promise<{ files: number; problems: FileProblem[] }> {
  const damaged = sql.selectFrom("files").where("problems", "is not", null);
  const files = await countOf(damaged);
  const rows = files > 0 ? await damaged.selectAll().orderBy("owner").orderBy("path").limit(limit).execute() : [];
  const problems = rows.flatMap((row) => {
    const folder = folders.find(ownerOfKey(row.owner));
    return folder
      ? problemsOf(row).map((problem) => ({ file: relative(folders.root, join(folder, row.path)), ...problem }))
      : [];
  });
  return { files, problems };
}
