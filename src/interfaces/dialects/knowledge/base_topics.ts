// The topics of a knowledge base: reading, tagging and searching them.

import { z } from "zod";
import { type Topic, topicKind } from "../../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { knowledgeId, openBase, tagTopic } from "../../../operations/knowledge/bases.ts";
import {
  documentIn,
  documentsOf,
  tagsOf,
  topicIn,
  topicsTagged,
  topicsWithRoot,
} from "../../../operations/knowledge/library.ts";
import { searchTopics, type TopicSearch } from "../../../operations/knowledge/search.ts";
import { defineOperation, withinGrant } from "../../../operations/operation.ts";
import { pageFigures, pageOf, paging } from "../../../operations/paging.ts";
import type { Services } from "../../../operations/services.ts";
import { numeric } from "../../../support/lenient.ts";
import { documentPath } from "./base_documents.ts";
import { placementFields, placementOf } from "./bases.ts";
import {
  around,
  categoryId,
  hitDocument,
  pageOfTopics,
  passage,
  searchFields,
  searchFigures,
  times,
  timesOf,
} from "./fields.ts";

const MAX_TAGS = 50;
const CATEGORY_BONUS = 0.1;
const TAG_BONUS = 0.3;

const topicPath = documentPath.extend({ topic_id: knowledgeId });

const topicSchema = z.object({
  id: z.string(),
  doc_id: z.string(),
  kb_id: z.string(),
  name: z.string(),
  type: z.enum(["root", "section"]),
  tag_ids: z.array(z.string()),
  version: z.int(),
  depth: z.int(),
  seq: z.int(),
  parent_id: z.string().nullable(),
  summary: z.string(),
  content: z.string().nullable(),
  ...times,
});

function topicView(
  services: Services,
  library: OwnerMemory,
  topic: Topic,
  withContent: boolean,
): z.output<typeof topicSchema> {
  const isRoot = topic.position === 0;
  return {
    id: topic.id,
    doc_id: topic.parentId,
    kb_id: library.owner.id,
    name: topic.name,
    type: isRoot ? "root" : "section",
    tag_ids: topic.tagIds,
    version: topic.version,
    depth: topic.depth,
    seq: topic.position,
    parent_id: isRoot ? null : topic.parentTopicId ?? `${topic.parentId}_0`,
    summary: topic.summary,
    content: withContent && !isRoot ? topic.content : null,
    ...timesOf(services, library, topicKind, topic),
  };
}

export const listBaseTopics = defineOperation({
  summary: "List a document's topics, depth first from its root",
  access: "read",
  input: documentPath.extend({
    include: z.array(z.string()).default([]).describe("`content` adds the bodies"),
    page: paging.page,
    page_size: paging.page_size.unwrap().optional().describe("Without it, all are on one page"),
    around,
  }),
  output: z.object({ topics: z.array(topicSchema), ...pageFigures }),
  reach: withinGrant,

  async run({ kb_id, doc_id, include, page_size, ...wanted }, call) {
    const library = await openBase(call, kb_id);
    const all = topicsWithRoot(library, documentIn(library, doc_id));
    const { topics, ...figures } = pageOfTopics(all, { ...wanted, page_size: page_size ?? all.length });
    const withContent = include.includes("content");
    return { topics: topics.map((topic) => topicView(call.services, library, topic, withContent)), ...figures };
  },
});

export const getBaseTopic = defineOperation({
  summary: "Read a topic in a knowledge base",
  access: "read",
  input: topicPath,
  output: topicSchema.extend({
    ...placementFields,
    labels: z.array(z.string()),
    children_ids: z.array(z.string()),
    metadata: z.object({ path: z.string() }),
  }),
  reach: withinGrant,

  async run(input, call) {
    const library = await openBase(call, input.kb_id);
    const topic = topicIn(library, input.doc_id, input.topic_id);
    return {
      ...topicView(call.services, library, topic, true),
      ...placementOf(library, topic),
      labels: topic.labels,
      children_ids: topic.childIds,
      metadata: { path: topic.path },
    };
  },
});

const tagIds = z.array(z.string().min(1).max(128));

export const replaceTopicTags = defineOperation({
  summary: "Set a topic's tags",
  access: "write",
  input: topicPath.extend({
    tag_ids: tagIds.max(100),
    version: numeric(z.int().min(0)).describe("The topic's, as last read"),
  }),
  output: z.object({
    topic_id: z.string(),
    requested: z.int(),
    tag_ids: z.array(z.string()),
    version: z.int(),
    truncated: z.boolean(),
    limit: z.literal(MAX_TAGS),
    dropped_count: z.int(),
  }),
  reach: withinGrant,

  async run(input, call) {
    const requested = [...new Set(input.tag_ids)];
    const { id, tagIds, version } = await tagTopic(call, { ...input, tag_ids: requested.slice(0, MAX_TAGS) });
    const dropped_count = Math.max(requested.length - MAX_TAGS, 0);
    return {
      topic_id: id,
      requested: requested.length,
      tag_ids: tagIds,
      version,
      truncated: dropped_count > 0,
      limit: MAX_TAGS as typeof MAX_TAGS,
      dropped_count,
    };
  },
});

export const listTaggedTopics = defineOperation({
  summary: "List the topics that have all of these tags",
  access: "read",
  input: z.object({ kb_id: knowledgeId, tag_ids: tagIds.min(1).max(100), ...paging }),
  output: z.object({ topics: z.array(topicSchema), total: z.int() }),
  reach: withinGrant,

  async run(input, call) {
    const library = await openBase(call, input.kb_id);
    const all = topicsTagged(library, input.tag_ids);
    return {
      topics: pageOf(all, input).map((topic) => topicView(call.services, library, topic, false)),
      total: all.length,
    };
  },
});

export const countTags = defineOperation({
  summary: "Count the documents that have each of these tags",
  access: "read",
  input: z.object({ kb_id: knowledgeId, tag_ids: tagIds.min(1).max(10_000) }),
  output: z.object({ items: z.array(z.object({ id: z.string(), document_count: z.int() })), total: z.int() }),
  reach: withinGrant,

  async run({ kb_id, tag_ids }, call) {
    const library = await openBase(call, kb_id);
    const uses = Map.groupBy(documentsOf(library).flatMap((document) => tagsOf(library, document)), (id) => id);
    const items = [...new Set(tag_ids).intersection(uses)].sort().map((id) => ({
      id,
      document_count: uses.get(id)!.length,
    }));
    return { items, total: items.length };
  },
});

const searchSchema = z.object({
  kb_id: knowledgeId,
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

type SearchRequest = z.output<typeof searchSchema>;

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
  input: searchSchema,
  output: z.object({ hits: z.array(hitSchema), ...searchFigures }),
  reach: withinGrant,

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
