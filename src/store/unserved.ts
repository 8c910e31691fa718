// Edits by hand leave records that no read shows: damaged ones, and seconds with one id.

import { join } from "node:path";
import { documentKind, type Kind, kindAt, type MemoryRecord, profileKind, topicKind } from "../memory/kinds/mod.ts";
import type { Held } from "../memory/lineage.ts";
import { ownerKey } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { emptyProfile } from "../memory/profile_items.ts";
import { stampAt } from "../support/files.ts";
import { filesChangedSince } from "./catalogue/catalogue.ts";
import type { FilePlace } from "./markdown/identity.ts";
import { isUnreadable } from "./markdown/problem.ts";
import { readRecords } from "./markdown/read_file.ts";
import { salvageRecords } from "./markdown/salvage.ts";
import { markdownFilesIn } from "./root/folders.ts";
import type { Sql } from "./sql/database.ts";

/** What can be made out of each file that may hold such a record. Some are copies of records that are served. */
export async function unservedRecords(sql: Sql, memory: OwnerMemory, folder: string): Promise<Held[]> {
  const { owner } = memory;
  const rows = await filesChangedSince(sql, { owner: ownerKey(owner), version: -1 });
  const sound = new Map(
    rows.filter(({ problems, unchecked }) => !problems && !unchecked).map((row) => [row.path, row]),
  );
  const byKind = Map.groupBy(rows, ({ kind }) => kind);
  const hasCopies = (kind: Kind): boolean =>
    (byKind.get(kind.name) ?? []).reduce((sum, { records }) => sum + records, 0) > memory.count(kind);

  const found: Held[] = [];
  for (const [kind, paths] of Map.groupBy(markdownFilesIn(folder), (path) => kindAt(owner.track, path))) {
    if (!kind) continue;
    const isCopied = hasCopies(kind);
    for (const path of paths.filter((path) => isCopied || sound.get(path)?.stamp !== stampAt(join(folder, path)))) {
      const file = { kind, owner, folder, path, zone: "UTC" };
      // A profile is never removed, so a copy of the served one would only be written over it.
      if (kind === profileKind && !isUnreadable((await readRecords(file)).problems)) continue;
      const records = await salvageRecords(file);
      for (const record of records.length > 0 ? records : knownByPlace(file)) found.push({ kind, record, path });
    }
  }
  return found;
}

/** For a file that is past reading. A document's folder ends in its id. */
function knownByPlace({ kind, owner, path }: FilePlace): MemoryRecord[] {
  if (kind === profileKind) return [emptyProfile(owner.id)];
  const [, folder, documentId] = /^(.*_(d_[\da-f]+))\/[^/]+$/.exec(path) ?? [];
  const record = kind === documentKind ? { id: documentId, folder } : { id: path, parentId: documentId, file: path };
  return documentId && (kind === documentKind || kind === topicKind) ? [record] : [];
}
