// A file's next text from its present one. Applying an edit twice gives the same text as applying it once.

import { type FileKind, logDate, type LogKind, type LogRecord, type MemoryRecord } from "../../memory/kinds/kind.ts";
import type { Owner } from "../../memory/owner.ts";
import { renderEntry, spansIn } from "./entries.ts";
import { joinFrontMatter, type SplitFile, withKeys } from "./front_matter.ts";
import { deprecationsIn } from "./read_file.ts";

/** The changes that one commit makes to one file. Plain data, since it is saved as the commit's intent. */
export interface FileEdit {
  path: string;
  /** A null record is a removal. */
  changes: { id: string; record: MemoryRecord | null }[];
  /** Every change is a new entry of a log. */
  onlyAdds: boolean;
  /** The highest entry number issued for this file. */
  mark: number;
}

/** The highest entry number that a log holds or says it has held. */
export function markIn({ values, body }: SplitFile): number {
  const counted = Number(values.entry_count);
  let mark = Number.isSafeInteger(counted) && counted < 10 ** 7 ? counted : 0;
  for (const [, number] of body.matchAll(/entry:[a-z]+_\d{8}_(\d{8}) /g)) mark = Math.max(mark, Number(number));
  return mark;
}

/** Always the same length, so that it can be overwritten in place. */
export function appendedAt(now: number): string {
  return new Date(now).toISOString().replace("Z", "000+00:00");
}

export function editedLog(kind: LogKind, owner: Owner, file: SplitFile, edit: FileEdit, now: number): string {
  const changes = new Map(edit.changes.map(({ id, record }) => [id, record as LogRecord | null]));
  const unplaced = new Map(changes);
  let body = "";
  let copied = 0;
  for (const span of spansIn(file.body)) {
    if (!changes.has(span.id)) continue;
    const record = unplaced.get(span.id);
    body += file.body.slice(copied, span.start) + (record ? renderEntry(kind, owner.id, record, span) : "");
    copied = span.end;
    unplaced.delete(span.id);
  }
  body += withoutTornMarker(file.body.slice(copied));
  if (body !== "" && !body.endsWith("\n")) body += "\n";
  for (const record of unplaced.values()) body += record ? renderEntry(kind, owner.id, record) : "";

  const deprecations = deprecationsIn(file);
  for (const [id, record] of changes) {
    if (record?.deprecatedBy) deprecations.set(id, record.deprecatedBy);
    else deprecations.delete(id);
  }
  const date = logDate(kind, edit.path);
  const yaml = withKeys(file.yaml, {
    id: `${kind.name}_log_${owner.id}_${date}`,
    type: `${kind.name}_daily`,
    file_type: `${kind.name}_daily`,
    schema_version: 1,
    [`${owner.track}_id`]: owner.id,
    track: owner.track,
    date,
    // The mark, not the count: EverOS numbers the next entry from it.
    entry_count: edit.mark,
    last_appended_at: appendedAt(now),
    deprecated_entries: deprecations.size > 0 ? Object.fromEntries(deprecations) : undefined,
  });
  return joinFrontMatter(yaml, body);
}

/** A crash can end a file in the middle of an opening marker. */
function withoutTornMarker(text: string): string {
  const lastLine = text.slice(text.lastIndexOf("\n") + 1);
  const isTorn = lastLine !== "" &&
    ("<!-- entry:".startsWith(lastLine) || /^<!-- entry:[\w-]* ?-{0,2}$/.test(lastLine));
  return isTorn ? text.slice(0, -lastLine.length) : text;
}

export function editedWhole(kind: FileKind, owner: Owner, file: SplitFile, record: MemoryRecord): string {
  const { frontMatter, body } = kind.write(record, owner);
  return kind.plain ? body : joinFrontMatter(withKeys(file.yaml, frontMatter), body);
}
