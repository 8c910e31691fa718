import { type Owner, ownerIn, type Scope, scopeKey, type Track } from "./owner.ts";

/** Each level includes those before it. */
const ACCESS_LEVELS = ["public", "read", "write", "admin"] as const;

export type Access = typeof ACCESS_LEVELS[number];

/** What a caller may do. */
export interface Grant {
  access: Access;
  /** Null is every scope. */
  scope: Scope | null;
  /** Null is every owner in the scope. */
  owner: { track: Track; id: string } | null;
}

export const UNLIMITED: Grant = { access: "admin", scope: null, owner: null };

/** A caller without a valid key, on a server that has keys. */
export const STRANGER: Grant = { access: "public", scope: null, owner: null };

export function hasAccess(grant: Grant, needed: Access): boolean {
  return ACCESS_LEVELS.indexOf(grant.access) >= ACCESS_LEVELS.indexOf(needed);
}

export function isUnconfined(grant: Grant): boolean {
  return grant.access !== "public" && grant.scope === null;
}

export function reachesScope(grant: Grant, scope: Scope): boolean {
  return grant.access !== "public" && (grant.scope === null || scopeKey(grant.scope) === scopeKey(scope));
}

export function reachesOwner(grant: Grant, owner: Owner): boolean {
  return reachesScope(grant, owner) &&
    (grant.owner === null || (grant.owner.track === owner.track && grant.owner.id === owner.id));
}

/** The one owner that a grant is limited to, if it is. */
export function soleOwner({ scope, owner }: Grant): Owner | null {
  return scope && owner && ownerIn(scope, owner.track, owner.id);
}
