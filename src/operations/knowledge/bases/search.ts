import { z } from "zod";
import { type Topic, topicKind } from "../../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { defineOperation } from "../../operation.ts";
import { pageOf, paging } from "../../paging.ts";
import type { Services } from "../../services.ts";
import { categoryId, hitDocument, passage, searchFields, searchFigures, timesOf } from "../fields.ts";
import { documentIn, topicsTagged } from "../library/library.ts";
import { searchTopics, type TopicSearch } from "../library/search.ts";
import { inOwnBases, openBase, pathId } from "./access.ts";
import { placementFields, placementOf } from "./categories.ts";
import { tagIds } from "./topics.ts";

const CATEGORY_BONUS = 0.1;
const TAG_BONUS = 0.3;

const requestSchema = z.object({
  kb_id: pathId,
  query: z.string().trim().max(2000).nullish(),
  ...searchFields,
  page: paging.page,
  include: z.array(z.string()).nullish().describe("`content` adds the bodies"),
  boost_tag_ids: tagIds.max(100).nullish(),
  filters: z.object({
    category_id: categoryId.nullish().describe("Favoured, not required"),
    tag_ids: tagIds.max(100).nullish().describe("All are required"),
  }).nullish(),
}).refine(
  ({ query, filters }) => query || filters?.tag_ids?.length,
  "Value error, query or filters.tag_ids is required",
)
  .refine(({ query, page }) => !query || page === 1, "Value error, page must be 1 when there is a query");

type SearchRequest = z.output<typeof requestSchema>;

type Found = TopicSearch & { total: number };

const hitSchema = z.object({
  object: z.literal("topic"),
  id: z.string(),
  doc_id: z.string(),
  kb_id: z.string(),
  name: z.string(),
  score: z.number(),
  retrieval_method: z.string(),
  tags: z.array(z.object({ id: z.string() })),
  depth: z.int(),
  summary: z.string(),
  content: z.string().nullable(),
  passage,
  ...placementFields,
  source: z.string().nullable(),
  document: hitDocument,
  updated_at: z.string(),
});

export const searchBase = defineOperation({
  summary: "Search a knowledge base, or list its topics by tag",
  access: "read",
  input: requestSchema,
  output: z.object({ hits: z.array(hitSchema), ...searchFigures }),
  reach: inOwnBases,

  async run(input, call) {
    const start = performance.now();
    const { services } = call;
    const library = await openBase(call, input.kb_id);
    const found = input.query ? await ranked(services, library, input.query, input) : listed(library, input);
    const hits = found.hits.map(({ topic, document, passage, score, source }) => ({
      object: "topic" as const,
      id: topic.id,
      doc_id: document.id,
      kb_id: input.kb_id,
      name: topic.name,
      score,
      retrieval_method: input.query ? input.method : "filter",
      tags: topic.tagIds.map((id) => ({ id })),
      depth: topic.depth,
      summary: topic.summary,
      content: input.include?.includes("content") ? topic.content : null,
      passage,
      ...placementOf(library, topic),
      source,
      document: { doc_id: document.id, title: document.title, summary: document.summary },
      updated_at: timesOf(services, library, topicKind, topic).updated_at,
    }));
    return { ...found, hits, took_ms: performance.now() - start };
  },
});

async function ranked(services: Services, library: OwnerMemory, text: string, request: SearchRequest): Promise<Found> {
  const { method, top_k: count, score_threshold: threshold, filters } = request;
  const boosted = new Set(request.boost_tag_ids);
  const bonus = ({ categoryId, tagIds }: Topic): number =>
    (categoryId && categoryId === filters?.category_id ? CATEGORY_BONUS : 0) +
    TAG_BONUS * tagIds.filter((id) => boosted.has(id)).length / Math.max(1, boosted.size);
  const query = { text, method, count, threshold, tagIds: filters?.tag_ids ?? [], bonus };
  const { hits, notices } = await searchTopics(services, library.owner, query);
  return { hits, total: hits.length, notices };
}

function listed(library: OwnerMemory, { filters, page, top_k }: SearchRequest): Found {
  const all = topicsTagged(library, filters?.tag_ids ?? []);
  const hits = pageOf(all, { page, page_size: top_k })
    .map((topic) => ({ topic, document: documentIn(library, topic.parentId), passage: null, score: 0, source: null }));
  return { hits, total: all.length, notices: [] };
}
