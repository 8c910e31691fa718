// A memory has two ids. The long one is readable and unique in its scope; the alias is 24 hex digits and global.

import { digest } from "../support/hash.ts";
import { type Kind, type MemoryRecord, profileKind, type Skill, skillKind } from "./kinds/mod.ts";
import { type Owner, ownerKey, publicId } from "./owner.ts";

const HANDLE_DIGITS = 12;
const ALIAS = /^[0-9a-f]{24}$/i;
/** An entry of a daily log, or a cell that search showed as a provisional episode. */
const ENTRY_ID = /^(.+)_(?:[a-z]{2}_\d{8}_\d{8}|mc_[0-9a-f]{12})$/s;

export function isAlias(id: string): boolean {
  return ALIAS.test(id);
}

export function isEntryId(id: string): boolean {
  return ENTRY_ID.test(id);
}

export function longIdOf(owner: Owner, kind: Pick<Kind, "name">, record: MemoryRecord): string {
  if (kind === profileKind) return owner.id;
  return kind === skillKind ? (record as Skill).publicId : publicId(owner, record.id);
}

/** It starts with its owner's handle, so finding it takes no table of every memory. */
export function aliasOf(owner: Owner, kind: Pick<Kind, "name">, record: MemoryRecord): string {
  const name = `${ownerKey(owner)} ${kind.name} ${longIdOf(owner, kind, record)}`;
  return handleOf(owner) + digest(name, 24 - HANDLE_DIGITS);
}

/** A hash by which the catalogue finds an owner. Its first half is the same for one id in every scope. */
export function handleOf(owner: Owner): string {
  return digest(owner.id, HANDLE_DIGITS / 2) + digest(ownerKey(owner), HANDLE_DIGITS / 2);
}

/** How the handles of the owners who may hold a memory begin. */
export function handlePrefixesIn(id: string, kind: Pick<Kind, "name">): string[] {
  const prefixes = ownerIdsIn(id, kind).map((ownerId) => digest(ownerId, HANDLE_DIGITS / 2));
  // A user's id, and so their profile's, may itself look like an alias.
  return isAlias(id) ? [id.slice(0, HANDLE_DIGITS).toLowerCase(), ...prefixes] : prefixes;
}

function ownerIdsIn(longId: string, kind: Pick<Kind, "name">): string[] {
  if (kind === profileKind) return [longId];
  if (kind === skillKind) return [...longId.matchAll(/_/g)].map(({ index }) => longId.slice(0, index));
  return ENTRY_ID.exec(longId)?.slice(1) ?? [];
}
