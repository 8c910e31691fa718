import { Buffer } from "node:buffer";
import { baseKind, documentKind, TAXONOMY_ID, taxonomyKind } from "../../../memory/kinds/mod.ts";
import type { Owner } from "../../../memory/owner.ts";
import type { OwnerMemory } from "../../../memory/owner_memory.ts";
import { maskerFor } from "../../../memory/secrets.ts";
import { clip } from "../../../memory/text.ts";
import { type Attachment, FORMATS } from "../../../providers/parsers/formats.ts";
import type { Parser } from "../../../providers/parsers/parser.ts";
import type { Settings } from "../../../support/settings/schema.ts";
import type { MemoryReader } from "../../../store/reader.ts";
import type { Folders } from "../../../store/root/folders.ts";
import type { CommitStep, MemoryWriter } from "../../../store/writer.ts";
import type { Clock } from "../../../support/clock.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { randomHex } from "../../../support/hash.ts";
import { analyse, type AnalysisParts } from "./analysis.ts";
import { putDocument, putOriginal } from "./changes.ts";
import { categoriesOf, documentIn, notFound } from "./library.ts";
import { DEFAULT_CATEGORIES, FALLBACK_CATEGORY, offerTaxonomy } from "./taxonomy.ts";

export interface IngestParts extends AnalysisParts {
  settings: Settings;
  clock: Clock;
  folders: Folders;
  parser: Parser;
  reader: MemoryReader;
  writer: MemoryWriter;
}

export interface Submission {
  id: string;
  /** Whether a document with this id has to be there already. */
  replaces: boolean;
  title: string;
  /** Null to have one chosen. */
  categoryId: string | null;
  sourceType: string | null;
  file: Attachment;
  extras?: object | null;
}

export function newDocumentId(): string {
  return `d_${randomHex(12)}`;
}

/** Reads a file into topics and commits them at once, so a failure leaves the library as it was. */
export async function ingest(
  parts: IngestParts,
  owner: Owner,
  submission: Submission,
  { step, signal }: { step?: CommitStep; signal?: AbortSignal } = {},
): Promise<void> {
  const { id, file, sourceType } = submission;
  const isSpace = owner.track === "knowledge";
  const mask = maskerFor(parts.settings.memory);
  const before = await parts.reader.open(owner);
  checkTarget(before, submission);

  const read = file.bytes.length > 0 ? await parts.parser.read(file, submission.extras) : "";
  if (!/\S/.test(read)) throw new EverkeepError("INVALID_INPUT", "No text was found in the file");
  const [text, title] = [mask(read), mask(submission.title)];
  const choices = before.get(taxonomyKind, TAXONOMY_ID)?.categories ?? (isSpace ? DEFAULT_CATEGORIES : []);
  const categories = submission.categoryId === null ? choices : [];
  const isTabular = ["csv", "tsv", "vtt"].includes(file.format);
  const analysis = await analyse(parts, { title, text, isTabular, categories }, signal);

  if (isSpace) await parts.folders.ensure(owner);
  await parts.writer.commit(owner, async (draft) => {
    const library = await draft.memory();
    checkTarget(library, submission);
    const chosen = submission.categoryId ?? analysis.categoryId ?? library.get(documentKind, id)?.categoryId;
    // A base's category may have been deleted meanwhile.
    const categoryId = isSpace
      ? chosen ?? FALLBACK_CATEGORY
      : categoriesOf(library).find(({ id }) => id === chosen)?.id ?? "";
    const fields = {
      id,
      title,
      categoryId,
      summary: analysis.summary,
      sourceName: file.name && mask(file.name),
      sourceType,
    };
    const folder = await putDocument(draft, fields, analysis.sections, parts.clock.now());
    const bytes = text === read ? file.bytes : FORMATS[file.format][0] === "plain" ? Buffer.from(text) : null;
    await putOriginal(draft, folder, bytes && { name: fileNameFor(fields.sourceName, file.format), bytes });
    if (isSpace) await offerTaxonomy(draft);
  }, step);
}

function checkTarget(library: OwnerMemory, { id, replaces }: Submission): void {
  const { owner } = library;
  if (owner.track === "knowledge_base" && !library.get(baseKind, owner.id)) throw notFound("knowledge base", owner.id);
  if (replaces) documentIn(library, id);
}

/** The upload's own name, as far as every disk allows it. */
function fileNameFor(name: string | null, format: string): string {
  const safe = (name ?? "").split(/[/\\]/).at(-1)!.replace(/[\p{Cc}<>:"|?*]/gu, "_").replace(
    /^[. ]+|(?<![. ])[. ]+$/g,
    "",
  );
  return safe !== "" && Buffer.byteLength(safe) <= 200 ? safe : `${clip(safe, 50) || "document"}.${format}`;
}
