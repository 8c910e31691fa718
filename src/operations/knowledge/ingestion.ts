// Reading a document into a library is one run. A knowledge base hands it out as a task, and a space waits for it.

import { Buffer } from "node:buffer";
import { type Grant, soleOwner, UNLIMITED } from "../../memory/grant.ts";
import { baseKind, documentKind, TAXONOMY_ID, taxonomyKind } from "../../memory/kinds/mod.ts";
import { type Owner, ownerKey, scopeKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { maskerFor } from "../../memory/secrets.ts";
import { clip } from "../../memory/text.ts";
import type { Run } from "../../ome/run.ts";
import type { EnqueueOptions } from "../../ome/run_queue.ts";
import type { Strategy } from "../../ome/strategy.ts";
import {
  type Attachment,
  formatOfMediaType,
  formatOfName,
  FORMATS,
  knownFormat,
} from "../../providers/parsers/formats.ts";
import { isDocumentBarred } from "../../store/catalogue/tombstones.ts";
import { progressOf } from "../../store/runs/history.ts";
import { unfinishedWithKey } from "../../store/runs/queue.ts";
import { newObjectKey } from "../../store/uploads/uploads.ts";
import type { CommitStep } from "../../store/writer.ts";
import { ERROR_STATUS, type ErrorCode, EverkeepError, saturated } from "../../support/errors.ts";
import { randomHex } from "../../support/hash.ts";
import { type ContentItem, fileOf } from "../adding/content.ts";
import { labelOfRecord, uploadMarkOf } from "../erasure/journal.ts";
import type { Call } from "../operation.ts";
import type { Services } from "../services.ts";
import { analyse } from "./analysis.ts";
import { putDocument, putOriginal } from "./changes.ts";
import { categoriesOf, documentIn, notFound } from "./library.ts";
import { DEFAULT_CATEGORIES, FALLBACK_CATEGORY, offerTaxonomy } from "./taxonomy.ts";
import { documentDegraded, upgradeDocument } from "./upgrade.ts";

/** A document as it was sent: a content item, or a file. */
export type Submission =
  & { title: string; category_id?: string | null; id?: string }
  & ({ content: ContentItem } | { file: Attachment; source_type?: string });

interface Ingestion {
  /** A knowledge base, or a space. */
  base: Owner;
  object: "document";
  objectId: string;
  /** Whether a document with this id has to be there already. */
  replaces: boolean;
  /** The submission waits among the uploads, which keeps its text out of the journal. */
  requestKey: string;
  /** Whose task it is, for a key that is limited to one owner. */
  caller: Owner | null;
  /** What the uploads that it names are read with. */
  grant?: Grant;
}

/** A run keeps only its error's name and message, and whoever waits for it needs the code. */
class CodedError extends EverkeepError {
  override readonly name: string;

  constructor({ code, message, retryAfterMs }: EverkeepError) {
    super(code, message, { retryAfterMs });
    this.name = code;
  }
}

const ingestDocument: Strategy<Ingestion, Services> = {
  name: "ingest_document",
  description: "Reads a document into a knowledge base or a scope's knowledge",
  triggers: [],
  maxRetries: 0,
  // The parser and each model call have their own limits.
  timeoutMs: 0,
  pool: "knowledge",
  key: ({ base, objectId }) => base.track === "knowledge" ? `ingest:${labelOfRecord(base, objectId)}` : queueOf(base),
  labels: ({ base, caller, objectId }) => (
    { scope: scopeKey(base), owner: ownerKey(caller ?? base), session: labelOfRecord(base, objectId) }
  ),

  async execute(run, services): Promise<void> {
    const { base, requestKey } = run.payload;
    const step = run.once("save");
    try {
      if (!await step.saved()) await ingest(services, run, step);
    } catch (error) {
      if (!(error instanceof EverkeepError) || run.signal.aborted) throw error;
      if (error.retryAfterMs === undefined) await services.uploads.remove(requestKey);
      throw base.track === "knowledge" ? new CodedError(error) : error;
    }
    await services.uploads.remove(requestKey);
  },
};

export const KNOWLEDGE_STRATEGIES = [ingestDocument, upgradeDocument];

export async function attachmentOf(file: File): Promise<Attachment> {
  const format = knownFormat(formatOfName(file.name) ?? formatOfMediaType(file.type), "The file's extension");
  return { bytes: await file.bytes(), name: file.name, format };
}

/** Queues a new document, or one in the place of `replaced`, as a task with the request's id. Returns the document's. */
export async function queueDocument(
  call: Call,
  library: OwnerMemory,
  submission: Submission,
  replaced?: string,
): Promise<string> {
  const { services: { database, settings }, requestId: id } = call;
  const limit = settings.memorize.async_queue.max_pending_per_session;
  const waiting = await unfinishedWithKey(database.sql, queueOf(library.owner));
  if (waiting >= limit) throw saturated(`The base has ${limit} documents waiting`);
  return (await enqueue(call, library, submission, replaced, { id, taskType: "knowledge_document" })).objectId;
}

/** The same, done when it resolves. If it fails, or meets an outage, nothing of it stays. */
export async function addDocument(
  call: Call,
  library: OwnerMemory,
  submission: Submission,
  replaced?: string,
): Promise<string> {
  const { services: { database, scheduler, uploads }, requestId: id } = call;
  const { objectId, requestKey } = await enqueue(call, library, submission, replaced, { id, urgent: true });
  const outcome = await scheduler.outcomeOf([id], Infinity);
  if (outcome === "success") return objectId;

  const [, code, message] = /^(\w+): (.*)/s.exec((await progressOf(database.sql, id))?.error ?? "") ?? [];
  await database.write((tx) => scheduler.cancel(tx, { id }));
  await uploads.remove(requestKey);
  if (await isDocumentBarred(database.sql, library.owner, objectId)) throw deletedMeanwhile();
  if (!(code in ERROR_STATUS)) throw new Error(`Reading the document was cut short: ${message ?? "it was cancelled"}`);
  throw new EverkeepError(code as ErrorCode, message, { retryAfterMs: outcome === "delayed" ? 1000 : undefined });
}

function deletedMeanwhile(): EverkeepError {
  return new EverkeepError("CONFLICT", "A document with this id has been deleted, so nothing was added: doc_id");
}

function queueOf(base: Owner): string {
  return `ingest:${ownerKey(base)}`;
}

async function enqueue(
  { services: { database, scheduler, uploads }, grant }: Call,
  library: OwnerMemory,
  submission: Submission,
  replaced: string | undefined,
  options: EnqueueOptions,
): Promise<Ingestion> {
  const payload: Ingestion = {
    base: library.owner,
    object: "document",
    objectId: replaced ?? submission.id ?? `d_${randomHex(12)}`,
    replaces: replaced !== undefined,
    requestKey: newObjectKey("json", grant),
    caller: soleOwner(grant),
    grant,
  };
  checkTarget(library, payload);
  // A line of JSON, and then any file.
  const line = JSON.stringify(submission, function (key, value): unknown {
    return key === "file" && this === submission ? { ...value, bytes: undefined } : value;
  });
  await uploads.save(payload.requestKey, [
    Buffer.from(`${line}\n`),
    ..."file" in submission ? [submission.file.bytes] : [],
  ]);
  await uploads.markUsed(payload.requestKey, [ownerKey(library.owner), uploadMarkOf(library.owner, payload.objectId)]);
  await database.write((tx) => scheduler.enqueue(tx, ingestDocument, payload, options));
  return payload;
}

async function submissionUnder({ uploads }: Services, key: string): Promise<Submission> {
  const bytes = await uploads.read(key, UNLIMITED);
  if (!bytes) throw new EverkeepError("NOT_FOUND", "The document was deleted, or expired, before it was read");
  const end = bytes.indexOf(0x0a) + 1 || bytes.length;
  const submission: Submission = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  return "file" in submission
    ? { ...submission, file: { ...submission.file, bytes: bytes.subarray(end) } }
    : submission;
}

/** Reads a file into topics and commits them at once, so a failure leaves the library as it was. */
async function ingest(services: Services, { payload, signal }: Run<Ingestion>, step: CommitStep): Promise<void> {
  const { base: owner, objectId: id, grant = UNLIMITED } = payload;
  const { settings, reader, parser, folders, writer, clock } = services;
  const isSpace = owner.track === "knowledge";
  const mask = maskerFor(settings.memory);
  // A deletion bars the id and then looks for this run, so one of the two always sees the other.
  if (!payload.replaces && await isDocumentBarred(services.database.sql, owner, id)) throw deletedMeanwhile();
  const sent = await submissionUnder(services, payload.requestKey);
  const [file, sourceType, extras] = "file" in sent ? [sent.file, sent.source_type || null] : [
    await fileOf(services, sent.content, { grant, users: [ownerKey(owner), id] }),
    sent.content.type,
    sent.content.extras,
  ];
  const before = await reader.open(owner);
  checkTarget(before, payload);

  const { text: read, leftOut } = file.bytes.length > 0 ? await parser.read(file, extras) : { text: "", leftOut: [] };
  if (!/\S/.test(read)) {
    const unread = leftOut.length > 0 ? `; not read: ${leftOut.join("; ")}` : "";
    throw new EverkeepError("INVALID_INPUT", `No text was found in the file${unread}`);
  }
  const [text, title] = [mask(read), mask(sent.title)];
  const choices = before.get(taxonomyKind, TAXONOMY_ID)?.categories ?? (isSpace ? DEFAULT_CATEGORIES : []);
  const isTabular = ["csv", "tsv", "vtt"].includes(file.format);
  const categories = sent.category_id ? [] : choices;
  const analysis = await analyse(services, { title, text, isTabular, categories }, signal);

  if (isSpace) await folders.ensure(owner);
  await writer.commit(owner, async (draft) => {
    const library = await draft.memory({ checked: payload.replaces });
    checkTarget(library, payload);
    const chosen = sent.category_id || (analysis.categoryId ?? library.get(documentKind, id)?.categoryId);
    // A base's category may have been deleted meanwhile.
    const categoryId = isSpace
      ? chosen ?? FALLBACK_CATEGORY
      : categoriesOf(library).find(({ id }) => id === chosen)?.id ?? "";
    const sourceName = file.name && mask(file.name);
    const fields = { id, title, categoryId, summary: analysis.summary, sourceName, sourceType, leftOut };
    const folder = await putDocument(draft, fields, analysis.sections, clock.now());
    const bytes = text === read ? file.bytes : FORMATS[file.format][0] === "plain" ? Buffer.from(text) : null;
    await putOriginal(draft, folder, bytes && { name: fileNameFor(sourceName, file.format), bytes });
    if (isSpace) await offerTaxonomy(draft);
    if (!analysis.failure) return;
    const upgrade = { owner, id, isTabular, placedIn: sent.category_id || analysis.categoryId ? null : categoryId };
    draft.emit(documentDegraded, upgrade);
  }, step);
}

function checkTarget(library: OwnerMemory, { objectId: id, replaces }: Ingestion): void {
  const { owner } = library;
  if (owner.track === "knowledge_base" && !library.get(baseKind, owner.id)) throw notFound("knowledge base", owner.id);
  if (replaces) documentIn(library, id);
  else if (library.get(documentKind, id)) throw new EverkeepError("CONFLICT", "A document has this id already: doc_id");
}

/** The upload's own name, as far as every disk allows it. */
function fileNameFor(name: string | null, format: string): string {
  const safe = (name ?? "").split(/[/\\]/).at(-1)!.replace(/[\p{Cc}<>:"|?*]/gu, "_")
    .replace(/^[. ]+|(?<![. ])[. ]+$/g, "");
  return safe !== "" && Buffer.byteLength(safe) <= 200 ? safe : `${clip(safe, 50) || "document"}.${format}`;
}
