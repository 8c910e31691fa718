// The documents of a knowledge base, whose uploads answer with a task.

import { z } from "zod";
import { documentKind, type KnowledgeDocument } from "../../../memory/kinds/mod.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { contentItemSchema, leftOutField, leftOutView } from "../../../operations/adding/content.ts";
import { knowledgeId, openBase } from "../../../operations/knowledge/bases.ts";
import { changeDocument, eraseDocument } from "../../../operations/knowledge/documents.ts";
import { queueDocument } from "../../../operations/knowledge/ingestion.ts";
import {
  categoryIn,
  documentIn,
  documentsOf,
  sorted,
  tagsOf,
  topicCount,
} from "../../../operations/knowledge/library.ts";
import { type Call, defineOperation, withinGrant } from "../../../operations/operation.ts";
import { pageOf, paging } from "../../../operations/paging.ts";
import type { Services } from "../../../operations/services.ts";
import { deletionSchema, placementFields, placementOf } from "./bases.ts";
import { categoryId, revisionView, times, timesOf, title } from "./fields.ts";

export const documentPath = z.object({ kb_id: knowledgeId, doc_id: knowledgeId });

const documentSchema = z.object({
  id: z.string(),
  kb_id: z.string(),
  title: z.string(),
  tags: z.array(z.object({ id: z.string(), name: z.null() })),
  ...placementFields,
  summary: z.string(),
  source_name: z.string().nullable(),
  left_out: leftOutField,
  source_type: z.string().nullable(),
  topic_count: z.int(),
  ...times,
});

function documentView(
  services: Services,
  library: OwnerMemory,
  document: KnowledgeDocument,
): z.output<typeof documentSchema> {
  return {
    id: document.id,
    kb_id: library.owner.id,
    title: document.title,
    tags: tagsOf(library, document).map((id) => ({ id, name: null })),
    ...placementOf(library, document),
    summary: document.summary,
    source_name: document.sourceName,
    ...leftOutView(document.leftOut),
    source_type: document.sourceType,
    topic_count: topicCount(library, document.id),
    ...timesOf(services, library, documentKind, document),
  };
}

const requestSchema = z.object({
  kb_id: knowledgeId,
  title,
  content: contentItemSchema,
  category_id: categoryId.nullish(),
});
const queuedSchema = z.object({ status: z.literal("queued"), task_id: z.string(), id: z.string() });

async function queue(
  call: Call,
  { kb_id, title, content, category_id }: z.output<typeof requestSchema>,
  replaced?: string,
): Promise<z.output<typeof queuedSchema>> {
  const library = await openBase(call, kb_id);
  if (category_id) categoryIn(library, category_id);
  const id = await queueDocument(call, library, { title, content, category_id }, replaced);
  return { status: "queued", task_id: call.requestId, id };
}

export const addBaseDocument = defineOperation({
  summary: "Queue a document for a knowledge base",
  access: "write",
  input: requestSchema,
  output: queuedSchema,
  reach: withinGrant,
  run: (input, call) => queue(call, input),
});

export const replaceBaseDocument = defineOperation({
  summary: "Queue a new version of a document. On failure the old one stays",
  access: "write",
  input: requestSchema.extend({ doc_id: knowledgeId }),
  output: queuedSchema,
  reach: withinGrant,
  run: (input, call) => queue(call, input, input.doc_id),
});

export const listBaseDocuments = defineOperation({
  summary: "List a knowledge base's documents, newest first",
  access: "read",
  input: z.object({ kb_id: knowledgeId, category_id: categoryId.optional(), ...paging }),
  output: z.object({ documents: z.array(documentSchema), total: z.int() }),
  reach: withinGrant,

  async run(input, call) {
    const library = await openBase(call, input.kb_id);
    const all = sorted(library, documentsOf(library, input.category_id), "created_at", "desc");
    return {
      documents: pageOf(all, input).map((document) => documentView(call.services, library, document)),
      total: all.length,
    };
  },
});

export const getBaseDocument = defineOperation({
  summary: "Read a document in a knowledge base",
  access: "read",
  input: documentPath,
  output: documentSchema,
  reach: withinGrant,

  async run({ kb_id, doc_id }, call) {
    const library = await openBase(call, kb_id);
    return documentView(call.services, library, documentIn(library, doc_id));
  },
});

export const patchBaseDocument = defineOperation({
  summary: "Change the title or category of a document in a knowledge base",
  access: "write",
  input: documentPath.extend({ title: title.nullish(), category_id: categoryId.nullish().describe("Empty for none") }),
  output: z.object({ id: z.string(), updated_fields: z.array(z.string()), updated_at: z.string() }),
  reach: withinGrant,

  async run(input, call) {
    const library = await openBase(call, input.kb_id);
    if (input.category_id) categoryIn(library, input.category_id);
    const revision = await changeDocument(call.services, library.owner, input.doc_id, input);
    return { id: input.doc_id, ...revisionView(call.services, revision) };
  },
});

export const deleteBaseDocument = defineOperation({
  summary: "Delete a document from a knowledge base",
  access: "write",
  input: documentPath,
  output: deletionSchema.extend({ deleted_topics: z.int() }),
  reach: withinGrant,

  async run({ kb_id, doc_id }, call) {
    const topics = await eraseDocument(call, await openBase(call, kb_id), doc_id);
    return { id: doc_id, deleted: topics !== null, deleted_topics: topics ?? 0 };
  },
});
