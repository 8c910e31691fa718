// Knowledge as EverOS has it: one space for each scope, whose uploads answer when they are done.

import { join } from "node:path";
import { z } from "zod";
import { documentKind, type Topic, topicKind } from "../../../memory/kinds/mod.ts";
import { knowledgeSpaceOf, type Owner } from "../../../memory/owner.ts";
import { leftOutField, leftOutView } from "../../../operations/adding/content.ts";
import { scopeFields, type ScopeInput, scopeOf } from "../../../operations/fields.ts";
import { changeDocument, eraseFromSpace, openLibrary, taxonomyOf } from "../../../operations/knowledge/documents.ts";
import { addDocument, attachmentOf } from "../../../operations/knowledge/ingestion.ts";
import {
  documentIn,
  documentsOf,
  notFound,
  originalIn,
  sorted,
  topicCount,
  topicsOf,
} from "../../../operations/knowledge/library.ts";
import { searchTopics } from "../../../operations/knowledge/search.ts";
import { type Call, defineOperation, type Reach } from "../../../operations/operation.ts";
import { pageFigures, pageOf, paging } from "../../../operations/paging.ts";
import { truth } from "../../../support/lenient.ts";
import {
  around,
  categoryId,
  hitDocument,
  pageOfTopics,
  passage,
  revisionView,
  searchFields,
  searchFigures,
  times,
  timesOf,
  title,
} from "./fields.ts";

function spaceOf(input: ScopeInput): Owner {
  return knowledgeSpaceOf(scopeOf(input));
}

function inSpace(input: ScopeInput): Reach {
  return { scope: scopeOf(input) };
}

const outlineSchema = z.object({
  topic_id: z.string(),
  topic_name: z.string(),
  topic_path: z.string(),
  depth: z.int(),
  summary: z.string(),
});

function outlineView({ id, name, path, depth, summary }: Topic): z.output<typeof outlineSchema> {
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

  async run(input, call) {
    const { library, categories } = await taxonomyOf(call, spaceOf(input));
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

const doc_id = z.string().regex(/^d_[0-9a-f]{12,32}$/, "Value error, expected d_ and 12 to 32 hex digits");

const uploadSchema = z.object({
  file: z.file(),
  title,
  source_type: z.string().max(256).optional(),
  category_id: categoryId.optional(),
  ...scopeFields,
});

const storedSchema = z.object({
  doc_id: z.string(),
  category_id: z.string(),
  topic_count: z.int(),
  source_name: z.string().nullable(),
  left_out: leftOutField,
  md_path: z.string(),
  original_file_path: z.string().nullable(),
});

async function store(
  call: Call,
  input: z.output<typeof uploadSchema> & { doc_id?: string },
  replaced?: string,
): Promise<z.output<typeof storedSchema>> {
  const [{ services }, { file, title, category_id, source_type }] = [call, input];
  const space = spaceOf(input);
  const submission = { id: input.doc_id, title, category_id, source_type, file: await attachmentOf(file) };
  const id = await addDocument(call, await openLibrary(services, space), submission, replaced);
  const library = await services.reader.open(space);
  const document = documentIn(library, id);
  const md_path = join(services.folders.find(space)!, document.folder);
  return {
    doc_id: id,
    category_id: document.categoryId,
    topic_count: topicCount(library, id),
    source_name: document.sourceName,
    ...leftOutView(document.leftOut),
    md_path,
    original_file_path: await originalIn(md_path),
  };
}

export const uploadDocument = defineOperation({
  summary: "Add a document to the scope's knowledge",
  access: "write",
  input: uploadSchema.extend({
    doc_id: doc_id.optional().describe("Of your choosing, so that a DELETE can call the upload off at any stage"),
  }),
  output: storedSchema,
  reach: inSpace,
  run: (input, call) => store(call, input),
});

export const replaceDocument = defineOperation({
  summary: "Replace a document. On failure the old version stays",
  access: "write",
  input: z.object({ doc_id, ...uploadSchema.shape }),
  output: storedSchema,
  reach: inSpace,
  run: (input, call) => store(call, input, input.doc_id),
});

export const patchDocument = defineOperation({
  summary: "Change a document's title or category",
  access: "write",
  input: z.object({ doc_id, title: title.nullish(), category_id: categoryId.min(1).nullish(), ...scopeFields }),
  output: z.object({ doc_id: z.string(), updated_fields: z.array(z.string()), updated_at: z.string() }),
  reach: inSpace,
  run: async (input, { services }) => ({
    doc_id: input.doc_id,
    ...revisionView(services, await changeDocument(services, spaceOf(input), input.doc_id, input)),
  }),
});

export const deleteDocument = defineOperation({
  summary: "Delete a document",
  access: "write",
  input: z.object({ doc_id, ...scopeFields }),
  output: z.object({ doc_id: z.string(), deleted_topics: z.int() }),
  reach: inSpace,
  run: async ({ doc_id, ...scope }, call) => ({
    doc_id,
    deleted_topics: await eraseFromSpace(call, spaceOf(scope), doc_id) ?? 0,
  }),
});

const heading = { doc_id: z.string(), category_id: z.string(), title: z.string(), ...times };

export const listDocuments = defineOperation({
  summary: "List the scope's documents",
  access: "read",
  input: z.object({
    category_id: categoryId.optional(),
    ...paging,
    sort_by: z.enum(["created_at", "updated_at", "title"]).default("created_at"),
    sort_order: z.enum(["desc", "asc"]).default("desc"),
    ...scopeFields,
  }),
  output: z.object({
    documents: z.array(z.object({ ...heading, topic_count: z.int() })),
    ...pageFigures,
  }),
  reach: inSpace,

  async run(input, { services }) {
    const library = await openLibrary(services, spaceOf(input));
    const all = sorted(library, documentsOf(library, input.category_id || undefined), input.sort_by, input.sort_order);
    const documents = pageOf(all, input).map((document) => ({
      doc_id: document.id,
      category_id: document.categoryId,
      title: document.title,
      topic_count: topicCount(library, document.id),
      ...timesOf(services, library, documentKind, document),
    }));
    return { documents, total: all.length, page: input.page, page_size: input.page_size };
  },
});

export const getDocument = defineOperation({
  summary: "Read a document's summary and outline",
  access: "read",
  input: z.object({ doc_id, ...scopeFields }),
  output: z.object({
    ...heading,
    summary: z.string(),
    source_name: z.string().nullable(),
    left_out: leftOutField,
    source_type: z.string().nullable(),
    original_file_path: z.string().nullable(),
    topics: z.array(outlineSchema),
  }),
  reach: inSpace,

  async run(input, { services }) {
    const library = await openLibrary(services, spaceOf(input));
    const document = documentIn(library, input.doc_id);
    const folder = services.folders.find(library.owner);
    return {
      doc_id: document.id,
      category_id: document.categoryId,
      title: document.title,
      summary: document.summary,
      source_name: document.sourceName,
      ...leftOutView(document.leftOut),
      source_type: document.sourceType,
      original_file_path: folder && await originalIn(join(folder, document.folder)),
      topics: topicsOf(library, document.id).map(outlineView),
      ...timesOf(services, library, documentKind, document),
    };
  },
});

export const listTopics = defineOperation({
  summary: "Read a document's topics in order, a page at a time",
  access: "read",
  input: z.object({ doc_id, ...paging, around, ...scopeFields }),
  output: z.object({
    document: hitDocument.omit({ doc_id: true }).extend({ left_out: leftOutField }),
    topics: z.array(outlineSchema.extend({ content: z.string() })),
    ...pageFigures,
  }),
  reach: inSpace,

  async run(input, { services }) {
    const library = await openLibrary(services, spaceOf(input));
    const { id, title, summary, leftOut } = documentIn(library, input.doc_id);
    const { topics, ...figures } = pageOfTopics(topicsOf(library, id), input);
    return {
      document: { title, summary, ...leftOutView(leftOut) },
      topics: topics.map((topic) => ({ ...outlineView(topic), content: topic.content })),
      ...figures,
    };
  },
});
