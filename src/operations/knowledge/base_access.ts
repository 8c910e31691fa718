// Requests for knowledge bases name no scope. A base is in the scope of the key that made it, or the default one,
// and a key that is limited to one owner has only the bases whose `owner_id` is that owner's.

import { z } from "zod";
import type { Reach } from "../../access/gate.ts";
import type { Grant } from "../../access/grant.ts";
import { notFound } from "../../knowledge/library.ts";
import { baseKind, type KnowledgeBase } from "../../memory/kinds/mod.ts";
import { DEFAULT_SCOPE, type Owner, ownerIn } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import type { Draft } from "../../store/draft.ts";
import type { Call } from "../operation.ts";

/** Ids in paths. An id that we would never issue is simply not found. */
export const pathId = z.string().max(256);
export const deletionSchema = z.object({ id: z.string(), deleted: z.boolean() });

export function inOwnBases(): Reach {
  return { filtered: true };
}

export function baseOwner({ scope }: Grant, id: string): Owner {
  return ownerIn(scope ?? DEFAULT_SCOPE, "knowledge_base", id);
}

export function mayUse({ owner }: Grant, base: KnowledgeBase | undefined): base is KnowledgeBase {
  return base !== undefined && (owner === null || owner.id === base.ownerId);
}

export function baseIn(library: OwnerMemory, grant: Grant): KnowledgeBase {
  const base = library.get(baseKind, library.owner.id);
  if (!mayUse(grant, base)) throw notFound("knowledge base", library.owner.id);
  return base;
}

export async function openBase({ services, grant }: Call, id: string): Promise<OwnerMemory> {
  const library = await services.reader.open(baseOwner(grant, id));
  baseIn(library, grant);
  return library;
}

/** Commits a plan to a base, if that is still there once its lock is held. */
export function changeBase<T>(
  { services, grant }: Call,
  id: string,
  plan: (draft: Draft, library: OwnerMemory) => Promise<T>,
): Promise<T> {
  return services.writer.commit(baseOwner(grant, id), async (draft) => {
    const library = await draft.memory();
    baseIn(library, grant);
    return await plan(draft, library);
  });
}
