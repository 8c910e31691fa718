import { Buffer } from "node:buffer";
import { chmodSync, lstatSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { digest, randomHex } from "./hash.ts";
import { giveWay } from "./pacing.ts";

/** Handing a read to another thread costs many times what reading this much does, and an owner has many small files. */
const SMALL_BYTES = 2 ** 18;

/** Turns "no such file" into null: `await Deno.readFile(path).catch(absent)`. */
export function absent(error: unknown): null {
  if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return null;
  throw error;
}

function unlessAbsent<T>(read: () => T): T | null {
  try {
    return read();
  } catch (error) {
    return absent(error);
  }
}

export function statOrNull(path: string): Deno.FileInfo | null {
  return unlessAbsent(() => Deno.statSync(path));
}

/** None if there is no such folder. */
export function entriesOf(folder: string): Deno.DirEntry[] {
  return unlessAbsent(() => [...Deno.readDirSync(folder)]) ?? [];
}

/** The same by name, without holding up the thread. */
export async function namesIn(folder: string): Promise<string[]> {
  return await Array.fromAsync(Deno.readDir(folder), ({ name }) => name).catch(absent) ?? [];
}

/** Whether a path is one of those that we write under and then rename. */
export function isTemporary(path: string): boolean {
  return /\.tmp\.[0-9a-f]+$/.test(path);
}

export function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

/** Removes a file or a folder. If it is a link, what that points to goes too: the text is there. */
export async function removeWithTarget(path: string): Promise<void> {
  const target = await Deno.realPath(path).catch(absent);
  for (const each of target ? [target, path] : [path]) await Deno.remove(each, { recursive: true }).catch(absent);
}

/** Includes the change time and inode, which catch a save by rename and a file restored with its old mtime. */
export function stampOf(info: Deno.FileInfo | null): string | null {
  return info && `${info.size}:${info.mtime?.getTime()}:${info.ctime?.getTime()}:${info.ino}`;
}

export function stampAt(path: string): string | null {
  return stampOf(statOrNull(path));
}

/** A place for a key under `folder`, by its hash, in one of 256 subfolders so that none grows large. */
export function hashedPath(folder: string, key: string): string {
  const hash = digest(key, 24);
  return join(folder, hash.slice(0, 2), hash.slice(2));
}

/** Decodes UTF-8 without its byte order mark, with every line ending as LF. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
}

export async function readText(path: string): Promise<string | null> {
  const bytes = await Deno.readFile(path).catch(absent);
  return bytes && decodeText(bytes);
}

export function writeAll(file: Pick<Deno.FsFile, "writeSync">, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length;) written += file.writeSync(bytes.subarray(written));
}

/** Lifts a file's read-only mark until disposed. Windows must open a file for writing to sync it or to set its times. */
export function writable(path: string): Disposable | null {
  const { mode } = statSync(path);
  if (mode & 0o200) return null;
  chmodSync(path, mode | 0o200);
  return { [Symbol.dispose]: () => chmodSync(path, mode) };
}

/** Makes a folder's entries durable. Windows cannot open a folder, and journals its entries itself. */
export async function syncFolder(path: string): Promise<void> {
  if (Deno.build.os === "windows") return;
  using folder = await Deno.open(path);
  await folder.sync();
}

/** Removes what `replaceFile` left under a folder when it was cut short. Nobody may be writing there. */
export async function removeTemporaryFiles(folder: string | null): Promise<void> {
  if (folder === null) return;
  for await (const { name, isDirectory } of Deno.readDir(folder)) {
    if (isDirectory) await removeTemporaryFiles(join(folder, name));
    else if (/^\..+\.tmp\.[0-9a-f]{8}$/.test(name)) await Deno.remove(join(folder, name));
  }
}

/**
 * Replaces a file, or the one that it links to, in one step and syncs it. `mayReplace` is asked at the last moment;
 * when it says no, the file is left alone and the result is null.
 */
export async function replaceFile(
  path: string,
  content: string | Uint8Array,
  mayReplace: () => boolean = () => true,
): Promise<Deno.FileInfo | null> {
  const present = statOrNull(path);
  if (present) path = Deno.realPathSync(path);
  const folder = dirname(path);
  const temporary = join(folder, `.${basename(path)}.tmp.${randomHex(8)}`);
  Deno.mkdirSync(folder, { recursive: true });
  let replaced: Deno.FileInfo | null = null;
  try {
    using file = Deno.openSync(temporary, { write: true, createNew: true, mode: present?.mode ?? undefined });
    writeAll(file, typeof content === "string" ? new TextEncoder().encode(content) : content);
    await file.syncData();
    if (!mayReplace()) return null;
    Deno.renameSync(temporary, path);
    replaced = file.statSync();
  } finally {
    if (!replaced) await Deno.remove(temporary).catch(absent);
  }
  await syncFolder(folder);
  return replaced;
}

/** Null if there is no such file. */
export function openOrNull(path: string): Deno.FsFile | null {
  return unlessAbsent(() => Deno.openSync(path));
}

/** Reads from `start` to the end. It pauses now and then, so that a loop over many files lets other requests in. */
export async function readRest(file: Deno.FsFile, start = 0): Promise<Buffer> {
  await giveWay();
  const bytes = Buffer.alloc(Math.max(0, file.statSync().size - start));
  file.seekSync(start, Deno.SeekMode.Start);
  let filled = 0;
  while (filled < bytes.length) {
    const rest = bytes.subarray(filled);
    const count = rest.length > SMALL_BYTES ? await file.read(rest) : file.readSync(rest);
    if (!count) break;
    filled += count;
  }
  return bytes.subarray(0, filled);
}

/** Fewer than `length` bytes only where the file ends. */
export function readAt(file: Deno.FsFile, offset: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  file.seekSync(offset, Deno.SeekMode.Start);
  let filled = 0;
  for (let count; filled < length && (count = file.readSync(bytes.subarray(filled)));) filled += count;
  return bytes.subarray(0, filled);
}

/** A file's first bytes as text, by which its format is told. */
export function openingOf(path: string, length: number): string {
  using file = Deno.openSync(path);
  return decodeText(readAt(file, 0, length));
}
