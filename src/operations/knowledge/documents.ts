// Opening a library, and changing or erasing its documents.

import { hasAccess, soleOwner } from "../../memory/grant.ts";
import { type Category, DATES_ID, datesKind, documentKind, taxonomyKind } from "../../memory/kinds/mod.ts";
import type { Owner } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { maskerFor } from "../../memory/secrets.ts";
import { barDocument } from "../../store/catalogue/tombstones.ts";
import { markdownFilesIn } from "../../store/root/folders.ts";
import { unfinishedPayloads } from "../../store/runs/history.ts";
import { messageOf } from "../../support/errors.ts";
import { log } from "../../support/log.ts";
import { labelOfRecord } from "../erasure/journal.ts";
import { erase } from "../erasure/strategies.ts";
import type { Call } from "../operation.ts";
import type { Services } from "../services.ts";
import { reviseDocument, type Revision } from "./changes.ts";
import { categoriesOf, datesOf, documentsOf, topicCount } from "./library.ts";
import { DEFAULT_CATEGORIES, offerTaxonomy } from "./taxonomy.ts";

/** Notes how old the documents that do not say so are, since a copy of the root has other file times. */
export async function openLibrary({ reader, writer }: Services, owner: Owner): Promise<OwnerMemory> {
  const library = await reader.open(owner);
  if (!library.derived(hasUndated)) return library;
  await writer.commit(owner, async (draft) => {
    const present = await draft.memory();
    const undated = documentsOf(present).filter(({ createdAt }) => createdAt === null);
    const times = Object.fromEntries(undated.map((one) => [one.id, datesOf(present, documentKind, one).createdAt]));
    if (hasUndated(present)) await draft.put(datesKind, { id: DATES_ID, times });
  }).catch((error) => log.warn`Documents are dated by their files for now: ${messageOf(error)}`);
  return await reader.open(owner);
}

function hasUndated(library: OwnerMemory): boolean {
  const noted = library.get(datesKind, DATES_ID)?.times ?? {};
  return documentsOf(library).some(({ id, createdAt }) => createdAt === null && !Object.hasOwn(noted, id));
}

/** A space's categories. The first listing leaves their file, for people to edit. */
export async function taxonomyOf(
  { services: { reader, writer }, grant }: Call,
  space: Owner,
): Promise<{ library: OwnerMemory; categories: Category[] }> {
  const isFirst = (await reader.open(space)).count(taxonomyKind) === 0;
  if (isFirst && hasAccess(grant, "write")) await writer.commit(space, offerTaxonomy);
  const library = await reader.open(space);
  return { library, categories: library.count(taxonomyKind) > 0 ? categoriesOf(library) : DEFAULT_CATEGORIES };
}

/** Returns the fields that really changed. */
export function changeDocument(
  { writer, clock, settings }: Services,
  owner: Owner,
  id: string,
  { title, category_id }: Revision,
): Promise<{ fields: string[]; updatedAt: number }> {
  const revision = { title: title && maskerFor(settings.memory)(title), category_id };
  return writer.commit(owner, (draft) => reviseDocument(draft, id, revision, clock.now()));
}

/** Returns how many topics went with it, or null if there was no such document, not even a damaged or a queued one. */
export async function eraseDocument(call: Call, library: OwnerMemory, id: string): Promise<number | null> {
  const { services, grant, requestId: taskId } = call;
  const { owner } = library;
  const folder = services.folders.find(owner);
  const isThere = library.get(documentKind, id) ||
    (await unfinishedPayloads(services.database.sql, { session: labelOfRecord(owner, id) })).length > 0 ||
    (folder && /^d_[\da-f]+$/.test(id) && markdownFilesIn(folder).some((path) => path.includes(`_${id}/`)));
  if (!isThere) return null;
  const topics = topicCount(library, id);
  const targets = [{ what: "records" as const, owner, ids: [id] }];
  await erase(services, { targets, taskId, scope: owner, caller: soleOwner(grant) });
  return topics;
}

/** The same. In a space the uploader may choose the id, so this also calls off an upload that is yet to arrive. */
export async function eraseFromSpace(call: Call, space: Owner, id: string): Promise<number | null> {
  const { database, reader, clock } = call.services;
  await database.write(({ sql }) => barDocument(sql, space, id, clock.now()));
  return await eraseDocument(call, await reader.open(space), id);
}
