// A file's next text from its present one. Applying an edit twice gives the same text as applying it once.

import { isDeepStrictEqual } from "node:util";
import {
  type FileKind,
  type LogKind,
  type LogRecord,
  type MemoryRecord,
  sessionIdOf,
} from "../../memory/kinds/kind.ts";
import { readEntry, renderEntry, type Span } from "./entries.ts";
import { deprecationsIn, joinFrontMatter, type SplitFile, withKeys } from "./front_matter.ts";
import { identityOfLog } from "./identity.ts";
import { type MemoryFile, parseWhole, splitFor } from "./read_file.ts";
import { entriesIn, type Entry, salvage, salvageEntry, withoutWords } from "./salvage.ts";

export interface Change {
  id: string;
  /** Null is a removal. */
  record: MemoryRecord | null;
  /** What `record` was made from. Whatever a person has changed in the file since then wins. */
  base?: MemoryRecord;
  /** Tells its entry from another with the same id, which a merge of two clones of a root can bring. */
  source?: EntrySource;
}

export interface EntrySource {
  parentId: string | null;
  sessionId: string | null;
}

/** The changes that one commit makes to one file. Plain data, since it is saved as the commit's intent. */
export interface FileEdit {
  path: string;
  changes: Change[];
  /** Every change is a new entry of a log. */
  onlyAdds: boolean;
  /** The highest entry number issued for this file. */
  mark: number;
  /** Set when a file that does not parse is to be changed all the same. A whole-file record then loses these words. */
  erasedWords?: string[];
}

export function sourceOfEntry(record: MemoryRecord): EntrySource {
  return { parentId: record.parentId ?? null, sessionId: sessionIdOf(record) };
}

/** Whether two entries with one id may be copies of each other. What is not legible in either does not count. */
export function isSameSource(one: EntrySource, other: EntrySource): boolean {
  return (["parentId", "sessionId"] as const).every((key) => !one[key] || !other[key] || one[key] === other[key]);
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
  const { body, records } = editedEntries(file, present.body, edit.changes);
  const deprecations = deprecationsIn(present);
  for (const { id, record } of edit.changes) {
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

/** Edits what can be made out of a file that does not parse. What is wrong with it stays, for a person to mend. */
export function editedDamaged(
  { kind, ...file }: MemoryFile,
  present: string,
  edit: FileEdit,
  now: number,
): { text: string; records: number } {
  if (kind.layout === "file") return { text: withoutWords(present, new Set(edit.erasedWords)), records: 0 };
  const { broken, ...sound } = salvage(present);
  const { text, records } = editedLog({ ...file, kind }, sound, edit, now);
  return { text: text.replace("\n---\n", () => `\n${broken}---\n`), records };
}

function editedEntries(
  file: MemoryFile<LogKind>,
  present: string,
  changes: readonly Change[],
): { body: string; records: number } {
  const byId = Map.groupBy(changes, ({ id }) => id);
  const placed = new Set<Change>();
  let body = "";
  let copied = 0;
  let records = 0;
  const place = (change: Change, entry?: Entry): void => {
    // An entry that a person has just removed stays removed, and a second copy goes.
    if (!change.record || (change.base && !entry) || placed.has(change)) return;
    const found = change.base && entry && soundEntry(file, entry);
    body += renderEntry(file.kind, file.owner.id, merged(change, found) as LogRecord, entry);
    placed.add(change);
    records++;
  };
  for (const entry of entriesIn(present)) {
    if (!byId.has(entry.id)) {
      records++;
      continue;
    }
    body += present.slice(copied, entry.start);
    copied = entry.end;
    const found = sourceOfEntry(salvageEntry(file.kind, entry));
    const change = byId.get(entry.id)!.findLast(({ source }) => !source || isSameSource(source, found));
    if (change) place(change, entry);
    else [body, records] = [body + entry.text, records + 1];
  }
  body += withoutTornMarker(present.slice(copied));
  if (body !== "" && !body.endsWith("\n")) body += "\n";
  for (const ofOneId of byId.values()) place(ofOneId.at(-1)!);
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
