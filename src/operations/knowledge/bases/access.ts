// Requests for knowledge bases name no scope. A base is in the scope of the key that made it, or the default one.
// A key reaches a base as it would reach the memory of the base's owner.

import { z } from "zod";
import { type Grant, reachesOwner, reachesScope } from "../../../memory/grant.ts";
import { baseKind, type KnowledgeBase } from "../../../memory/kinds/mod.ts";
import { DEFAULT_SCOPE, type Owner, ownerIn } from "../../../memory/owner.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { maskerFor } from "../../../memory/secrets.ts";
import { ownersOnTrack } from "../../../store/catalogue/owners.ts";
import type { Draft } from "../../../store/draft.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { ownerOfBase } from "../../access/base_owner.ts";
import type { Call, Reach } from "../../operation.ts";
import { openLibrary } from "../library/documents.ts";
import { notFound } from "../library/library.ts";

/** Ids in paths. An id that we would never issue is simply not found. */
export const pathId = z.string().max(256);
export const deletionSchema = z.object({ id: z.string(), deleted: z.boolean() });

export function inOwnBases(): Reach {
  return { filtered: true };
}

export function baseOwner({ scope }: Grant, id: string): Owner {
  return ownerIn(scope ?? DEFAULT_SCOPE, "knowledge_base", id);
}

/** The bases in every scope that the key reaches. Some may since have been removed by hand. */
export async function basesInReach({ services: { cascade, database }, grant }: Call): Promise<Owner[]> {
  await cascade.ready;
  return (await ownersOnTrack(database.sql, "knowledge_base")).filter((base) => reachesScope(grant, base));
}

/** An import can leave one id in several scopes. It then means the one in the key's own scope, or the default. */
export async function findBase(call: Call, id: string): Promise<Owner> {
  const { services: { folders }, grant } = call;
  const own = baseOwner(grant, id);
  if (grant.scope || folders.find(own)) return own;
  const found = (await basesInReach(call)).filter((base) => base.id === id && folders.find(base));
  if (found.length > 1) throw new EverkeepError("CONFLICT", `Several scopes have a base '${id}'; use a key for one`);
  return found[0] ?? own;
}

export function mayUse(
  { grant, services }: Call,
  library: Owner,
  base: KnowledgeBase | undefined,
): base is KnowledgeBase {
  return base !== undefined && reachesOwner(grant, ownerOfBase(services.folders, library, base));
}

export function baseIn(library: OwnerMemory, call: Call): KnowledgeBase {
  const base = library.get(baseKind, library.owner.id);
  if (!mayUse(call, library.owner, base)) throw notFound("knowledge base", library.owner.id);
  return base;
}

export async function openBase(call: Call, id: string): Promise<OwnerMemory> {
  const library = await openLibrary(call.services, await findBase(call, id));
  baseIn(library, call);
  return library;
}

/** Commits a plan to a base, if that is still there once its lock is held. */
export async function changeBase<T>(
  call: Call,
  id: string,
  plan: (draft: Draft, library: OwnerMemory) => Promise<T>,
): Promise<T> {
  return await call.services.writer.commit(await findBase(call, id), async (draft) => {
    const library = await draft.memory();
    baseIn(library, call);
    return await plan(draft, library);
  });
}

type Wording = { name: string; description: string };

/** A base's or a category's, masked: as it was sent, or else as it was. */
export function wordingOf(
  { services }: Call,
  sent: { [Key in keyof Wording]?: string | null },
  old = { name: "", description: "" },
): Wording {
  const mask = maskerFor(services.settings.memory);
  return { name: mask(sent.name ?? old.name), description: mask(sent.description ?? old.description) };
}
