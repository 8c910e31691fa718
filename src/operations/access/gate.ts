// Every decision on what a key may touch. Whatever is not shown to be within a grant is refused.

import type { Owner, Scope } from "../../memory/owner.ts";
import { EverkeepError } from "../../support/errors.ts";
import { type Access, type Grant, hasAccess, reachesOwner, reachesScope } from "../../memory/grant.ts";

/** What a call reads or changes, as far as its input says. */
export interface Reach {
  /** Absent: the whole server. */
  scope?: Scope;
  /** Absent: everything in the scope. */
  owners?: Owner[];
  /** Agents who speak in it. One agent serves many users, so only a key limited to an agent is held to these. */
  agents?: Owner[];
  /** The input does not say, so the operation keeps to `call.grant` itself, and treats the rest as not found. */
  filtered?: boolean;
}

export function authorize(grant: Grant, access: Access, { scope, owners, agents = [], filtered }: Reach): void {
  if (access === "public") return;
  if (!hasAccess(grant, access)) throw forbidden(`This needs a key with ${access} access`);
  if (grant.scope === null) return;
  if (scope ? !reachesScope(grant, scope) : !filtered) throw forbidden("This key is limited to one scope");
  const named = owners && grant.owner?.track === "agent" ? [...owners, ...agents] : owners;
  const keepsToOwner = named ? named.every((owner) => reachesOwner(grant, owner)) : filtered;
  if (grant.owner && !keepsToOwner) throw forbidden("This key is limited to one owner");
}

function forbidden(message: string): EverkeepError {
  return new EverkeepError("FORBIDDEN", message);
}
