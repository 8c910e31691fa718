// What can be made out of a damaged file. No read serves it, but erasure has to reach it: once the file is mended,
// whatever was left in it comes back.

import { Buffer, isUtf8 } from "node:buffer";
import { join } from "node:path";
import type { Column } from "../../memory/kinds/columns.ts";
import type { LogKind, LogRecord, MemoryRecord } from "../../memory/kinds/kind.ts";
import { wordsOf } from "../../memory/likeness.ts";
import { absent, decodeText, statOrNull } from "../../support/files.ts";
import { readEntry, type Span, spansIn } from "./entries.ts";
import { deprecationsIn, joinFrontMatter, type SplitFile, splitFrontMatter } from "./front_matter.ts";
import type { FilePlace } from "./identity.ts";

const FIELD = /^\*\*\w+\*\*:/;

/** A file without the front matter that does not parse, which is `broken`. */
export interface Salvaged extends SplitFile {
  broken: string;
}

/** Every record that can be made out, with null or an empty text for what cannot. */
export async function salvageRecords({ kind, owner, folder, path }: FilePlace): Promise<MemoryRecord[]> {
  const bytes = statOrNull(join(folder, path))?.isFile && await Deno.readFile(join(folder, path)).catch(absent);
  if (!bytes) return [];
  const file = salvage(salvageText(bytes));
  if (kind.layout === "log") {
    const deprecations = deprecationsIn(file);
    return [...entriesIn(file.body)].map((entry) => salvageEntry(kind, entry, deprecations.get(entry.id)));
  }
  try {
    return [kind.read({ frontMatter: file.values, body: file.body }, path, owner) ?? []].flat();
  } catch {
    return [];
  }
}

/** Also reads what editors on Windows save: UTF-16, and lines in their Western code page. */
export function salvageText(bytes: Uint8Array): string {
  const utf16 = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  const lines = utf16 ? [new TextDecoder(utf16).decode(bytes)] : Buffer.from(bytes).toString("latin1").split("\n")
    .map((line) => Buffer.from(line, "latin1"))
    .map((line) => isUtf8(line) ? line.toString() : new TextDecoder("windows-1252").decode(line));
  return decodeText(Buffer.from(lines.join("\n")));
}

/** Reads the front matter one key at a time. Of a key that is repeated, as after a merge, the last counts. */
export function salvage(text: string): Salvaged {
  const whole = splitFrontMatter(text);
  if (!whole.problem) return { ...whole, broken: "" };
  const end = whole.yaml === "" ? `${whole.body}\n\n`.search(/^(<!-- entry:|\n)/m) : 0;
  const sound = new Map<string, string>();
  let broken = "";
  for (const block of (whole.yaml + whole.body.slice(0, end)).split(/^(?=[^\s-])/m)) {
    const { yaml, values } = splitFrontMatter(joinFrontMatter(block, ""));
    const [key] = Object.keys(values);
    if (key === undefined) broken += block;
    else sound.set(key, yaml);
  }
  return { ...splitFrontMatter(joinFrontMatter([...sound.values()].join(""), whole.body.slice(end))), broken };
}

/** An entry with its text, markers included. */
export interface Entry extends Span {
  text: string;
}

/** A log's entries. Two that a merge has left between one pair of markers come out as two, in the same span. */
export function* entriesIn(body: string): Generator<Entry> {
  for (const span of spansIn(body)) {
    const parts = span.inner === null ? [] : separated(span.inner);
    if (parts.length < 2) yield { ...span, text: body.slice(span.start, span.end) };
    else {
      const { id } = span;
      yield* parts.map((inner) => ({ ...span, inner, text: `<!-- entry:${id} -->\n${inner}<!-- /entry:${id} -->\n` }));
    }
  }
}

/** The second entry shows by repeating the first heading after some fields. It shares the lines that it lacks. */
function separated(inner: string): string[] {
  const first = inner.indexOf("\n\n### ");
  const again = first < 0 ? -1 : inner.indexOf(inner.slice(first, inner.indexOf("\n", first + 2) + 1), first + 1);
  if (again < 0) return [inner];
  const lines = inner.slice(0, again).split("\n");
  const fields = lines.splice(lines.findLastIndex((line) => !FIELD.test(line)) + 1);
  if (fields.length === 0) return [inner];
  const head = inner.slice(0, first).split("\n");
  const own = head.findIndex((line) => line.startsWith(FIELD.exec(fields[0])![0]));
  const second = [...head.slice(0, own < 0 ? undefined : own), ...fields].join("\n") + inner.slice(again);
  return [`${lines.join("\n")}\n`, ...separated(second)];
}

export function salvageEntry(kind: LogKind, entry: Entry, deprecatedBy: string | null = null): LogRecord {
  const lenient = (column: Column<unknown>): Column<unknown> => ({
    ...column,
    read(raw, zone): unknown {
      try {
        return column.read(raw, zone);
      } catch {
        return column.place === "section" && raw === undefined ? "" : null;
      }
    },
  });
  const columns = Object.entries(kind.columns).map(([property, column]) => [property, lenient(column)]);
  const inner = entry.inner ?? entry.text;
  return readEntry({ ...kind, columns: Object.fromEntries(columns) }, { ...entry, inner }, deprecatedBy, "UTC");
}

/** A file without each list item, key or line of its body whose value has one of these words. */
export function withoutWords(text: string, words: ReadonlySet<string>): string {
  return text.split(/^(?=\S| *- )/m)
    .filter((block) => !wordsOf(block.replace(/^[ -]*\w+:/gm, "")).some((word) => words.has(word))).join("");
}
