// A knowledge base takes documents as tasks.

import { Buffer } from "node:buffer";
import { z } from "zod";
import { soleOwner } from "../../memory/grant.ts";
import { newObjectKey } from "../../store/uploads/uploads.ts";
import { ingest, newDocumentId } from "./library/ingest.ts";
import { documentIn } from "./library/library.ts";
import { type Owner, ownerKey, scopeKey } from "../../memory/owner.ts";
import { unfinishedWithKey } from "../../ome/run_keys.ts";
import type { Strategy } from "../../ome/strategy.ts";
import type { Services } from "../services.ts";
import { EverkeepError } from "../../support/errors.ts";
import { contentItemSchema, fileOf } from "../adding/content.ts";
import { type Call, defineOperation } from "../operation.ts";
import { inOwnBases, openBase, pathId } from "./base_access.ts";
import { categoryIn } from "./base_categories.ts";
import { categoryId, title } from "./shared.ts";

const requestSchema = z.object({ kb_id: pathId, title, content: contentItemSchema, category_id: categoryId.nullish() });
const queuedSchema = z.object({ status: z.literal("queued"), task_id: z.string(), id: z.string() });

type DocumentRequest = z.output<typeof requestSchema>;

interface Ingestion {
  base: Owner;
  object: "document";
  objectId: string;
  replaces: boolean;
  /** The request waits among the uploads, which keeps its text out of the journal. */
  requestKey: string;
  /** Whose task it is, for a key that is limited to one owner. */
  caller: Owner | null;
}

function queueOf(base: Owner): string {
  return `ingest:${ownerKey(base)}`;
}

export const ingestDocument: Strategy<Ingestion, Services> = {
  name: "ingest_document",
  description: "Reads a document into a knowledge base",
  triggers: [],
  maxRetries: 0,
  pool: "knowledge",
  key: ({ base }) => queueOf(base),
  labels: ({ base, caller }) => ({ scope: scopeKey(base), owner: ownerKey(caller ?? base) }),

  async execute(run, services): Promise<void> {
    const { base, objectId: id, replaces, requestKey } = run.payload;
    const step = run.once("save");
    try {
      if (!await step.saved()) {
        const { title, content, category_id } = await requestUnder(services, requestKey);
        const file = await fileOf(services, content, [ownerKey(base), id]);
        const submission = {
          id,
          replaces,
          title,
          categoryId: category_id || null,
          sourceType: content.type,
          file,
          extras: content.extras,
        };
        await ingest(services, base, submission, { step, signal: run.signal });
      }
    } catch (error) {
      const isFinal = error instanceof EverkeepError && error.retryAfterMs === undefined && !run.signal.aborted;
      if (isFinal) await services.uploads.remove(requestKey);
      throw error;
    }
    await services.uploads.remove(requestKey);
  },
};

async function requestUnder({ uploads }: Services, key: string): Promise<DocumentRequest> {
  const bytes = await uploads.read(key);
  if (!bytes) throw new EverkeepError("NOT_FOUND", "The document was deleted, or expired, before it was read");
  return JSON.parse(new TextDecoder().decode(bytes));
}

async function queue(call: Call, request: DocumentRequest, replaced?: string): Promise<z.output<typeof queuedSchema>> {
  const { services: { database, scheduler, settings, uploads }, requestId, grant } = call;
  const library = await openBase(call, request.kb_id);
  const base = library.owner;
  if (replaced) documentIn(library, replaced);
  if (request.category_id) categoryIn(library, request.category_id);
  const limit = settings.memorize.async_queue.max_pending_per_session;
  if (await unfinishedWithKey(database.sql, queueOf(base)) >= limit) {
    throw new EverkeepError("QUEUE_SATURATED", `The base has ${limit} documents waiting; send this one again shortly`, {
      retryAfterMs: 1000,
    });
  }

  const id = replaced ?? newDocumentId();
  const requestKey = newObjectKey("json");
  await uploads.save(requestKey, [Buffer.from(JSON.stringify(request))]);
  await uploads.markUsed(requestKey, [ownerKey(base), id]);
  const payload: Ingestion = {
    base,
    object: "document",
    objectId: id,
    replaces: replaced !== undefined,
    requestKey,
    caller: soleOwner(grant),
  };
  await database.write((tx) =>
    scheduler.enqueue(tx, ingestDocument, payload, { id: requestId, taskType: "knowledge_document" })
  );
  return { status: "queued", task_id: requestId, id };
}

export const addBaseDocument = defineOperation({
  method: "POST",
  path: "/knowledge_bases/{kb_id}/documents",
  summary: "Queue a document for a knowledge base",
  access: "write",
  input: requestSchema,
  output: queuedSchema,
  status: 202,
  reach: inOwnBases,
  run: (input, call) => queue(call, input),
});

export const replaceBaseDocument = defineOperation({
  method: "PUT",
  path: "/knowledge_bases/{kb_id}/documents/{doc_id}",
  summary: "Queue a new version of a document. On failure the old one stays",
  access: "write",
  input: requestSchema.extend({ doc_id: pathId }),
  output: queuedSchema,
  status: 202,
  reach: inOwnBases,
  run: (input, call) => queue(call, input, input.doc_id),
});
