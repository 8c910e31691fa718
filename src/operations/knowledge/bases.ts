// Knowledge bases. A call names no scope for one. A base is in the scope of the key that made it, or the default one.
// A key reaches a base as it would reach the memory of the base's owner.

import { z } from "zod";
import { type Grant, reachesOwner, reachesScope, soleOwner } from "../../memory/grant.ts";
import {
  BASE_FILE,
  baseKind,
  type Category,
  documentKind,
  type KnowledgeBase,
  type Topic,
  topicKind,
} from "../../memory/kinds/mod.ts";
import { DEFAULT_SCOPE, type Owner, ownerIn } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { maskerFor } from "../../memory/secrets.ts";
import { ownersOnTrack } from "../../store/catalogue/owners.ts";
import type { Draft } from "../../store/draft.ts";
import { readRecords } from "../../store/markdown/read_file.ts";
import { salvageRecords } from "../../store/markdown/salvage.ts";
import { EverkeepError } from "../../support/errors.ts";
import { randomHex } from "../../support/hash.ts";
import { ownerOfBase } from "../access/base_owner.ts";
import { erase } from "../erasure/strategies.ts";
import type { Call } from "../operation.ts";
import { reviseDocument } from "./changes.ts";
import { openLibrary } from "./documents.ts";
import { categoriesOf, categoryIn, datesOf, documentIn, documentsOf, notFound, topicIn } from "./library.ts";
import { putCategories } from "./taxonomy.ts";

/** They are one YAML document, and all of them are in each question to the model. */
const MAX_CATEGORIES = 1000;

/** Of a base or of anything in one. An id that we would never issue is simply not found. */
export const knowledgeId = z.string().max(256);

interface Wording {
  name?: string | null;
  description?: string | null;
}

interface BaseFields extends Wording {
  owner_id?: string | null;
  owner_type?: KnowledgeBase["ownerTrack"];
}

function baseOwner({ scope }: Grant, id: string): Owner {
  return ownerIn(scope ?? DEFAULT_SCOPE, "knowledge_base", id);
}

/** The bases in every scope that the key reaches. Some may since have been removed by hand. */
async function basesInReach({ services: { cascade, database }, grant }: Call): Promise<Owner[]> {
  await cascade.ready;
  return (await ownersOnTrack(database.sql, "knowledge_base")).filter((base) => reachesScope(grant, base));
}

/** An import can leave one id in several scopes. It then means the one in the key's own scope, or the default. */
async function findBase(call: Call, id: string): Promise<Owner> {
  const { services: { folders }, grant } = call;
  const own = baseOwner(grant, id);
  if (grant.scope || folders.find(own)) return own;
  const found = (await basesInReach(call)).filter((base) => base.id === id && folders.find(base));
  if (found.length > 1) throw new EverkeepError("CONFLICT", `Several scopes have a base '${id}'; use a key for one`);
  return found[0] ?? own;
}

function mayUse(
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
async function changeBase<T>(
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

/** Those that the key may use, or one owner's among them, newest first. */
export async function basesOf(call: Call, ownerId?: string): Promise<Owner[]> {
  const bases: (KnowledgeBase & { owner: Owner })[] = [];
  for (const owner of await basesInReach(call)) {
    const folder = call.services.folders.find(owner);
    const base = folder ? await readBase(owner, folder) : undefined;
    if (mayUse(call, owner, base) && (ownerId ?? base.ownerId) === base.ownerId) bases.push({ ...base, owner });
  }
  return bases.sort((a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0) || (a.id < b.id ? -1 : 1))
    .map(({ owner }) => owner);
}

/** Reads the one file, where opening the base would load all its documents. */
async function readBase(owner: Owner, folder: string): Promise<KnowledgeBase | undefined> {
  const { records } = await readRecords({ kind: baseKind, owner, folder, path: BASE_FILE, zone: "UTC" });
  return records[0] as KnowledgeBase | undefined;
}

export async function addBase(call: Call, fields: BaseFields): Promise<OwnerMemory> {
  const { services: { writer, clock, folders }, grant } = call;
  const id = `kb_${randomHex(12)}`;
  const library = baseOwner(grant, id);
  const ownerId = fields.owner_id ?? grant.owner?.id ?? null;
  const ownerTrack = fields.owner_type ?? (grant.owner && trackOf(grant.owner));
  const owner = ownerOfBase(folders, library, { ownerId, ownerTrack });
  if (!reachesOwner(grant, owner)) throw new EverkeepError("FORBIDDEN", "This key is limited to one owner: owner_id");
  const dates = { createdAt: clock.now(), updatedAt: clock.now() };
  const base: KnowledgeBase = { id, ...wordingOf(call, fields), ownerId, ownerTrack: trackOf(owner), ...dates };
  await writer.commit(library, (draft) => draft.put(baseKind, base));
  return await openBase(call, id);
}

export async function reviseBase(call: Call, id: string, fields: Omit<BaseFields, "owner_id">): Promise<OwnerMemory> {
  await changeBase(call, id, (draft, library) => {
    const old = baseIn(library, call);
    const changes = { ownerTrack: fields.owner_type ?? old.ownerTrack, updatedAt: call.services.clock.now() };
    const base = { ...old, ...wordingOf(call, fields, old), ...changes };
    if (mayUse(call, library.owner, base)) return draft.put<KnowledgeBase>(baseKind, base);
    throw new EverkeepError("FORBIDDEN", "This key is limited to one owner: owner_type");
  });
  return await openBase(call, id);
}

/** False if the key has no such base. One whose own file is damaged can be erased too. */
export async function eraseBase(call: Call, id: string): Promise<boolean> {
  const { services, grant, requestId: taskId } = call;
  const owner = await findBase(call, id);
  const folder = services.folders.find(owner);
  const [base] = folder ? await salvageRecords({ kind: baseKind, owner, folder, path: BASE_FILE }) : [];
  const mayErase = base ? mayUse(call, owner, base as KnowledgeBase) : folder !== null && reachesOwner(grant, owner);
  if (!mayErase) return false;
  await erase(services, { targets: [{ what: "owner", owner }], taskId, scope: owner, caller: soleOwner(grant) });
  return true;
}

export function addCategory(call: Call, baseId: string, wording: Wording): Promise<[OwnerMemory, Category]> {
  return changeBase(call, baseId, async (draft, library) => {
    const category = { id: `cat_${randomHex(12)}`, ...wordingOf(call, wording) };
    if (categoriesOf(library).length >= MAX_CATEGORIES) {
      throw new EverkeepError("INVALID_INPUT", `A knowledge base may have at most ${MAX_CATEGORIES} categories`);
    }
    await putCategories(draft, [...categoriesOf(library), category]);
    return [library, category];
  });
}

export function reviseCategory(
  call: Call,
  baseId: string,
  id: string,
  wording: Wording,
): Promise<[OwnerMemory, Category]> {
  return changeBase(call, baseId, async (draft, library) => {
    const old = categoryIn(library, id);
    const category = { ...old, ...wordingOf(call, wording, { ...old, name: old.name ?? old.id }) };
    await putCategories(draft, categoriesOf(library).map((other) => other === old ? category : other));
    return [library, category];
  });
}

/** False if there was none. Its documents stay, with no category. */
export function removeCategory(call: Call, baseId: string, id: string): Promise<boolean> {
  return changeBase(call, baseId, async (draft, library) => {
    const others = categoriesOf(library).filter((category) => category.id !== id);
    if (others.length === categoriesOf(library).length) return false;
    for (const document of documentsOf(library, id)) {
      await reviseDocument(draft, document.id, { category_id: "" }, call.services.clock.now());
    }
    await putCategories(draft, others);
    return true;
  });
}

/** Replaces the tags of a topic that is still at `version`. Those of a root topic are kept in its document. */
export function tagTopic(
  call: Call,
  tagging: Record<"kb_id" | "doc_id" | "topic_id", string> & { tag_ids: string[]; version: number },
): Promise<Topic> {
  const { kb_id, doc_id, topic_id, tag_ids: tagIds, version } = tagging;
  return changeBase(call, kb_id, async (draft, library) => {
    const topic = topicIn(library, doc_id, topic_id);
    if (version !== topic.version) {
      throw new EverkeepError("CONFLICT", `The topic is at version ${topic.version}; read it again: version`);
    }
    if (new Set(tagIds).symmetricDifference(new Set(topic.tagIds)).size === 0) return topic;
    const { createdAt } = datesOf(library, topicKind, topic);
    const change = { tagIds, version: version + 1, createdAt, updatedAt: call.services.clock.now() };
    if (topic.position > 0) await draft.put(topicKind, { ...topic, ...change });
    else await draft.put(documentKind, { ...documentIn(library, doc_id), ...change });
    return { ...topic, ...change };
  });
}

export function trackOf({ track }: Pick<Owner, "track">): KnowledgeBase["ownerTrack"] {
  return track === "user" || track === "agent" ? track : null;
}

/** A base's or a category's, masked: as it was sent, or else as it was. */
function wordingOf({ services }: Call, sent: Wording, old = { name: "", description: "" }): typeof old {
  const mask = maskerFor(services.settings.memory);
  return { name: mask(sent.name ?? old.name), description: mask(sent.description ?? old.description) };
}
