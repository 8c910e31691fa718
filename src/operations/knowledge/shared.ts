// What the two dialects of knowledge have in common.

import { z } from "zod";
import { eraseFromEveros } from "../erasure/from_everos.ts";
import { queueCompaction } from "../erasure/strategies.ts";
import { removeDocument, reviseDocument, type Revision } from "./library/changes.ts";
import { datesOf } from "./library/library.ts";
import type { Dated, Kind, MemoryRecord } from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { maskerFor } from "../../memory/secrets.ts";
import { formatTime } from "../../memory/time.ts";
import type { Services } from "../services.ts";
import { dropDeletedFiles } from "../../store/catalogue/catalogue.ts";
import { numeric } from "../../support/lenient.ts";

export const title = z.string().trim().max(1000).regex(/[\p{L}\p{N}]/u, "Value error, a letter or digit is needed");
export const categoryId = z.string().max(256);
export const times = { created_at: z.string(), updated_at: z.string() };
export const searchFields = {
  method: z.enum(["hybrid", "keyword", "vector"]).default("hybrid"),
  top_k: numeric(z.int().min(1).max(100)).default(10),
  score_threshold: numeric(z.number()).nullish(),
};
export const searchFigures = { total: z.int(), took_ms: z.number(), notices: z.array(z.string()) };
export const hitDocument = z.object({ doc_id: z.string(), title: z.string(), summary: z.string() });

export function timesOf<T extends MemoryRecord & Dated>(
  { settings }: Services,
  library: OwnerMemory,
  kind: Kind<T>,
  record: T,
): { created_at: string; updated_at: string } {
  const { createdAt, updatedAt } = datesOf(library, kind, record);
  const zone = settings.memory.timezone;
  return { created_at: formatTime(createdAt, zone), updated_at: formatTime(updatedAt, zone) };
}

export async function revise(
  { writer, clock, settings }: Services,
  owner: Owner,
  id: string,
  { title, category_id }: Revision,
): Promise<{ updated_fields: string[]; updated_at: string }> {
  const revision = { title: title && maskerFor(settings.memory)(title), category_id };
  const { fields, updatedAt } = await writer.commit(owner, (draft) => reviseDocument(draft, id, revision, clock.now()));
  return { updated_fields: fields, updated_at: formatTime(updatedAt, settings.memory.timezone) };
}

/** Returns how many topics went with the document, or null if there was none. */
export async function discard(services: Services, owner: Owner, id: string): Promise<number | null> {
  const { writer, uploads, indexes, database, folders } = services;
  const topics = await writer.commit(owner, (draft) => removeDocument(draft, id));
  if (topics === null) return null;
  await uploads.forget([id]);
  await indexes.scrub(owner);
  await eraseFromEveros(folders.root, { sessions: [], user: null, hasLosses: true });
  await database.write(async (tx) => {
    await dropDeletedFiles(tx.sql, ownerKey(owner));
    await queueCompaction(services, tx);
  });
  return topics;
}
