// Content items: the parts of a message, and the body of a document.

import { Buffer } from "node:buffer";
import { z } from "zod";
import { maskedJson, maskerFor } from "../../memory/secrets.ts";
import { withoutRecalledContext } from "../../memory/text.ts";
import {
  type Attachment,
  formatOfMediaType,
  formatOfName,
  FORMATS,
  unreadable,
} from "../../providers/parsers/formats.ts";
import type { FileText } from "../../providers/parsers/parser.ts";
import type { UploadUse } from "../../store/uploads/uploads.ts";
import { EverkeepError } from "../../support/errors.ts";
import type { Services } from "../services.ts";

export const MAX_MESSAGE_CHARACTERS = 4 * 2 ** 20;

export const ITEM_TYPES = ["text", "image", "audio", "doc", "pdf", "html", "email"];
const NOT_READ = "(Not read.)";
const DEFAULT_FORMATS: Record<string, string | undefined> = { image: "png", pdf: "pdf" };
const ITEM_TYPE_OF_READER: Record<string, string | undefined> = {
  picture: "image",
  audio: "audio",
  pdf: "pdf",
  html: "html",
  email: "email",
};
const optionalText = z.string().nullish();

export const contentItemSchema = z.strictObject({
  type: z.string().describe(ITEM_TYPES.join(", ")),
  text: optionalText,
  uri: optionalText.describe("http(s)://, file://, or the key of an upload"),
  base64: optionalText,
  ext: z.string().max(64).nullish(),
  name: z.string().max(1024).nullish(),
  extras: z.record(z.string(), z.unknown()).nullish().describe("Context for the model that reads a picture or audio"),
  source: optionalText,
  source_info: z.record(z.string(), z.unknown()).nullish(),
});

export type ContentItem = z.output<typeof contentItemSchema> & {
  /** The file was attached for a chat model, so its message is kept even if we cannot read it. */
  optional?: boolean;
};

export interface ReadContent {
  text: string;
  /** What `unprocessed_messages` shows in place of the text. */
  items?: Record<string, unknown>[];
  /** What could not be read of its files, each after its item's place in the request. */
  leftOut: string[];
}

export const leftOutField = z.array(z.string()).optional()
  .describe("The pages or parts of a file that could not be read, if any");

export function leftOutView(parts: string[] = []): { left_out?: string[] } {
  return parts.length > 0 ? { left_out: parts } : {};
}

/** A chat's file. `location` is a URL, a data URL or base64. Anything else, such as a provider's id, is out of reach. */
export function attachedFile(
  fallback: "image" | "audio" | "pdf" | "doc",
  location: unknown,
  mediaType?: string | null,
  name?: string | null,
): ContentItem {
  const given = typeof location === "string" ? location : "";
  const [prefix = "", inlineType] = /^data:([^;,]*)[^,]*;base64,/.exec(given) ?? [];
  const ext = formatOfMediaType(inlineType || mediaType) ?? formatOfName(name) ?? DEFAULT_FORMATS[fallback];
  const type = ITEM_TYPE_OF_READER[FORMATS[ext ?? ""]?.[0]] ?? fallback;
  const where = /^https?:\/\//i.test(given) ? { uri: given } : { base64: given.slice(prefix.length) };
  return { type, ...where, ext, name: name?.slice(0, 1024).toWellFormed(), optional: true };
}

export function hasFiles(content: string | ContentItem[]): boolean {
  return typeof content !== "string" && content.some(isFile);
}

/**
 * A message's content as text, with credentials masked in all that will be stored, and no raw bytes left. Nor is our
 * own recalled context left, which would outlive the erasure of what it quotes.
 */
export async function readContent(
  services: Services,
  content: string | ContentItem[],
  field: string,
  use: UploadUse,
): Promise<ReadContent> {
  const mask = maskerFor(services.settings.memory);
  if (typeof content === "string") {
    checkLength(content.length, field);
    return { text: mask(withoutRecalledContext(content)), leftOut: [] };
  }
  const texts: string[] = [];
  const items: Record<string, unknown>[] = [];
  const leftOut: string[] = [];
  let length = 0;
  for (const [position, item] of content.entries()) {
    const read = await textOf(services, item, use).catch((error) =>
      item.optional && error instanceof EverkeepError
        ? { text: NOT_READ, leftOut: [mask(error.message)] }
        : Promise.reject(naming(`${field}.${position}`, error))
    );
    checkLength(length += read.text.length, `${field}.${position}`);
    leftOut.push(...read.leftOut.map((part) => `${field}.${position}: ${part}`));
    const text = mask(withoutRecalledContext(read.text));
    const { type, ext = null, extras = null } = item;
    const [uri, name] = [item.uri, item.name].map((value) => value ? mask(value) : null);
    const shown = { type, text, uri, base64: null, ext, name, extras: extras && maskedJson(extras, mask) };
    items.push(isFile(item) ? { ...shown, text: null, parsed_content: text, parse_status: "success" } : shown);
    texts.push(isFile(item) ? `[${type.toUpperCase()}${name ? `: ${name}` : ""}]\n${text}` : text);
  }
  return { text: texts.join("\n"), items: content.length === 1 && !hasFiles(content) ? undefined : items, leftOut };
}

/** An item as a file. A text is a markdown file. */
export async function fileOf(services: Services, item: ContentItem, use: UploadUse): Promise<Attachment> {
  checkItem(item);
  if (isFile(item)) {
    return await (await import("./attachments.ts")).loadAttachment(services, item, use);
  }
  return { bytes: Buffer.from(item.text!), name: item.name ?? null, format: "md" };
}

async function textOf(services: Services, item: ContentItem, use: UploadUse): Promise<FileText> {
  if (isFile(item)) return await services.parser.read(await fileOf(services, item, use), item.extras);
  checkItem(item);
  return { text: item.text!, leftOut: [] };
}

function checkLength(length: number, field: string): void {
  if (length <= MAX_MESSAGE_CHARACTERS) return;
  const limit = `A message may have at most ${MAX_MESSAGE_CHARACTERS} characters`;
  throw new EverkeepError("PAYLOAD_TOO_LARGE", `${limit}; add a long file as knowledge: ${field}`);
}

function isFile({ uri, base64, optional }: ContentItem): boolean {
  return Boolean(uri || base64 || optional);
}

function checkItem(item: ContentItem): void {
  const { type, text, uri, base64 } = item;
  if (!ITEM_TYPES.includes(type)) throw unreadable(`An item's type must be one of ${ITEM_TYPES.join(", ")}`);
  if ([text, uri, base64].filter(Boolean).length > 1) {
    throw new EverkeepError("INVALID_INPUT", "Value error, exactly one of text / uri / base64 must be set");
  }
  if (!(uri || base64) && (type !== "text" || typeof text !== "string")) {
    throw unreadable(
      `An item of type ${type} needs ${type === "text" ? "a text, " : ""}a uri, or base64 that is not empty`,
    );
  }
}

function naming(field: string, error: unknown): unknown {
  if (!(error instanceof EverkeepError)) return error;
  return new EverkeepError(error.code, `${error.message}: ${field}`, {
    cause: error,
    retryAfterMs: error.retryAfterMs,
  });
}
