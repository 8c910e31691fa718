import { Buffer, isUtf8 } from "node:buffer";
import { join } from "node:path";
import type { FileKind, Kind, LogKind, LogRecord, MemoryRecord } from "../../memory/kinds/kind.ts";
import { messageOf } from "../../support/errors.ts";
import { decodeText, openOrNull, readRest } from "../../support/files.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { checksumOf } from "./checksum.ts";
import { piecesOf, readEntry, unpadded } from "./entries.ts";
import { deprecationsIn, flatValues, type SplitFile, splitFrontMatter } from "./front_matter.ts";
import { type FilePlace, identityOfLog, mismatchIn } from "./identity.ts";
import { lineAt, type Problem } from "./problem.ts";
import { entriesIn } from "./salvage.ts";

const MAX_PROBLEMS = 20;

export interface MemoryFile<Of extends Kind = Kind> extends FilePlace<Of> {
  /** That of times without an offset. */
  zone: string;
}

export interface ParsedFile {
  records: MemoryRecord[];
  problems: Problem[];
  /** The ids of entries that are there but damaged. */
  skipped: string[];
  /** The highest entry number that a log holds or says it has held. */
  mark: number;
  checksum: number;
}

export function parsedAs(records: MemoryRecord[], problems: Problem[] = []): ParsedFile {
  return { records, problems, skipped: [], mark: 0, checksum: 0 };
}

/** Gives every record that can be read. A damaged entry costs only itself, and a missing file holds nothing. */
export async function readRecords(file: MemoryFile): Promise<ParsedFile> {
  let bytes: Uint8Array | null;
  try {
    using opened = openOrNull(join(file.folder, file.path));
    bytes = opened && await readRest(opened);
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied || error instanceof Deno.errors.IsADirectory)) throw error;
    return parsedAs([], [{ line: 1, message: `it cannot be opened: ${error.name}`, unreadable: true }]);
  }
  return bytes ? { ...await parseBytes(file, bytes), checksum: checksumOf(bytes) } : parsedAs([]);
}

async function parseBytes(file: MemoryFile, bytes: Uint8Array): Promise<ParsedFile> {
  const { kind } = file;
  const misread = encodingProblem(bytes);
  if (kind.layout === "file") {
    return misread ? parsedAs([], [misread]) : parseWhole({ ...file, kind }, decodeText(bytes));
  }
  const parsed = await parseLog({ ...file, kind }, bytes);
  return misread ? { ...parsed, problems: [misread] } : parsed;
}

/** Writing such a file back would destroy what could not be decoded. A crash may cut the last line anywhere. */
export function encodingProblem(bytes: Uint8Array): Problem | null {
  if (isUtf8(bytes.subarray(0, bytes.findLastIndex((byte) => byte === 0x0a || byte === 0x0d) + 1))) return null;
  const text = decodeText(bytes);
  return { line: lineAt(text, text.indexOf("\ufffd")), message: "it is not saved as UTF-8", unreadable: true };
}

export function splitFor(kind: Kind, text: string): SplitFile {
  if (kind.layout === "log") return splitFrontMatter(text, flatValues);
  return kind.plain ? { yaml: "", values: {}, body: text, problem: null } : splitFrontMatter(text);
}

export function markIn({ values, body }: SplitFile): number {
  const counted = Number(values.entry_count);
  let mark = Number.isSafeInteger(counted) && counted > 0 && counted < 10 ** 7 ? counted : 0;
  for (const [, number] of body.matchAll(/entry ?: ?[a-z]+_\d{8}_(\d{8})[\s-]/g)) mark = Math.max(mark, Number(number));
  return mark;
}

export function parseWhole({ kind, owner, path }: FilePlace<FileKind>, text: string): ParsedFile {
  // Space after the first fence means that an editor padded every line.
  const { yaml, values, body, problem } = splitFor(kind, /^---[ \t]+\n/.test(text) ? unpadded(text) : text);
  if (problem) return parsedAs([], [problem]);
  try {
    const record = kind.read({ frontMatter: values, body }, path, owner);
    if (!record) return parsedAs([]);
    if (!kind.plain && yaml === "" && body.trim() !== "") throw new Error("it does not begin with front matter");
    return parsedAs([record], mismatchIn(text, values, kind.write(record, owner).frontMatter));
  } catch (error) {
    return parsedAs([], [{ line: 1, message: messageOf(error), unreadable: true }]);
  }
}

/** Works through a log a piece at a time, so that a large one neither stalls the server nor is held as one string. */
export async function parseLog(
  { kind, owner, path, zone }: MemoryFile<LogKind>,
  bytes: Uint8Array,
): Promise<ParsedFile> {
  const parsed = parsedAs([]);
  const seen = new Set<string>();
  let head: SplitFile | undefined;
  let deprecations = new Map<string, string>();
  let previous: LogRecord | undefined;
  let linesBefore = 0;

  await forEachPaced(piecesOf(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)), (piece) => {
    const text = decodeText(piece);
    const body = head ? text : (head = splitFor(kind, text)).body;
    if (linesBefore === 0) {
      deprecations = deprecationsIn(head);
      parsed.problems = head.problem ? [head.problem] : mismatchIn(text, head.values, identityOfLog(kind, owner, path));
    }
    parsed.mark = Math.max(parsed.mark, markIn({ ...head, body }));
    for (const span of entriesIn(body)) {
      try {
        if (seen.has(span.id)) throw new Error("an earlier entry has its id");
        parsed.records.push(previous = readEntry(kind, span, deprecations.get(span.id) ?? null, zone, previous));
        seen.add(previous.id);
      } catch (error) {
        parsed.skipped.push(span.id);
        if (parsed.problems.length >= MAX_PROBLEMS) continue;
        const line = linesBefore + lineAt(text, text.length - body.length + span.start);
        parsed.problems.push({ line, message: `entry ${span.id} is skipped: ${messageOf(error)}`, unreadable: false });
      }
    }
    linesBefore += lineAt(text, text.length) - 1;
  });
  return parsed;
}
