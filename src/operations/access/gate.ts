// Every decision on what a key may touch. Whatever is not shown to be within a grant is refused.

import { type Access, type Grant, hasAccess, reachesOwner, reachesScope, soleOwner } from "../../memory/grant.ts";
import { EverkeepError } from "../../support/errors.ts";
import type { Call, Operation, Reach } from "../operation.ts";

/** Runs an operation for a caller who may, on memory that holds nothing past its time. */
export async function perform<Input, Output>(
  operation: Operation<Input, Output>,
  input: Input,
  call: Call,
): Promise<Output> {
  const { grant, services: { retention } } = call;
  const reach = operation.reach?.(input) ?? {};
  authorize(grant, operation.access, reach);
  if (operation.showsConversations) {
    const owners = reach.owners ?? [soleOwner(grant) ?? []].flat();
    // What an agent has learned rests on anybody's sessions.
    await retention.catchUp(reach.scope ?? grant.scope, owners.every(({ track }) => track === "user") ? owners : []);
  }
  return await operation.run(input, call);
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
