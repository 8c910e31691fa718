// A file's next text from its present one. Applying an edit twice gives the same text as applying it once.

import { isDeepStrictEqual } from "node:util";
import type { FileKind, LogKind, LogRecord, MemoryRecord } from "../../memory/kinds/kind.ts";
import { readEntry, renderEntry, type Span, spansIn } from "./entries.ts";
import { joinFrontMatter, type SplitFile, withKeys } from "./front_matter.ts";
import { identityOfLog } from "./identity.ts";
import { deprecationsIn, type MemoryFile, parseWhole, splitFor } from "./read_file.ts";

export interface Change {
  id: string;
  /** Null is a removal. */
  record: MemoryRecord | null;
  /** What `record` was made from. Whatever a person has changed in the file since then wins. */
  base?: MemoryRecord;
}

/** The changes that one commit makes to one file. Plain data, since it is saved as the commit's intent. */
export interface FileEdit {
  path: string;
  changes: Change[];
  /** Every change is a new entry of a log. */
  onlyAdds: boolean;
  /** The highest entry number issued for this file. */
  mark: number;
}

/** Always the same length, so that it can be overwritten in place. */
export function appendedAt(now: number): string {
  return new Date(now).toISOString().replace("Z", "000+00:00");
}

export function editedLog(
  file: MemoryFile<LogKind>,
  present: SplitFile,
  edit: FileEdit,
  now: number,
): { text: string; records: number } {
  const changes = new Map(edit.changes.map((change) => [change.id, change]));
  const { body, records } = editedEntries(file, present.body, changes);
  const deprecations = deprecationsIn(present);
  for (const { id, record } of changes.values()) {
    const replacement = (record as LogRecord | null)?.deprecatedBy;
    if (replacement) deprecations.set(id, replacement);
    else deprecations.delete(id);
  }
  const yaml = withKeys(present.yaml, {
    ...identityOfLog(file.kind, file.owner, file.path),
    // The mark, not the count: EverOS numbers the next entry from it.
    entry_count: edit.mark,
    last_appended_at: appendedAt(now),
    deprecated_entries: deprecations.size > 0 ? Object.fromEntries(deprecations) : undefined,
  });
  return { text: joinFrontMatter(yaml, body), records };
}

export function editedWhole(file: MemoryFile<FileKind>, present: string, { changes }: FileEdit): string {
  const { kind, owner } = file;
  const change = changes.at(-1)!;
  const found = change.base && present ? parseWhole(file, present).records[0] : undefined;
  const { frontMatter, body } = kind.write(merged(change, found), owner);
  return kind.plain ? body : joinFrontMatter(withKeys(splitFor(kind, present).yaml, frontMatter), body);
}

function editedEntries(
  file: MemoryFile<LogKind>,
  present: string,
  changes: ReadonlyMap<string, Change>,
): { body: string; records: number } {
  const unplaced = new Map(changes);
  let body = "";
  let copied = 0;
  let records = 0;
  const place = (change: Change | undefined, span?: Span): void => {
    // An entry that a person has just removed stays removed.
    if (!change?.record || (change.base && !span)) return;
    const found = change.base && span && soundEntry(file, span);
    body += renderEntry(file.kind, file.owner.id, merged(change, found) as LogRecord, span);
    records++;
  };
  for (const span of spansIn(present)) {
    if (!changes.has(span.id)) {
      records++;
      continue;
    }
    body += present.slice(copied, span.start);
    place(unplaced.get(span.id), span);
    copied = span.end;
    unplaced.delete(span.id);
  }
  body += withoutTornMarker(present.slice(copied));
  if (body !== "" && !body.endsWith("\n")) body += "\n";
  for (const change of unplaced.values()) place(change);
  return { body, records };
}

function soundEntry({ kind, zone }: MemoryFile<LogKind>, span: Span): LogRecord | undefined {
  try {
    return readEntry(kind, span, null, zone);
  } catch {
    return undefined;
  }
}

/** Our record, but for the properties in which the file no longer agrees with what we started from. */
function merged({ record, base }: Change, found: MemoryRecord | undefined): MemoryRecord {
  const theirs = Object.entries(found ?? {})
    .filter(([property, value]) => !isDeepStrictEqual(value, base?.[property as keyof MemoryRecord]));
  return { ...record!, ...Object.fromEntries(theirs) };
}

/** A crash can end a file in the middle of an opening marker. */
function withoutTornMarker(text: string): string {
  const lastLine = text.slice(text.lastIndexOf("\n") + 1);
  const isTorn = lastLine !== "" &&
    ("<!-- entry:".startsWith(lastLine) || /^<!-- entry:[\w-]* ?-{0,2}$/.test(lastLine));
  return isTorn ? text.slice(0, -lastLine.length) : text;
}
