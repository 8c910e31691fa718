import { extname } from "node:path";
import { EverkeepError } from "../../support/errors.ts";

/** A file's content with what is known of it. */
export interface Attachment {
  bytes: Uint8Array;
  name: string | null;
  /** A key of `FORMATS`. */
  format: string;
  /** As a server declared it. */
  charset?: string;
}

export type Reader = "plain" | "office" | "legacy" | "pdf" | "html" | "svg" | "email" | "outlook" | "picture" | "audio";

/** Each extension's reader, then the media types that stand for it. */
export const FORMATS: Record<string, [Reader, ...string[]]> = {
  txt: ["plain", "text/plain"],
  md: ["plain", "text/markdown", "text/x-markdown"],
  markdown: ["plain"],
  vtt: ["plain", "text/vtt"],
  csv: ["plain", "text/csv"],
  tsv: ["plain", "text/tab-separated-values"],
  pdf: ["pdf", "application/pdf"],
  html: ["html", "text/html", "application/xhtml+xml"],
  htm: ["html"],
  svg: ["svg", "image/svg+xml"],
  eml: ["email", "message/rfc822"],
  msg: ["outlook", "application/vnd.ms-outlook"],
  epub: ["office", "application/epub+zip"],
  docx: ["office", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"],
  pptx: ["office", "application/vnd.openxmlformats-officedocument.presentationml.presentation"],
  xlsx: ["office", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"],
  odt: ["office", "application/vnd.oasis.opendocument.text"],
  odp: ["office", "application/vnd.oasis.opendocument.presentation"],
  ods: ["office", "application/vnd.oasis.opendocument.spreadsheet"],
  rtf: ["office", "application/rtf", "text/rtf"],
  doc: ["legacy", "application/msword"],
  ppt: ["legacy", "application/vnd.ms-powerpoint"],
  xls: ["legacy", "application/vnd.ms-excel"],
  pages: ["legacy", "application/vnd.apple.pages"],
  key: ["legacy", "application/vnd.apple.keynote"],
  numbers: ["legacy", "application/vnd.apple.numbers"],
  png: ["picture", "image/png"],
  jpg: ["picture", "image/jpeg"],
  jpeg: ["picture", "image/jpeg"],
  webp: ["picture", "image/webp"],
  tiff: ["picture", "image/tiff"],
  tif: ["picture", "image/tiff"],
  bmp: ["picture", "image/bmp", "image/x-ms-bmp"],
  mp3: ["audio", "audio/mpeg", "audio/mp3"],
  wav: ["audio", "audio/wav", "audio/x-wav", "audio/wave"],
  m4a: ["audio", "audio/mp4", "audio/x-m4a"],
  amr: ["audio", "audio/amr"],
  aiff: ["audio", "audio/aiff", "audio/x-aiff"],
  aac: ["audio", "audio/aac"],
  ogg: ["audio", "audio/ogg"],
  flac: ["audio", "audio/flac", "audio/x-flac"],
};

export function formatOfExtension(extension: string | null | undefined): string | undefined {
  const format = extension?.trim().replace(/^\./, "").toLowerCase() ?? "";
  return Object.hasOwn(FORMATS, format) ? format : undefined;
}

export function formatOfName(name: string | null | undefined): string | undefined {
  return formatOfExtension(extname(name ?? ""));
}

export function formatOfMediaType(contentType: string | null | undefined): string | undefined {
  const mediaType = contentType?.split(";")[0].trim().toLowerCase() ?? "";
  return Object.keys(FORMATS).find((format) => FORMATS[format].includes(mediaType, 1));
}

export function unreadable(message: string, cause?: unknown): EverkeepError {
  return new EverkeepError("UNSUPPORTED_FORMAT", message, { cause });
}

/** Throws unless a format was found. `clue` names what should have given it. */
export function knownFormat(format: string | undefined, clue: string): string {
  if (format) return format;
  throw unreadable(`${clue} names no format that can be read; use one of ${Object.keys(FORMATS).join(" ")}`);
}
