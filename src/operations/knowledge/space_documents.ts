// `/knowledge/documents`: a scope's one knowledge space.

import { join } from "node:path";
import { z } from "zod";
import { documentKind } from "../../memory/kinds/mod.ts";
import { formatOfMediaType, formatOfName, knownFormat } from "../../providers/parsers/formats.ts";
import { barDocument } from "../../store/catalogue/tombstones.ts";
import { leftOutField, leftOutView } from "../adding/content.ts";
import { scopeFields } from "../fields.ts";
import { type Call, defineOperation } from "../operation.ts";
import { pageFigures, pageOf, paging } from "../paging.ts";
import { around, categoryId, hitDocument, pageOfTopics, revisionView, times, timesOf, title } from "./fields.ts";
import { changeDocument, eraseDocument, openLibrary } from "./library/documents.ts";
import { addDocument } from "./library/ingestion.ts";
import { documentIn, documentsOf, originalIn, sorted, topicCount, topicsOf } from "./library/library.ts";
import { inSpace, outlineSchema, outlineView, spaceOf } from "./space.ts";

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
  const format = knownFormat(formatOfName(file.name) ?? formatOfMediaType(file.type), "The file's extension");
  const attachment = { bytes: await file.bytes(), name: file.name, format };
  const submission = { id: input.doc_id, title, category_id, source_type, file: attachment };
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

  async run(input, call) {
    const [{ database, reader, clock }, { doc_id }, space] = [call.services, input, spaceOf(input)];
    await database.write(({ sql }) => barDocument(sql, space, doc_id, clock.now()));
    return { doc_id, deleted_topics: await eraseDocument(call, await reader.open(space), doc_id) ?? 0 };
  },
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
