// Knowledge as EverOS Cloud has it: many bases, each with its own categories.

import { z } from "zod";
import { baseKind, type Category, documentKind, type Topic } from "../../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { ownerOfBase } from "../../../operations/access/base_owner.ts";
import { ownerId } from "../../../operations/fields.ts";
import {
  addBase,
  addCategory,
  baseIn,
  basesOf,
  eraseBase,
  knowledgeId,
  openBase,
  removeCategory,
  reviseBase,
  reviseCategory,
  trackOf,
} from "../../../operations/knowledge/bases.ts";
import { categoriesOf, documentsOf } from "../../../operations/knowledge/library.ts";
import { type Call, defineOperation, withinGrant } from "../../../operations/operation.ts";
import { pageOf, paging } from "../../../operations/paging.ts";
import { times, timesOf } from "./fields.ts";

const name = z.string().min(1).max(100);
const description = z.string().max(10_000).nullish();
const ownerType = z.enum(["user", "agent"]).nullish()
  .describe(
    "What `owner_id` names. By default what the key is limited to, or else a user, unless only an agent has that id",
  );

export const deletionSchema = z.object({ id: z.string(), deleted: z.boolean() });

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

export const createBase = defineOperation({
  summary: "Create a knowledge base",
  access: "write",
  input: z.object({ name, description, owner_id: ownerId.nullish(), owner_type: ownerType }),
  output: baseSchema,
  reach: withinGrant,
  run: async (input, call) => baseView(call, await addBase(call, input)),
});

export const listBases = defineOperation({
  summary: "List knowledge bases, newest first",
  access: "read",
  input: z.object({ owner_id: ownerId.optional(), ...paging }),
  output: z.object({ knowledge_bases: z.array(baseSchema), total: z.int() }),
  reach: withinGrant,

  async run(input, call) {
    const bases = await basesOf(call, input.owner_id);
    const libraries = await Promise.all(pageOf(bases, input).map((owner) => call.services.reader.open(owner)));
    return { knowledge_bases: libraries.map((library) => baseView(call, library)), total: bases.length };
  },
});

export const getBase = defineOperation({
  summary: "Read a knowledge base",
  access: "read",
  input: z.object({ kb_id: knowledgeId }),
  output: baseSchema,
  reach: withinGrant,
  run: async ({ kb_id }, call) => baseView(call, await openBase(call, kb_id)),
});

export const patchBase = defineOperation({
  summary: "Change a knowledge base's name or description",
  access: "write",
  input: z.object({ kb_id: knowledgeId, name: name.nullish(), description, owner_type: ownerType }),
  output: baseSchema,
  reach: withinGrant,
  run: async (input, call) => baseView(call, await reviseBase(call, input.kb_id, input)),
});

export const deleteBase = defineOperation({
  summary: "Delete a knowledge base with all that it holds",
  access: "write",
  input: z.object({ kb_id: knowledgeId }),
  output: deletionSchema,
  reach: withinGrant,
  run: async ({ kb_id }, call) => ({ id: kb_id, deleted: await eraseBase(call, kb_id) }),
});

const categoryName = z.string().min(1).max(50);
const guidance = description.describe("Guides the classifier");

const categorySchema = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string(),
  document_count: z.int(),
  scope: z.literal("kb"),
  editable: z.literal(true),
});

function categoryView(library: OwnerMemory, { id, name = id, description }: Category): z.output<typeof categorySchema> {
  return { id, name, description, document_count: documentsOf(library, id).length, scope: "kb", editable: true };
}

export const placementFields = { category_id: z.string(), category_name: z.string().nullable() };
type Placement = z.output<z.ZodObject<typeof placementFields>>;

export function placementOf(library: OwnerMemory, { categoryId }: Pick<Topic, "categoryId">): Placement {
  const category = categoriesOf(library).find(({ id }) => id === categoryId);
  return { category_id: categoryId, category_name: category?.name ?? null };
}

export const createBaseCategory = defineOperation({
  summary: "Add a category to a knowledge base",
  access: "write",
  input: z.object({ kb_id: knowledgeId, name: categoryName, description: guidance }),
  output: categorySchema,
  reach: withinGrant,
  run: async (input, call) => categoryView(...await addCategory(call, input.kb_id, input)),
});

export const listBaseCategories = defineOperation({
  summary: "List a knowledge base's categories",
  access: "read",
  input: z.object({ kb_id: knowledgeId }),
  output: z.object({ categories: z.array(categorySchema) }),
  reach: withinGrant,

  async run({ kb_id }, call) {
    const library = await openBase(call, kb_id);
    return { categories: categoriesOf(library).map((category) => categoryView(library, category)) };
  },
});

export const patchBaseCategory = defineOperation({
  summary: "Change a category's name or description. No document is classified again",
  access: "write",
  input: z.object({
    kb_id: knowledgeId,
    category_id: knowledgeId,
    name: categoryName.nullish(),
    description: guidance,
  }),
  output: categorySchema,
  reach: withinGrant,
  run: async (input, call) => categoryView(...await reviseCategory(call, input.kb_id, input.category_id, input)),
});

export const deleteBaseCategory = defineOperation({
  summary: "Delete a category. Its documents stay, with none",
  access: "write",
  input: z.object({ kb_id: knowledgeId, category_id: knowledgeId }),
  output: deletionSchema,
  reach: withinGrant,
  run: async ({ kb_id, category_id: id }, call) => ({ id, deleted: await removeCategory(call, kb_id, id) }),
});
