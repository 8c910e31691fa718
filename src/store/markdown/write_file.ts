import { Buffer } from "node:buffer";
import { rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { LogKind, LogRecord } from "../../memory/kinds/mod.ts";
import {
  absent,
  decodeText,
  readAt,
  removeWithTarget,
  replaceFile,
  stampAt,
  stampOf,
  statOrNull,
  syncFolder,
  writeAll,
} from "../../support/files.ts";
import { problemsOf } from "../catalogue/catalogue.ts";
import type { FileRow } from "../sql/tables.ts";
import { checksumAfterAppend, checksumOf, HEAD_BYTES, headOf } from "./checksum.ts";
import { appendedAt, editedDamaged, editedLog, editedWhole, type FileEdit } from "./edit_file.ts";
import { renderEntry } from "./entries.ts";
import type { FilePlace } from "./identity.ts";
import { isUnreadable, type Problem, UnreadableMemoryError } from "./problem.ts";
import { encodingProblem, markIn, type MemoryFile, parseWhole, splitFor } from "./read_file.ts";
import { salvage, salvageText } from "./salvage.ts";

/** What the catalogue has to know of a file after a write. */
export type Written = Pick<FileRow, "stamp" | "checksum" | "size" | "mark" | "records" | "problems" | "unchecked"> & {
  appended: boolean;
};

/** Reads a file that is about to be written. Throws if it does not parse, since only an erasure may write to it then. */
export async function readForWriting(
  file: FilePlace,
  isErasing: boolean,
): Promise<{ text: string; checksum: number; damage?: Problem }> {
  const { kind } = file;
  const path = join(file.folder, file.path);
  const bytes = await Deno.readFile(path).catch(absent);
  if (!bytes?.length) return { text: "", checksum: 0 };
  const text = decodeText(bytes);
  const problem = encodingProblem(bytes) ??
    (kind.layout === "file" ? parseWhole({ ...file, kind }, text).problems[0] : splitFor(kind, text).problem);
  if (!problem?.unreadable) return { text, checksum: checksumOf(bytes) };
  // What is left wrong once it is salvaged is a newer release's format.
  if (!isErasing || salvage(salvageText(bytes)).problem) throw new UnreadableMemoryError(path, problem);
  return { text: salvageText(bytes), checksum: checksumOf(bytes), damage: problem };
}

/** Whether a file is as the catalogue last saw it, and was fit to be written then. */
export function matchesCatalogue(row: FileRow | undefined, info: Deno.FileInfo | null): boolean {
  return stampOf(info) === (row?.stamp ?? null) && !isUnreadable(problemsOf(row));
}

/** Applies an edit and syncs it. `row` is the catalogue's, from before the edit. */
export async function writeEdit(
  file: MemoryFile,
  edit: FileEdit,
  row: FileRow | undefined,
  now: number,
): Promise<Written> {
  const { kind } = file;
  const path = join(file.folder, file.path);
  if (kind.layout === "log" && edit.onlyAdds && row?.stamp) {
    const written = await append({ ...file, kind }, edit, row, now);
    if (written) return written;
  }
  if (kind.layout === "file" && !edit.changes.at(-1)!.record) {
    await removeFile(file.folder, path);
    return { stamp: null, checksum: 0, size: 0, mark: 0, records: 0, problems: null, unchecked: 0, appended: false };
  }
  let written: Written | null = null;
  // If someone saves the file meanwhile, start again from their text.
  while (!written) written = await rewrite(file, edit, row, now);
  return written;
}

async function rewrite(
  file: MemoryFile,
  edit: FileEdit,
  row: FileRow | undefined,
  now: number,
): Promise<Written | null> {
  const { kind, folder } = file;
  const path = join(folder, file.path);
  const isNewFolder = !statOrNull(dirname(path));
  const before = stampAt(path);
  const present = await readForWriting(file, edit.erasedWords !== undefined);
  const split = splitFor(kind, present.text);
  const mark = kind.layout === "log" ? Math.max(edit.mark, markIn(split)) : 0;
  const { text, records } = present.damage
    ? editedDamaged(file, present.text, { ...edit, mark }, now)
    : kind.layout === "log"
    ? editedLog({ ...file, kind }, split, { ...edit, mark }, now)
    : { text: editedWhole({ ...file, kind }, present.text, edit), records: 1 };
  const bytes = Buffer.from(text);
  const info = await replaceFile(path, bytes, () => stampAt(path) === before);
  if (!info) return null;
  for (let above = dirname(path); isNewFolder && above !== folder;) await syncFolder(above = dirname(above));
  const wasEdited = before !== (row?.stamp ?? null) || present.checksum !== (row?.checksum ?? 0);
  const unchecked = wasEdited || present.damage || row?.problems ? 1 : row?.unchecked ?? 0;
  return {
    stamp: stampOf(info),
    checksum: checksumOf(bytes),
    size: info.size,
    mark,
    records,
    // Until the cascade has looked, so that no other commit takes the file for sound.
    problems: present.damage ? JSON.stringify([present.damage]) : null,
    unchecked,
    appended: false,
  };
}

/** Appends in place, or returns null if the file is not as we know it or its counters would change length. */
async function append(
  { kind, owner, folder, path }: MemoryFile<LogKind>,
  { changes, mark }: FileEdit,
  row: FileRow,
  now: number,
): Promise<Written | null> {
  const entries = Buffer.from(changes.map(({ record }) => renderEntry(kind, owner.id, record as LogRecord)).join(""));
  using file = await Deno.open(join(folder, path), { read: true, write: true }).catch(absent);
  // Nothing is awaited between this check and the writes, which leaves an editor no time to come between.
  if (!file || !matchesCatalogue(row, file.statSync()) || row.size === 0) return null;
  const oldHead = headOf(readAt(file, 0, HEAD_BYTES));
  const head = withCounters(oldHead, mark, now);
  if (!head || readAt(file, row.size - 1, 1).toString() !== "\n") return null;
  writeAll(file, entries);
  file.seekSync(0, Deno.SeekMode.Start);
  writeAll(file, Buffer.from(head, "latin1"));
  const info = file.statSync();
  await file.syncData();
  const records = row.records + changes.length;
  const checksum = checksumAfterAppend(row.checksum, oldHead, head, entries);
  return { ...row, stamp: stampOf(info), checksum, size: info.size, mark, records, appended: true };
}

/** Front matter with its counters brought up to date, if they fit where they are. */
function withCounters(yaml: string, mark: number, now: number): string | null {
  const count = `\nentry_count: ${mark}\n`;
  const counted = yaml.replace(/\nentry_count: \d+\n/, count)
    .replace(/(?<=\nlast_appended_at: ["']?)[\dT:.+-]{32}/, appendedAt(now));
  return counted.length === yaml.length && counted.includes(count) ? counted : null;
}

/** Takes with it the folders that this leaves empty, up to the owner's. */
async function removeFile(folder: string, path: string): Promise<void> {
  await removeWithTarget(path);
  let parent = dirname(path);
  while (parent !== folder && await removeIfEmpty(parent)) parent = dirname(parent);
  await syncFolder(parent);
}

/** Listing the folder to see would make the removal of all its files quadratic. */
function removeIfEmpty(folder: string): Promise<boolean> {
  return rmdir(folder).then(() => true, () => !statOrNull(folder));
}
