import { sql as raw } from "kysely";
import { handleOf } from "../../memory/ids.ts";
import { type Kind, type LogKind, logPath } from "../../memory/kinds/kind.ts";
import { type Owner, ownerOfKey, type Scope, scopeKey } from "../../memory/owner.ts";
import { digest } from "../../support/hash.ts";
import type { Problem } from "../markdown/problem.ts";
import type { Sql } from "../sql/database.ts";
import { isUnder } from "../sql/expressions.ts";
import { prepared } from "../sql/prepared.ts";
import type { FileRow, Tables } from "../sql/tables.ts";
import { firstVersion, VERSIONS_PER_LIFE } from "./versions.ts";

const selectVersion = prepared((sql, { owner }: { owner: string }) =>
  sql.selectFrom("owners").select("version").where("key", "=", owner)
);

const raiseVersion = prepared((sql, { owner, passages }: { owner: string; passages: number }) =>
  sql.updateTable("owners").set({ version: raw`version + 1`, unembedded: raw`unembedded + ${passages}` })
    .where("key", "=", owner).returning("version")
);

const upsertOwner = prepared((sql, { key, handle, version, unembedded }: Tables["owners"]) =>
  sql.insertInto("owners").values({ key, handle, version, unembedded })
    .onConflict((conflict) =>
      conflict.column("key").doUpdateSet({
        version: raw`owners.version + 1`,
        unembedded: raw`owners.unembedded + excluded.unembedded`,
      })
    ).returning("version")
);

const selectFile = prepared((sql, { owner, path }: { owner: string; path: string }) =>
  sql.selectFrom("files").selectAll().where("owner", "=", owner).where("path", "=", path)
);

const selectErasedMark = prepared((sql, { file }: { file: string }) =>
  sql.selectFrom("erased_marks").select("mark").where("file", "=", file)
);

export const filesChangedSince = prepared((sql, { owner, version }: { owner: string; version: number }) =>
  sql.selectFrom("files").selectAll().where("owner", "=", owner).where("version", ">", version)
);

export const saveFile = prepared((sql, row: FileRow) => {
  const { owner, path, kind, stamp, checksum, size, mark, records, problems, unchecked, version, rewritten } = row;
  const state = { stamp, checksum, size, mark, records, problems, unchecked, version, rewritten };
  return sql.insertInto("files").values({ owner, path, kind, ...state })
    .onConflict((conflict) => conflict.columns(["owner", "path"]).doUpdateSet(state));
});

export async function someOwners(sql: Sql, limit: number): Promise<Owner[]> {
  return (await sql.selectFrom("owners").select("key").limit(limit).execute()).map(({ key }) => ownerOfKey(key));
}

export async function versionOf(sql: Sql, owner: string): Promise<number> {
  return (await selectVersion(sql, { owner }))[0]?.version ?? 0;
}

/** Tells every reader that the owner changed, and the embedder that about `passages` texts are new. */
export async function bumpVersion(sql: Sql, owner: string, passages: number): Promise<number> {
  const [known] = await raiseVersion(sql, { owner, passages });
  if (known) return known.version;
  const version = firstVersion();
  const handle = handleOf(ownerOfKey(owner));
  return (await upsertOwner(sql, { key: owner, handle, version, unembedded: passages }))[0].version;
}

/** The keys of the owners whose `handleOf` begins with these hex digits. */
export async function ownersWithHandle(sql: Sql, prefix: string): Promise<string[]> {
  const rows = await sql.selectFrom("owners").select("key").where("handle", ">=", prefix)
    .where("handle", "<", `${prefix}g`).execute();
  return rows.map(({ key }) => key);
}

/** The highest entry number that each of an owner's logs has issued. */
export function marksOf(sql: Sql, owner: string): Promise<{ path: string; mark: number }[]> {
  return sql.selectFrom("files").select(["path", "mark"]).where("owner", "=", owner).where("mark", ">", 0).execute();
}

export async function dropOwner(sql: Sql, owner: string): Promise<void> {
  for (const table of ["files", "tracked_entries", "holders", "hidden_cells"] as const) {
    await sql.deleteFrom(table).where("owner", "=", owner).execute();
  }
  await sql.deleteFrom("owners").where("key", "=", owner).execute();
}

/**
 * Forgets the paths of deleted files, which may hold a title or a skill's name. Logs keep theirs, for their marks.
 * Readers learn of a deletion from such a row, so the owner starts a new life and they read the whole folder again.
 */
export async function dropDeletedFiles(sql: Sql, owner: string): Promise<void> {
  const dropped = await sql.deleteFrom("files").where("owner", "=", owner).where("stamp", "is", null)
    .where("mark", "=", 0).returning("path").execute();
  if (dropped.length === 0) return;
  await sql.updateTable("owners").set({ version: raw`version + ${VERSIONS_PER_LIFE}` }).where("key", "=", owner)
    .execute();
}

/** Notes that a log has issued this entry number, also if the log is gone. */
export async function raiseMark(sql: Sql, owner: string, path: string, mark: number): Promise<void> {
  const known = await sql.updateTable("files").set({ mark: raw`case when mark < ${mark} then ${mark} else mark end` })
    .where("owner", "=", owner).where("path", "=", path).returning("path").execute();
  if (known.length > 0) return;
  await sql.insertInto("erased_marks").values({ file: digest(`${owner} ${path}`), mark })
    .onConflict((conflict) => conflict.column("file").doUpdateSet({ mark }).where("erased_marks.mark", "<", mark))
    .execute();
}

/** The highest entry number of a log that the catalogue no longer lists. */
export async function erasedMark(sql: Sql, owner: string, path: string): Promise<number> {
  return (await selectErasedMark(sql, { file: digest(`${owner} ${path}`) }))[0]?.mark ?? 0;
}

export async function fileRow(sql: Sql, owner: string, path: string): Promise<FileRow | undefined> {
  return (await selectFile(sql, { owner, path }))[0];
}

/** Where a scope's records of one kind are. */
export async function filesOfKind(sql: Sql, scope: Scope, kind: Kind): Promise<{ owner: Owner; path: string }[]> {
  const [track] = kind.tracks;
  const rows = await sql.selectFrom("files").select(["owner", "path"]).where("kind", "=", kind.name)
    .where(isUnder("owner", `${scopeKey(scope)}/${track}`))
    .where("stamp", "is not", null).execute();
  return rows.map(({ owner, path }) => ({ owner: ownerOfKey(owner), path }));
}

/** The owners who have entries of these kinds from a UTC day or before it. */
export async function ownersWithEntriesBy(sql: Sql, kinds: readonly LogKind[], date: string): Promise<Owner[]> {
  const rows = await sql.selectFrom("files").select("owner").distinct().where("records", ">", 0)
    .where(({ or, and, eb }) =>
      or(kinds.map((kind) => and([eb("kind", "=", kind.name), eb("path", "<=", logPath(kind, date))])))
    ).execute();
  return rows.map(({ owner }) => ownerOfKey(owner));
}

export function problemsOf(row: FileRow | undefined): Problem[] {
  return row?.problems ? JSON.parse(row.problems) : [];
}

/** The paths that the catalogue lists under one of an owner's folders. */
export async function pathsUnder(sql: Sql, owner: string, folder: string): Promise<string[]> {
  const rows = await sql.selectFrom("files").select("path").where("owner", "=", owner).where(isUnder("path", folder))
    .execute();
  return rows.map(({ path }) => path);
}
