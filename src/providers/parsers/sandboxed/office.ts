import { Buffer } from "node:buffer";
import { type OfficeContentNode, type OfficeParserAST, parseOffice, type SupportedFileType } from "officeparser";
import { unreadable } from "../formats.ts";
import type { Job } from "../job.ts";

/** Warnings that mean text was left out. Half a document must not pass for the whole. */
const INCOMPLETE = /LIMIT_EXCEEDED|PAGE_LOAD_FAILED/;

export async function readOffice(job: Job): Promise<string> {
  // Any bytes at all parse as RTF.
  const start = new TextDecoder().decode(job.file.bytes.subarray(0, 64));
  if (job.file.format === "rtf" && !start.includes("{\\rtf")) throw new Error("It has no RTF header");
  return await toMarkdown(await parseDocument(job));
}

export async function parseDocument({ file, maxUnpackedBytes }: Job): Promise<OfficeParserAST> {
  const document = await parseOffice(Buffer.from(file.bytes), {
    fileType: file.format as SupportedFileType,
    allowRemoteAssets: false,
    ignoreSlideMasters: true,
    decompressionLimits: { maxUncompressedBytes: maxUnpackedBytes },
    pdfParserConfig: { separateProcess: false, extractTextColor: false },
  }).catch((error) => {
    throw explained(error.officeIssue?.code ?? "", maxUnpackedBytes) ?? error;
  });
  if (document.warnings.some(({ code }) => INCOMPLETE.test(code))) {
    throw unreadable("Only part of the file could be read; split it, or save it again");
  }
  return document;
}

function explained(code: string, maxUnpackedBytes: number): Error | undefined {
  if (/PASSWORD|CRYPT/.test(code)) return unreadable("The file is encrypted; save a copy without a password");
  if (code === "ZIP_SIZE_LIMIT_EXCEEDED") {
    return unreadable(
      `The file unpacks to over ${maxUnpackedBytes} bytes; split it, or raise parsing.max_unpacked_bytes`,
    );
  }
  if (code.endsWith("LIMIT_EXCEEDED")) {
    return unreadable("The file has too many parts or is nested too deeply; split it");
  }
}

/** Structure as markdown, and the words exactly as the document has them. */
export async function toMarkdown(document: OfficeParserAST): Promise<string> {
  document.metadata = {};
  document.content = [
    ...distinct(document.auxiliary?.headers),
    ...document.content,
    ...distinct(document.auxiliary?.footers),
  ]
    .flatMap(unwrapped);
  const { value } = await document.to("md", {
    includeFormatting: false,
    generateIds: false,
    includeImages: false,
    ignoreInternalLinks: true,
    mdConfig: { fallbackToHtml: false },
    // Escapes would change what is searched for, and hide credentials from masking.
    onNode: ({ type, text, notes, comments }) =>
      type === "text" && !notes?.length && !comments?.length ? text : undefined,
  });
  return String(value).trim();
}

/** A running header is said once, however many pages repeat it with their number. */
function distinct(margins: OfficeContentNode[] = []): OfficeContentNode[] {
  const byWording = new Map(margins.map((node) => [node.text?.replace(/[\d\s]+/g, ""), node]));
  byWording.delete("");
  return [...byWording.values()].flatMap(({ children = [] }) => children);
}

/** Pages and slides would be parted by rules, and a sheet would lose its name. */
function unwrapped(node: OfficeContentNode): OfficeContentNode[] {
  if (node.type === "page" || node.type === "slide") {
    return [
      ...node.children ?? [],
      ...[...node.notes ?? [], ...node.comments ?? []].flatMap(({ children = [] }) => children),
    ];
  }
  if (node.type !== "sheet") return [node];
  const text = node.metadata?.sheetName ?? "";
  return [{ type: "heading", text, metadata: { level: 1 }, children: [{ type: "text", text }] }, {
    type: "table",
    children: node.children,
  }];
}
