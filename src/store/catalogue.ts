import { sql as raw } from "kysely";
import type { Sql } from "./database.ts";
import { prepared } from "./prepared.ts";
import type { FileRow } from "./tables.ts";

const selectVersion = prepared((sql, { owner }: { owner: string }) =>
  sql.selectFrom("owners").select("version").where("key", "=", owner)
);

const upsertVersion = prepared((sql, { owner, passages }: { owner: string; passages: number }) =>
  sql.insertInto("owners").values({ key: owner, version: 1, unembedded: passages })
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

export const filesChangedSince = prepared((sql, { owner, version }: { owner: string; version: number }) =>
  sql.selectFrom("files").selectAll().where("owner", "=", owner).where("version", ">", version)
);

export const saveFile = prepared((sql, { owner, path, stamp, size, mark, version, rewritten }: FileRow) =>
  sql.insertInto("files").values({ owner, path, stamp, size, mark, version, rewritten })
    .onConflict((conflict) =>
      conflict.columns(["owner", "path"]).doUpdateSet({ stamp, size, mark, version, rewritten })
    )
);

export async function versionOf(sql: Sql, owner: string): Promise<number> {
  return (await selectVersion(sql, { owner }))[0]?.version ?? 0;
}

/** Tells every reader that the owner changed, and the embedder that about `passages` texts are new. */
export async function bumpVersion(sql: Sql, owner: string, passages: number): Promise<number> {
  return (await upsertVersion(sql, { owner, passages }))[0].version;
}

export async function fileRow(sql: Sql, owner: string, path: string): Promise<FileRow | undefined> {
  return (await selectFile(sql, { owner, path }))[0];
}

/** Includes the change time and inode, which catch a save by rename and a file restored with its old mtime. */
export function stampOf(info: Deno.FileInfo | null): string | null {
  return info && `${info.size}:${info.mtime?.getTime()}:${info.ctime?.getTime()}:${info.ino}`;
}
