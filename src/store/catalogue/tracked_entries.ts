// The catalogue's note of each entry that other memory is made from. It is how an edit by hand is told apart.

import {
  caseKind,
  contentHash,
  type Episode,
  episodeKind,
  type Kind,
  type MemoryRecord,
} from "../../memory/kinds/mod.ts";
import type { FileEdit } from "../markdown/edit_file.ts";
import type { Sql } from "../sql/database.ts";
import { prepared } from "../sql/prepared.ts";
import type { Tables } from "../sql/tables.ts";

export type TrackedEntry = Tables["tracked_entries"];
type Place = Omit<TrackedEntry, "hash">;

export const trackedIn = prepared((sql, { owner, path }: Omit<Place, "id">) =>
  sql.selectFrom("tracked_entries").selectAll().where("owner", "=", owner).where("path", "=", path)
);

export const track = prepared((sql, { owner, path, id, hash }: TrackedEntry) =>
  sql.insertInto("tracked_entries").values({ owner, path, id, hash })
    .onConflict((conflict) => conflict.columns(["owner", "path", "id"]).doUpdateSet({ hash }))
);

export const untrack = prepared((sql, { owner, path, id }: Place) =>
  sql.deleteFrom("tracked_entries").where("owner", "=", owner).where("path", "=", path).where("id", "=", id)
);

export function isTracked(kind: Kind): boolean {
  return kind === episodeKind || kind === caseKind;
}

/** Changes when what was made from the record has to be made again. */
export function trackedHash(kind: Kind, record: MemoryRecord): string {
  return kind === episodeKind ? contentHash((record as Episode).content) : "";
}

/** Notes our own changes, so that the cascade does not take them for a person's. */
export async function trackEdit(sql: Sql, owner: string, kind: Kind, { path, changes }: FileEdit): Promise<void> {
  if (!isTracked(kind)) return;
  for (const { id, record, base } of changes) {
    const hash = record && trackedHash(kind, record);
    if (hash === null) await untrack(sql, { owner, path, id });
    // Content that we only carried along may be a person's edit that the cascade has yet to see.
    else if (!base || hash !== trackedHash(kind, base)) await track(sql, { owner, path, id, hash });
  }
}
