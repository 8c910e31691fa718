// `/knowledge_bases/{kb_id}/categories`

import { z } from "zod";
import type { Category, Topic } from "../../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { randomHex } from "../../../support/hash.ts";
import { defineOperation } from "../../operation.ts";
import { reviseDocument } from "../library/changes.ts";
import { categoriesOf, documentsOf, notFound } from "../library/library.ts";
import { putCategories } from "../library/taxonomy.ts";
import { changeBase, deletionSchema, inOwnBases, openBase, pathId, wordingOf } from "./access.ts";

/** They are one YAML document, and all of them are in each question to the model. */
const MAX_CATEGORIES = 1000;

const name = z.string().min(1).max(50);
const description = z.string().max(10_000).nullish().describe("Guides the classifier");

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

export function categoryIn(library: OwnerMemory, id: string): Category {
  const category = categoriesOf(library).find((category) => category.id === id);
  if (!category) throw notFound("category", id);
  return category;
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
  input: z.object({ kb_id: pathId, name, description }),
  output: categorySchema,
  reach: inOwnBases,

  run: (input, call) =>
    changeBase(call, input.kb_id, async (draft, library) => {
      const category = { id: `cat_${randomHex(12)}`, ...wordingOf(call, input) };
      if (categoriesOf(library).length >= MAX_CATEGORIES) {
        throw new EverkeepError("INVALID_INPUT", `A knowledge base may have at most ${MAX_CATEGORIES} categories`);
      }
      await putCategories(draft, [...categoriesOf(library), category]);
      return categoryView(library, category);
    }),
});

export const listBaseCategories = defineOperation({
  summary: "List a knowledge base's categories",
  access: "read",
  input: z.object({ kb_id: pathId }),
  output: z.object({ categories: z.array(categorySchema) }),
  reach: inOwnBases,

  async run({ kb_id }, call) {
    const library = await openBase(call, kb_id);
    return { categories: categoriesOf(library).map((category) => categoryView(library, category)) };
  },
});

export const patchBaseCategory = defineOperation({
  summary: "Change a category's name or description. No document is classified again",
  access: "write",
  input: z.object({ kb_id: pathId, category_id: pathId, name: name.nullish(), description }),
  output: categorySchema,
  reach: inOwnBases,

  run: (input, call) =>
    changeBase(call, input.kb_id, async (draft, library) => {
      const old = categoryIn(library, input.category_id);
      const category = { ...old, ...wordingOf(call, input, { ...old, name: old.name ?? old.id }) };
      await putCategories(draft, categoriesOf(library).map((other) => other === old ? category : other));
      return categoryView(library, category);
    }),
});

export const deleteBaseCategory = defineOperation({
  summary: "Delete a category. Its documents stay, with none",
  access: "write",
  input: z.object({ kb_id: pathId, category_id: pathId }),
  output: deletionSchema,
  reach: inOwnBases,

  run: ({ kb_id, category_id: id }, call) =>
    changeBase(call, kb_id, async (draft, library) => {
      const others = categoriesOf(library).filter((category) => category.id !== id);
      if (others.length === categoriesOf(library).length) return { id, deleted: false };
      for (const document of documentsOf(library, id)) {
        await reviseDocument(draft, document.id, { category_id: "" }, call.services.clock.now());
      }
      await putCategories(draft, others);
      return { id, deleted: true };
    }),
});
