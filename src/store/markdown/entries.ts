import type { Buffer } from "node:buffer";
import type { Column } from "../../memory/kinds/columns.ts";
import { escapeInline } from "../../memory/kinds/escaping.ts";
import type { LogKind, LogRecord } from "../../memory/kinds/kind.ts";

/** Where an entry lies in a log's body. */
export interface Span {
  id: string;
  start: number;
  end: number;
  /** The text between its markers. Null if it was never closed: it then reaches to the next entry. */
  inner: string | null;
  /** It was never opened either. */
  isStray?: boolean;
}

/** An entry's fields and sections, still escaped. */
type Parts = Record<Column<unknown>["place"], Map<string, string>>;

/** With any spacing, as a person may retype it. It takes no form that `escapeSection` lets through in a text. */
const MARKER = /<!--[ \t]*(\/?)entry[ \t]*:[ \t]*([\w-]+?)[ \t]*-->([ \t]*)\n?/g;
/** An entry's heading, or what is left of a marker. */
const SIGN_OF_ENTRY = /^(?:#+ *|.{0,12}entry[^\w\n]{0,3})([a-z]+_\d{8}_\d+)[^\w\n]{0,8}$/gim;

const PIECE_BYTES = 32_768;

/** Cuts a log into small parts, each but the first beginning with an entry. */
export function* piecesOf(log: Buffer): Generator<Buffer> {
  let start = 0;
  for (let at = PIECE_BYTES; (at = log.indexOf("<!-- entry:", at)) >= 0; at += PIECE_BYTES) {
    if (/^<!-- entry:[\w-]+ -->/.test(log.toString("latin1", at, at + 100))) yield log.subarray(start, start = at);
  }
  yield log.subarray(start);
}

export function unpadded(text: string): string {
  return text.split("\n").map((line) => line.trimEnd()).join("\n");
}

export function* spansIn(body: string): Generator<Span> {
  let open: RegExpExecArray | null = null;
  let end = 0;
  for (const marker of body.matchAll(MARKER)) {
    if (!marker[1]) {
      if (open) yield { id: open[2], start: open.index, end: marker.index, inner: null };
      else yield* straysIn(body, end, marker.index);
      open = marker;
    } else if (open && open[2] === marker[2]) {
      const inner = body.slice(open.index + open[0].length, marker.index);
      end = marker.index + marker[0].length;
      // Space after the marker means that an editor padded every line.
      yield { id: open[2], start: open.index, end, inner: open[3] ? unpadded(inner) : inner };
      open = null;
    }
  }
  if (open) yield { id: open[2], start: open.index, end: body.length, inner: null };
  else yield* straysIn(body, end, body.length);
}

/** The entries whose markers are past reading, in a stretch between others. A note that only names one has no fields. */
function straysIn(body: string, from: number, to: number): Span[] {
  if (from === to) return [];
  const signs = [...body.slice(from, to).matchAll(SIGN_OF_ENTRY)]
    .filter((sign, at, all) => sign[1] !== all[at - 1]?.[1]);
  return signs.map(({ 1: id, index }, at) => {
    const end = signs[at + 1] ? from + signs[at + 1].index : to;
    return { id, start: from + index, end, inner: null, isStray: true };
  }).filter(({ start, end }) => /^\*\*\w+\*\*:/m.test(body.slice(start, end)));
}

function partsOf(inner: string): Parts {
  const [head, ...sections] = `\n${inner}`.split("\n### ");
  const parts: Parts = { field: new Map(), section: new Map() };
  for (const line of head.split("\n")) {
    const colon = line.startsWith("**") ? line.indexOf("**:") : -1;
    if (colon > 0) parts.field.set(line.slice(2, colon), line.slice(colon + 3).trim());
  }
  for (const section of sections) {
    const titleEnd = `${section}\n`.indexOf("\n");
    parts.section.set(section.slice(0, titleEnd).trim(), section.slice(titleEnd).trim());
  }
  return parts;
}

function columnsOf(kind: LogKind): Record<string, Column<unknown>> {
  return kind.columns as Record<string, Column<unknown>>;
}

/** A part of a string keeps the whole in memory, and so would keep the file's text. This makes a copy. */
function detached(text: string): string {
  return ` ${text}`.slice(1);
}

/** Throws, naming the cause, if the entry is unusable. Values that `neighbour` has too are shared with it. */
export function readEntry(
  kind: LogKind,
  { id, inner, isStray }: Span,
  deprecatedBy: string | null,
  zone: string,
  neighbour?: LogRecord,
): LogRecord {
  if (inner === null) throw new Error(isStray ? "its start marker is missing or mistyped" : "it has no end marker");
  const parts = partsOf(inner);
  const record: Record<string, unknown> = { id: detached(id), deprecatedBy };
  const columns = columnsOf(kind);
  for (const property in columns) {
    const { place, label, read } = columns[property];
    const value = read(parts[place].get(label), zone);
    const shared = neighbour?.[property as keyof LogRecord];
    record[property] = value === shared ? shared : typeof value === "string" ? detached(value) : value;
  }
  return record as unknown as LogRecord;
}

/** Fields and sections of `previous` that the kind does not know are kept. */
export function renderEntry(kind: LogKind, ownerId: string, record: LogRecord, previous?: Span): string {
  const own = previous?.inner ? partsOf(previous.inner) : undefined;
  const lines = { field: `**owner_id**: ${escapeInline(ownerId)}\n`, section: "" };
  const add = (place: keyof Parts, label: string, raw: string): void => {
    lines[place] += place === "field" ? `**${label}**: ${raw}\n` : `\n### ${label}\n${raw}\n`;
  };
  own?.field.delete("owner_id");
  for (const [property, { place, label, write }] of Object.entries(columnsOf(kind))) {
    const raw = write(record[property as keyof LogRecord]);
    if (raw !== undefined) add(place, label, raw);
    own?.[place].delete(label);
  }
  own?.field.forEach((raw, label) => add("field", label, raw));
  own?.section.forEach((raw, label) => add("section", label, raw));
  return `<!-- entry:${record.id} -->\n## ${record.id}\n\n${lines.field}${lines.section}<!-- /entry:${record.id} -->\n`;
}
