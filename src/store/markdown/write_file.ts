import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { type Kind, kindAt, type LogKind, type LogRecord } from "../../memory/kinds/mod.ts";
import type { Owner } from "../../memory/owner.ts";
import { absent, readText, replaceFile, statOrNull, syncFolder, writeAll } from "../../support/files.ts";
import { stampOf } from "../catalogue.ts";
import { appendedAt, editedLog, editedWhole, type FileEdit, markIn } from "./edit_file.ts";
import { renderEntry } from "./entries.ts";
import type { SplitFile } from "./front_matter.ts";
import { UnreadableMemoryError } from "./problem.ts";
import { parseWhole, splitFor } from "./read_file.ts";

/** The front matter that we write fits in one page of this size, which a disk writes whole or not at all. */
const HEAD_BYTES = 4096;
const COUNTERS = /\nentry_count: \d+\nlast_appended_at: "[^"\n]+"\n/;

export interface Written {
  stamp: string | null;
  size: number;
  mark: number;
  appended: boolean;
}

/** Reads a file that is about to be written. Throws if it does not parse: such a file is never overwritten. */
export async function readForWriting(owner: Owner, folder: string, path: string): Promise<SplitFile> {
  const kind = kindAt(owner.track, path)!;
  const text = await readText(join(folder, path));
  const file = splitFor(kind, text ?? "");
  const problem = kind.layout === "file" && text ? parseWhole(kind, owner, path, file).problems[0] : file.problem;
  if (problem) throw new UnreadableMemoryError(join(folder, path), problem);
  return file;
}

/** Applies an edit and syncs it. `ownStamp` is the file's stamp when we last wrote or checked it. */
export async function writeEdit(
  owner: Owner,
  folder: string,
  edit: FileEdit,
  ownStamp: string | null,
  now: number,
): Promise<Written> {
  const kind: Kind = kindAt(owner.track, edit.path)!;
  const path = join(folder, edit.path);
  if (kind.layout === "log" && edit.onlyAdds && ownStamp !== null) {
    const info = await append(kind, owner, path, edit, ownStamp, now);
    if (info) return { stamp: stampOf(info), size: info.size, mark: edit.mark, appended: true };
  }
  const { record } = edit.changes.at(-1)!;
  if (kind.layout === "file" && !record) {
    await removeFile(folder, path);
    return { stamp: null, size: 0, mark: 0, appended: false };
  }
  const isNewFolder = !statOrNull(dirname(path));
  while (true) {
    const before = stampOf(statOrNull(path));
    const file = await readForWriting(owner, folder, edit.path);
    const mark = kind.layout === "log" ? Math.max(edit.mark, markIn(file)) : 0;
    const text = kind.layout === "log"
      ? editedLog(kind, owner, file, { ...edit, mark }, now)
      : editedWhole(kind, owner, file, record!);
    // If someone saved the file meanwhile, start again from their text.
    const info = await replaceFile(path, text, () => stampOf(statOrNull(path)) === before);
    if (!info) continue;
    for (let above = dirname(path); isNewFolder && above !== folder;) await syncFolder(above = dirname(above));
    return { stamp: stampOf(info), size: info.size, mark, appended: false };
  }
}

/** Appends in place, or returns null if the file is not as we left it or its counters would change length. */
async function append(
  kind: LogKind,
  owner: Owner,
  path: string,
  edit: FileEdit,
  ownStamp: string,
  now: number,
): Promise<Deno.FileInfo | null> {
  const entries = edit.changes.map(({ record }) => renderEntry(kind, owner.id, record as LogRecord)).join("");
  using file = await Deno.open(path, { read: true, write: true }).catch(absent);
  // Nothing is awaited between this check and the writes, which leaves an editor no time to come between.
  if (!file || stampOf(file.statSync()) !== ownStamp) return null;
  const head = Buffer.alloc(HEAD_BYTES);
  file.readSync(head);
  const old = COUNTERS.exec(head.toString("latin1"));
  const counters = `\nentry_count: ${edit.mark}\nlast_appended_at: "${appendedAt(now)}"\n`;
  if (old?.[0].length !== counters.length) return null;
  file.seekSync(0, Deno.SeekMode.End);
  writeAll(file, Buffer.from(entries));
  file.seekSync(old.index, Deno.SeekMode.Start);
  writeAll(file, Buffer.from(counters));
  const info = file.statSync();
  await file.syncData();
  return info;
}

/** Takes with it the folders that this leaves empty, up to the owner's. */
async function removeFile(folder: string, path: string): Promise<void> {
  await Deno.remove(path).catch(absent);
  let parent = dirname(path);
  for (
    ;
    parent !== folder && (!statOrNull(parent) || [...Deno.readDirSync(parent)].length === 0);
    parent = dirname(parent)
  ) {
    await Deno.remove(parent).catch(absent);
  }
  await syncFolder(parent);
}
