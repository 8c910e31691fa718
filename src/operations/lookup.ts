// Finding memories by id alone. What a key does not reach is not found.

import { z } from "zod";
import { reachesOwner } from "../memory/grant.ts";
import { aliasOf, handlePrefixesIn, isAlias, longIdOf } from "../memory/ids.ts";
import { episodeKind, type Kind, type MemoryRecord } from "../memory/kinds/mod.ts";
import { type Owner, ownerOfKey } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { ownersWithHandle } from "../store/catalogue/catalogue.ts";
import { EverkeepError } from "../support/errors.ts";
import { forEachPaced } from "../support/pacing.ts";
import { MAX_OWNER_ID_LENGTH, scopeFields } from "./fields.ts";
import type { Call } from "./operation.ts";

export const memoryId = z.string().min(1).max(2 * MAX_OWNER_ID_LENGTH).describe("A long id, or a 24-hex alias");

/** Settles which memory is meant when one long id is in several scopes. */
export const optionalScopeFields = {
  app_id: scopeFields.app_id.unwrap().nullish(),
  project_id: scopeFields.project_id.unwrap().nullish(),
};

export interface OptionalScope {
  app_id?: string | null;
  project_id?: string | null;
}

export interface Found {
  memory: OwnerMemory;
  /** The record's id among its owner's. For a provisional episode it is the id of a cell that is still buffered. */
  id: string;
}

/** The memories that these ids name, once each. Unknown ids are left out. */
export async function findAll(call: Call, kind: Kind, ids: readonly string[], within: OptionalScope): Promise<Found[]> {
  const wanted = new Set(ids.flatMap((id) => isAlias(id) ? [id, id.toLowerCase()] : id));
  const byName = new Map<string, Found>();
  const found: Found[] = [];
  for (const owner of await possibleOwners(call, kind, wanted, within)) {
    const memory = await call.services.reader.open(owner);
    const matches = await matchesIn(memory, kind, wanted);
    for (const [name, id] of matches) {
      if (byName.has(name)) {
        throw new EverkeepError("CONFLICT", `Several scopes have a memory '${name}'; give app_id and project_id`);
      }
      byName.set(name, { memory, id });
    }
    for (const id of new Set(matches.values())) found.push({ memory, id });
  }
  return found;
}

export async function findOne(call: Call, kind: Kind, id: string, within: OptionalScope): Promise<Found> {
  const [found] = await findAll(call, kind, [id], within);
  if (!found) throw notFound(id);
  return found;
}

export function notFound(id: string): EverkeepError {
  return new EverkeepError("NOT_FOUND", `There is no memory '${id}' of that type`);
}

/** The ids found, by owner. */
export function byOwner(found: readonly Found[]): { owner: Owner; ids: string[] }[] {
  return [...Map.groupBy(found, ({ memory }) => memory)]
    .map(([{ owner }, records]) => ({ owner, ids: records.map(({ id }) => id) }));
}

async function possibleOwners(call: Call, kind: Kind, ids: Set<string>, within: OptionalScope): Promise<Owner[]> {
  await call.services.cascade.ready;
  const keys = new Set<string>();
  for (const prefix of new Set([...ids].flatMap((id) => handlePrefixesIn(id, kind)))) {
    for (const key of await ownersWithHandle(call.services.database.sql, prefix)) keys.add(key);
  }
  return [...keys].map(ownerOfKey).filter((owner) =>
    kind.tracks.includes(owner.track) && reachesOwner(call.grant, owner) &&
    owner.appId === (within.app_id ?? owner.appId) && owner.projectId === (within.project_id ?? owner.projectId)
  );
}

/** Maps each wanted id that the owner has to the record's own id. */
async function matchesIn(memory: OwnerMemory, kind: Kind, wanted: Set<string>): Promise<Map<string, string>> {
  const namings = [...wanted].some(isAlias) ? [longIdOf, aliasOf] : [longIdOf];
  const matches = new Map<string, string>();
  const consider = (named: MemoryRecord, id: string): void => {
    for (const name of namings.map((naming) => naming(memory.owner, kind, named))) {
      if (wanted.has(name)) matches.set(name, id);
    }
  };
  await forEachPaced(memory.all(kind), (record) => consider(record, record.id));
  if (kind === episodeKind && matches.size < wanted.size) {
    // The id that search gave a provisional episode goes on naming it after its cell has closed.
    for (const cell of memory.bufferedCells.values()) consider(cell, cell.id);
    await forEachPaced(memory.all(episodeKind), ({ id, parentId }) => parentId && consider({ id: parentId }, id));
  }
  return matches;
}
