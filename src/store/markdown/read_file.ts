import type { FileKind, Kind, LogKind, MemoryRecord } from "../../memory/kinds/kind.ts";
import type { Owner } from "../../memory/owner.ts";
import { messageOf } from "../../support/errors.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { readEntry, spansIn } from "./entries.ts";
import { type SplitFile, splitFrontMatter } from "./front_matter.ts";
import { lineAt, type Problem } from "./problem.ts";

const MAX_PROBLEMS = 20;

export interface ParsedFile {
  records: MemoryRecord[];
  problems: Problem[];
}

/** Gives every record that can be read. A damaged entry costs only itself. */
export async function parseFile(
  kind: Kind,
  owner: Owner,
  path: string,
  text: string,
  zone: string,
): Promise<ParsedFile> {
  const file = splitFor(kind, text);
  const parsed = kind.layout === "log" ? await parseLog(kind, text, file, zone) : parseWhole(kind, owner, path, file);
  const key = `${owner.track}_id`;
  const claimed = file.values[key];
  if (claimed !== undefined && String(claimed) !== owner.id) {
    const message = `${key} names another owner than the folder does, and is ignored`;
    parsed.problems.unshift({ line: lineAt(text, text.indexOf(key)), message, unreadable: false });
  }
  return parsed;
}

export function splitFor(kind: Kind, text: string): SplitFile {
  return kind.layout === "file" && kind.plain
    ? { yaml: "", values: {}, body: text, problem: null }
    : splitFrontMatter(text);
}

export function deprecationsIn({ values }: SplitFile): Map<string, string> {
  const listed = values.deprecated_entries;
  return new Map(Object.entries(typeof listed === "object" ? listed ?? {} : {}).map(([id, by]) => [id, String(by)]));
}

export function parseWhole(kind: FileKind, owner: Owner, path: string, file: SplitFile): ParsedFile {
  if (file.problem) return { records: [], problems: [file.problem] };
  try {
    const record = kind.read({ frontMatter: file.values, body: file.body }, path, owner);
    return { records: record ? [record] : [], problems: [] };
  } catch (error) {
    return { records: [], problems: [{ line: 1, message: messageOf(error), unreadable: true }] };
  }
}

async function parseLog(kind: LogKind, text: string, file: SplitFile, zone: string): Promise<ParsedFile> {
  const parsed: ParsedFile = { records: [], problems: file.problem ? [file.problem] : [] };
  const deprecations = deprecationsIn(file);
  const seen = new Set<string>();
  await forEachPaced(spansIn(file.body), (span) => {
    try {
      if (seen.has(span.id)) throw new Error("an earlier entry has its id");
      parsed.records.push(readEntry(kind, span, deprecations.get(span.id) ?? null, zone));
      seen.add(span.id);
    } catch (error) {
      if (parsed.problems.length >= MAX_PROBLEMS) return;
      const line = lineAt(text, text.length - file.body.length + span.start);
      parsed.problems.push({ line, message: `entry ${span.id} is skipped: ${messageOf(error)}`, unreadable: false });
    }
  });
  return parsed;
}
