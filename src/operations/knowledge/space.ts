// `/knowledge`: the topics, categories and search of a scope's one knowledge space.

import { z } from "zod";
import { hasAccess } from "../../memory/grant.ts";
import { documentKind, taxonomyKind, type Topic, topicKind } from "../../memory/kinds/mod.ts";
import { knowledgeSpaceOf, type Owner } from "../../memory/owner.ts";
import { truth } from "../../support/lenient.ts";
import { scopeFields, type ScopeInput, scopeOf } from "../fields.ts";
import { defineOperation, type Reach } from "../operation.ts";
import { hitDocument, passage, searchFields, searchFigures, times, timesOf } from "./fields.ts";
import { openLibrary } from "./library/documents.ts";
import { categoriesOf, documentsOf, notFound } from "./library/library.ts";
import { searchTopics } from "./library/search.ts";
import { DEFAULT_CATEGORIES, offerTaxonomy } from "./library/taxonomy.ts";

export function spaceOf(input: ScopeInput): Owner {
  return knowledgeSpaceOf(scopeOf(input));
}

export function inSpace(input: ScopeInput): Reach {
  return { scope: scopeOf(input) };
}

export const outlineSchema = z.object({
  topic_id: z.string(),
  topic_name: z.string(),
  topic_path: z.string(),
  depth: z.int(),
  summary: z.string(),
});

export function outlineView({ id, name, path, depth, summary }: Topic): z.output<typeof outlineSchema> {
  return { topic_id: id, topic_name: name, topic_path: path, depth, summary };
}

export const getTopic = defineOperation({
  summary: "Read a topic",
  access: "read",
  input: z.object({
    topic_id: z.string().regex(/^d_[0-9a-f]{12,32}_\d+$/, "Value error, expected a document's id, _ and a number"),
    ...scopeFields,
  }),
  output: outlineSchema.extend({
    doc_id: z.string(),
    category_id: z.string(),
    content: z.string(),
    content_labels: z.array(z.string()),
    parent_topic_id: z.string().nullable(),
    children_topic_ids: z.array(z.string()),
    ...times,
  }),
  reach: inSpace,

  async run(input, { services }) {
    const library = await openLibrary(services, spaceOf(input));
    const topic = library.get(topicKind, input.topic_id);
    if (!topic || !library.get(documentKind, topic.parentId)) throw notFound("topic", input.topic_id);
    return {
      ...outlineView(topic),
      doc_id: topic.parentId,
      category_id: topic.categoryId,
      content: topic.content,
      content_labels: topic.labels,
      parent_topic_id: topic.parentTopicId,
      children_topic_ids: topic.childIds,
      ...timesOf(services, library, topicKind, topic),
    };
  },
});

export const listCategories = defineOperation({
  summary: "List the scope's taxonomy",
  access: "read",
  input: z.object(scopeFields),
  output: z.object({
    categories: z.array(z.object({ category_id: z.string(), description: z.string(), document_count: z.int() })),
  }),
  reach: inSpace,

  async run(input, { services: { reader, writer }, grant }) {
    const space = spaceOf(input);
    // The first listing leaves the file, for people to edit.
    const isFirst = (await reader.open(space)).count(taxonomyKind) === 0;
    if (isFirst && hasAccess(grant, "write")) await writer.commit(space, offerTaxonomy);
    const library = await reader.open(space);
    const categories = library.count(taxonomyKind) > 0 ? categoriesOf(library) : DEFAULT_CATEGORIES;
    return {
      categories: categories.map(({ id, description }) => ({
        category_id: id,
        description,
        document_count: documentsOf(library, id).length,
      })),
    };
  },
});

export const searchKnowledge = defineOperation({
  summary: "Search the scope's documents",
  access: "read",
  input: z.object({
    query: z.string().min(1).max(2000),
    ...searchFields,
    include_content: truth.default(false),
    ...scopeFields,
  }),
  output: z.object({
    hits: z.array(outlineSchema.extend({
      category_id: z.string(),
      content: z.string().nullable(),
      passage,
      score: z.number(),
      retrieval_method: z.string(),
      source: z.string().nullable(),
      document: hitDocument,
    })),
    ...searchFigures,
  }),
  reach: inSpace,

  async run(input, { services }) {
    const start = performance.now();
    const { query: text, method, top_k: count, score_threshold: threshold } = input;
    const found = await searchTopics(services, spaceOf(input), { text, method, count, threshold });
    const hits = found.hits.map(({ topic, document, passage, score, source }) => ({
      ...outlineView(topic),
      category_id: topic.categoryId,
      content: input.include_content ? topic.content : null,
      passage,
      score,
      retrieval_method: method,
      source,
      document: { doc_id: document.id, title: document.title, summary: document.summary },
    }));
    return { hits, total: hits.length, took_ms: performance.now() - start, notices: found.notices };
  },
});
