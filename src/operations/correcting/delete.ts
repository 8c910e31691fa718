import { z } from "zod";
import { soleOwner } from "../../memory/grant.ts";
import { countsSchema, memoriesIn } from "../erasure/counts.ts";
import { erase } from "../erasure/strategies.ts";
import type { Target } from "../erasure/target.ts";
import { isAlias, isEntryId } from "../../memory/ids.ts";
import { episodeKind, factKind } from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey, type Scope, type Session, sessionKey } from "../../memory/owner.ts";
import { cellsInSession, messagesIn } from "../../store/cells.ts";
import { EverkeepError } from "../../support/errors.ts";
import {
  ownerFields,
  ownerIfNamed,
  type OwnerInput,
  ownerOf,
  scopeFields,
  scopeOf,
  sessionId,
  sessionOf,
} from "../fields.ts";
import { byOwner, findAll, type Found, memoryId, optionalScopeFields } from "../lookup.ts";
import { type Call, defineOperation } from "../operation.ts";
import { reasonSchema } from "./reasons.ts";

const ID_FIELDS = ["user_id", "agent_id", "session_id"] as const;
const AT_MOST_ONE_OWNER = "Value error, user_id and agent_id cannot be given together";

const erasedSchema = z.object({
  count: z.int().describe("Memories of all types; messages are not among them"),
  counts: countsSchema,
  task_id: z.string().describe("Succeeds when no byte of them is left"),
});

export const deleteMemory = defineOperation({
  method: "POST",
  path: "/memory/delete",
  summary: "Erase an owner, a session, or one owner's copy of a session",
  access: "write",
  // Strict, since a field that was ignored would widen what is erased.
  input: z.strictObject({ ...scopeFields, ...ownerFields, session_id: sessionId.nullish() })
    .refine(
      (input) => ID_FIELDS.some((field) => input[field]),
      "Value error, at least one of user_id / agent_id / session_id required",
    ).refine(hasAtMostOneOwner, AT_MOST_ONE_OWNER),
  output: erasedSchema.extend({ filters: z.array(z.enum(ID_FIELDS)) }),
  reach: reachOf,

  async run(input, call) {
    const { session_id } = input;
    const target: Target = session_id
      ? { what: "session", session: sessionOf({ ...input, session_id }), owner: ownerIfNamed(input) }
      : { what: "owner", owner: ownerOf(input) };
    return { filters: ID_FIELDS.filter((field) => input[field]), ...await eraseFor(call, [target], scopeOf(input)) };
  },
});

const typeSchema = z.enum(["episode", "atomic_fact"]);

export const deleteByIds = defineOperation({
  method: "POST",
  path: "/memory/delete_by_ids",
  summary: "Erase episodes, with their messages and all that was drawn from them, or single facts",
  access: "write",
  input: z.object({
    memory_type: typeSchema,
    memory_ids: z.array(memoryId.refine((id) => isAlias(id) || isEntryId(id), "Value error, this is no memory id"))
      .min(1).max(50),
    reason: reasonSchema.describe("Checked and not kept: an erasure leaves no record"),
    ...optionalScopeFields,
  }),
  output: erasedSchema.extend({ memory_type: typeSchema, success: z.literal(true) }),
  reach: () => ({ filtered: true }),

  async run(input, call) {
    const { memory_type } = input;
    const found = await findAll(call, memory_type === "episode" ? episodeKind : factKind, input.memory_ids, input);
    const targets = byOwner(found.flatMap(withItsCell)).map((records): Target => ({ what: "records", ...records }));
    return { memory_type, success: true as const, ...await eraseFor(call, targets, call.grant.scope) };
  },
});

export const deleteMessage = defineOperation({
  method: "POST",
  path: "/memory/delete_message",
  summary: "Erase one message: every copy, or one owner's. Its episode is told again without it",
  access: "write",
  input: z.strictObject({
    ...scopeFields,
    ...ownerFields,
    session_id: sessionId,
    message_id: z.string().min(1).max(512),
  })
    .refine(hasAtMostOneOwner, AT_MOST_ONE_OWNER),
  output: erasedSchema,
  reach: reachOf,

  async run(input, call) {
    const [session, owner, messageId] = [sessionOf(input), ownerIfNamed(input), input.message_id];
    if (owner) await refuseSharedBuffer(call, session, owner, messageId);
    return await eraseFor(call, [{ what: "message", session, owner, messageId }], session);
  },
});

function hasAtMostOneOwner({ user_id, agent_id }: OwnerInput): boolean {
  return !(user_id && agent_id);
}

function reachOf(input: OwnerInput): { scope: Scope; owners?: Owner[] } {
  const owner = ownerIfNamed(input);
  return { scope: scopeOf(input), owners: owner ? [owner] : undefined };
}

/** A new episode's messages stay in the journal until every holder has their own copy. */
function withItsCell(found: Found): Found[] {
  const episode = found.memory.get(episodeKind, found.id);
  return episode?.parentType === "memcell" && episode.parentId ? [found, { ...found, id: episode.parentId }] : [found];
}

/** A group has one buffer, so until it is flushed nobody has a copy of their own to delete from. */
async function refuseSharedBuffer({ services }: Call, session: Session, owner: Owner, id: string): Promise<void> {
  const { sql } = services.database;
  for (const [cell, holders] of await cellsInSession(sql, sessionKey(session))) {
    if (holders.length === 1 || !holders.includes(ownerKey(owner))) continue;
    if (!(await messagesIn(sql, cell)).some(({ messageId }) => messageId === id)) continue;
    throw new EverkeepError("CONFLICT", "The message is in a group's buffer; flush the session, or name no owner");
  }
}

async function eraseFor(call: Call, targets: Target[], scope: Scope | null): Promise<z.output<typeof erasedSchema>> {
  const counts = await erase(call.services, { targets, taskId: call.requestId, scope, caller: soleOwner(call.grant) });
  return { count: memoriesIn(counts), counts, task_id: call.requestId };
}
