// `/knowledge_bases`: the bases themselves.

import { z } from "zod";
import { reachesOwner, soleOwner } from "../../../memory/grant.ts";
import { BASE_FILE, baseKind, documentKind, type KnowledgeBase } from "../../../memory/kinds/mod.ts";
import type { Owner } from "../../../memory/owner.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { readRecords } from "../../../store/markdown/read_file.ts";
import { salvageRecords } from "../../../store/markdown/salvage.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { randomHex } from "../../../support/hash.ts";
import { ownerOfBase } from "../../access/base_owner.ts";
import { erase } from "../../erasure/strategies.ts";
import { ownerId } from "../../fields.ts";
import { type Call, defineOperation } from "../../operation.ts";
import { pageOf, paging } from "../../paging.ts";
import { times, timesOf } from "../fields.ts";
import {
  baseIn,
  baseOwner,
  basesInReach,
  changeBase,
  deletionSchema,
  findBase,
  inOwnBases,
  mayUse,
  openBase,
  pathId,
  wordingOf,
} from "./access.ts";

const name = z.string().min(1).max(100);
const description = z.string().max(10_000).nullish();
const ownerType = z.enum(["user", "agent"]).nullish()
  .describe(
    "What `owner_id` names. By default what the key is limited to, or else a user, unless only an agent has that id",
  );

const baseSchema = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string(),
  owner_id: z.string().nullable(),
  owner_type: z.enum(["user", "agent"]).nullable(),
  document_count: z.int(),
  ...times,
});

function baseView(call: Call, library: OwnerMemory): z.output<typeof baseSchema> {
  const base = baseIn(library, call);
  const { id, name, description, ownerId: owner_id } = base;
  const document_count = library.count(documentKind);
  const owner_type = trackOf(ownerOfBase(call.services.folders, library.owner, base));
  const dates = timesOf(call.services, library, baseKind, base);
  return { id, name, description, owner_id, owner_type, document_count, ...dates };
}

function trackOf({ track }: Pick<Owner, "track">): KnowledgeBase["ownerTrack"] {
  return track === "user" || track === "agent" ? track : null;
}

export const createBase = defineOperation({
  summary: "Create a knowledge base",
  access: "write",
  input: z.object({ name, description, owner_id: ownerId.nullish(), owner_type: ownerType }),
  output: baseSchema,
  reach: inOwnBases,

  async run(input, call) {
    const { services: { writer, clock, folders }, grant } = call;
    const id = `kb_${randomHex(12)}`;
    const library = baseOwner(grant, id);
    const ownerId = input.owner_id ?? grant.owner?.id ?? null;
    const owner = ownerOfBase(folders, library, {
      ownerId,
      ownerTrack: input.owner_type ?? (grant.owner && trackOf(grant.owner)),
    });
    if (!reachesOwner(grant, owner)) throw new EverkeepError("FORBIDDEN", "This key is limited to one owner: owner_id");
    const dates = { createdAt: clock.now(), updatedAt: clock.now() };
    const base: KnowledgeBase = { id, ...wordingOf(call, input), ownerId, ownerTrack: trackOf(owner), ...dates };
    await writer.commit(library, (draft) => draft.put(baseKind, base));
    return baseView(call, await openBase(call, id));
  },
});

export const listBases = defineOperation({
  summary: "List knowledge bases, newest first",
  access: "read",
  input: z.object({ owner_id: ownerId.optional(), ...paging }),
  output: z.object({ knowledge_bases: z.array(baseSchema), total: z.int() }),
  reach: inOwnBases,

  async run(input, call) {
    const { folders, reader } = call.services;
    const bases: (KnowledgeBase & { owner: Owner })[] = [];
    for (const owner of await basesInReach(call)) {
      const folder = folders.find(owner);
      const base = folder ? await readBase(owner, folder) : undefined;
      if (mayUse(call, owner, base) && (input.owner_id ?? base.ownerId) === base.ownerId) {
        bases.push({ ...base, owner });
      }
    }
    bases.sort((a, b) => (b.createdAt ?? 0) - (a.createdAt ?? 0) || (a.id < b.id ? -1 : 1));
    const libraries = await Promise.all(pageOf(bases, input).map(({ owner }) => reader.open(owner)));
    return { knowledge_bases: libraries.map((library) => baseView(call, library)), total: bases.length };
  },
});

/** Reads the one file, where opening the base would load all its documents. */
async function readBase(owner: Owner, folder: string): Promise<KnowledgeBase | undefined> {
  const { records } = await readRecords({ kind: baseKind, owner, folder, path: BASE_FILE, zone: "UTC" });
  return records[0] as KnowledgeBase | undefined;
}

export const getBase = defineOperation({
  summary: "Read a knowledge base",
  access: "read",
  input: z.object({ kb_id: pathId }),
  output: baseSchema,
  reach: inOwnBases,
  run: async ({ kb_id }, call) => baseView(call, await openBase(call, kb_id)),
});

export const patchBase = defineOperation({
  summary: "Change a knowledge base's name or description",
  access: "write",
  input: z.object({ kb_id: pathId, name: name.nullish(), description, owner_type: ownerType }),
  output: baseSchema,
  reach: inOwnBases,

  async run(input, call) {
    await changeBase(call, input.kb_id, (draft, library) => {
      const old = baseIn(library, call);
      const changes = { ownerTrack: input.owner_type ?? old.ownerTrack, updatedAt: call.services.clock.now() };
      const base = { ...old, ...wordingOf(call, input, old), ...changes };
      if (mayUse(call, library.owner, base)) return draft.put<KnowledgeBase>(baseKind, base);
      throw new EverkeepError("FORBIDDEN", "This key is limited to one owner: owner_type");
    });
    return baseView(call, await openBase(call, input.kb_id));
  },
});

export const deleteBase = defineOperation({
  summary: "Delete a knowledge base with all that it holds",
  access: "write",
  input: z.object({ kb_id: pathId }),
  output: deletionSchema,
  reach: inOwnBases,

  async run({ kb_id: id }, call) {
    const { services, grant, requestId: taskId } = call;
    const owner = await findBase(call, id);
    const folder = services.folders.find(owner);
    // One whose own file is damaged can be erased too.
    const [base] = folder ? await salvageRecords({ kind: baseKind, owner, folder, path: BASE_FILE }) : [];
    const mayErase = base ? mayUse(call, owner, base as KnowledgeBase) : folder !== null && reachesOwner(grant, owner);
    if (!mayErase) return { id, deleted: false };
    await erase(services, { targets: [{ what: "owner", owner }], taskId, scope: owner, caller: soleOwner(grant) });
    return { id, deleted: true };
  },
});
