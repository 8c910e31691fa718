// Erasing owners, sessions and memories.

import { z } from "zod";
import { soleOwner } from "../../memory/grant.ts";
import { isAlias, isEntryId } from "../../memory/ids.ts";
import { caseKind, episodeKind, factKind } from "../../memory/kinds/mod.ts";
import type { Owner, Scope, Session } from "../../memory/owner.ts";
import { truth } from "../../support/lenient.ts";
import { countsSchema, memoriesIn, sumOf } from "../erasure/counts.ts";
import { type Preview, preview, sharedSessions } from "../erasure/preview.ts";
import { erase } from "../erasure/strategies.ts";
import { ownerOfSessionId, refuseSeveralLessons } from "../erasure/survey.ts";
import { picksSentences, type Target } from "../erasure/target.ts";
import {
  ownerFields,
  ownerIfNamed,
  type OwnerInput,
  ownerOf,
  ownerOrScope,
  scopeFields,
  scopeOf,
  sessionId,
  sessionOf,
} from "../fields.ts";
import { byOwner, findAll, type Found, memoryId, optionalScopeFields } from "../lookup.ts";
import { type Call, defineOperation, viewerOf, withinGrant } from "../operation.ts";
import { Views } from "../views.ts";
import { reasonSchema } from "./fields.ts";

const ID_FIELDS = ["user_id", "agent_id", "session_id"] as const;
export const AT_MOST_ONE_OWNER = "Value error, user_id and agent_id cannot be given together";

export const dry_run = truth.default(false).describe("Says what would go, and changes nothing");
const keep_skills = truth.nullish()
  .describe("With a session: skills learned from it stay, less the lines that quote it. The Python SDK's default");

export const erasedSchema = z.object({
  count: z.int().describe("Memories of all types; messages and knowledge bases are not among them"),
  counts: countsSchema,
  removed: z.array(z.string()).describe("What went from a message that was named, or that said a fact"),
  corrections: z.array(z.object({ episode_id: z.string(), lost: z.array(z.string()) }))
    .describe("The sentences that went with it from episodes that someone had corrected"),
  shared_sessions: z.array(z.string()).describe("Group chats in which other users keep their copy"),
  task_id: z.string().describe("Succeeds when no byte of them is left. Empty in a dry run"),
});

export type Erased = z.output<typeof erasedSchema>;

export const deleteMemory = defineOperation({
  summary: "Erase an owner, a session, or one owner's copy of a session",
  access: "write",
  // Strict, since a field that was ignored would widen what is erased.
  input: z.strictObject({ ...scopeFields, ...ownerFields, session_id: sessionId.nullish(), keep_skills, dry_run })
    .refine(
      (input) => ID_FIELDS.some((field) => input[field]),
      "Value error, at least one of user_id / agent_id / session_id required",
    ).refine(hasAtMostOneOwner, AT_MOST_ONE_OWNER),
  output: erasedSchema.extend({ filters: z.array(z.enum(ID_FIELDS)) }),
  reach: ownerOrScope,

  async run(input, call) {
    const { session_id } = input;
    const keepsSkills = input.keep_skills ?? call.conventions.keepsSkills ?? false;
    const target: Target = session_id
      ? { what: "session", ...await sessionMeant(call, { ...input, session_id }), keepsSkills }
      : { what: "owner", owner: ownerOf(input) };
    const filters = ID_FIELDS.filter((field) => input[field]);
    return { filters, ...await eraseFor(call, [target], scopeOf(input), input.dry_run) };
  },
});

const KINDS_BY_TYPE = { episode: episodeKind, atomic_fact: factKind, agent_case: caseKind };
const typeSchema = z.enum(["episode", "atomic_fact", "agent_case"]);

export const deleteByIds = defineOperation({
  summary: "Erase episodes, with their messages and all that was drawn from them, or single facts or cases",
  access: "write",
  input: z.object({
    memory_type: typeSchema,
    memory_ids: z.array(memoryId.refine((id) => isAlias(id) || isEntryId(id), "Value error, this is no memory id"))
      .min(1).max(50),
    with_sources: truth.default(false).describe("A fact takes with it the sentences of the messages that say it"),
    reason: reasonSchema.describe("Checked and not kept: an erasure leaves no record"),
    dry_run,
    ...optionalScopeFields,
  }),
  output: erasedSchema.extend({ memory_type: typeSchema, success: z.literal(true) }),
  reach: withinGrant,

  async run(input, call) {
    const { memory_type, with_sources: withSources } = input;
    const found = await findAll(call, KINDS_BY_TYPE[memory_type], input.memory_ids, input);
    const targets = byOwner(found.flatMap(withItsCell))
      .map((records): Target => ({ what: "records", ...records, withSources }));
    return { memory_type, success: true as const, ...await eraseFor(call, targets, call.grant.scope, input.dry_run) };
  },
});

export async function sessionMeant(
  { services }: Call,
  input: OwnerInput & { session_id: string },
): Promise<{ session: Session; owner: Owner | null }> {
  const [session, owner] = [sessionOf(input), ownerIfNamed(input)];
  if (owner?.track === "agent") await refuseSeveralLessons(services, owner, session.id);
  return { session, owner: owner ?? await ownerOfSessionId(services, session) };
}

export function hasAtMostOneOwner({ user_id, agent_id }: OwnerInput): boolean {
  return !(user_id && agent_id);
}

/** A new episode's messages stay in the journal until every holder has their own copy. */
function withItsCell(found: Found): Found[] {
  const episode = found.memory.get(episodeKind, found.id);
  return episode?.parentType === "memcell" && episode.parentId ? [found, { ...found, id: episode.parentId }] : [found];
}

/** The words that go are looked at beforehand, since the erasure keeps none. */
export async function eraseFor(call: Call, targets: Target[], scope: Scope | null, isDry: boolean): Promise<Erased> {
  const { services, grant, requestId: taskId } = call;
  const previews: Preview[] = [];
  const shared: string[] = [];
  await services.cascade.ready;
  for (const target of targets) {
    if (isDry || picksSentences(target)) previews.push(await preview(services, target));
    shared.push(...(await sharedSessions(services, target)).map(({ id }) => id));
  }
  const corrections = previews.flatMap((one) => one.corrections).map(({ memory, episode, lost }) => (
    { episode_id: new Views(memory, viewerOf(call)).idOf(episodeKind, episode), lost }
  ));
  const counts = isDry
    ? sumOf(previews.map((one) => one.counts))
    : await erase(services, { targets, taskId, scope, caller: soleOwner(grant) });
  return {
    count: memoriesIn(counts),
    counts,
    removed: previews.flatMap((one) => one.removed),
    corrections,
    shared_sessions: shared,
    task_id: isDry ? "" : taskId,
  };
}
