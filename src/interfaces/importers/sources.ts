// Finds the files to read in what the user named: a file, a zip or a folder.

import { createReadStream, createWriteStream, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
// @ts-types="@types/yauzl"
import { openPromise } from "yauzl";
import { EverkeepError, messageOf } from "../../support/errors.ts";
import { openingOf, statOrNull } from "../../support/files.ts";
import { scratchFolder } from "../../support/scratch.ts";

/** Exports hold other JSON too, such as account details. */
const WANTED = /(?:^|[/\\])(?:conversations(?:-\d+)?\.json|[^./\\][^/\\]*\.jsonl)$/i;
const ZIP = /(?:^|\/)[^./][^/]*\.zip$/i;
/** Claude Code names a transcript by its session's random id. */
const TRANSCRIPT = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\.jsonl$/;
const MAX_ZIP_DEPTH = 3;
const MAX_INNER_ZIPS = 200;
const MAX_INNER_BYTES = 4 * 2 ** 30;

/** What is open, and how much more may be copied out of zips. */
interface Unpacking {
  cleanUp: DisposableStack;
  zipsLeft: number;
  bytesLeft: number;
}

export interface Source {
  name: string;
  size: number;
  modifiedAt: number;
  /** Where the file system knows it. */
  createdAt?: number;
  open(): Promise<Readable>;
}

/** A zip stays open until `cleanUp` is disposed. */
export async function sourcesIn(path: string, cleanUp: DisposableStack): Promise<Source[]> {
  const info = statOrNull(path);
  if (!info) throw new EverkeepError("NOT_FOUND", `There is no file ${path}`);
  if (!info.isDirectory && !info.isFile) {
    // A source is read twice, so a pipe is copied first.
    return [{ ...fileSource(await copyToScratch(createReadStream(path), cleanUp)), name: path }];
  }
  if (info.isFile && openingOf(path, 2) !== "PK") return [fileSource(path)];
  const unpacking = { cleanUp, zipsLeft: MAX_INNER_ZIPS, bytesLeft: MAX_INNER_BYTES };
  const sources = await (info.isDirectory ? sourcesInFolder(path, unpacking) : sourcesInZip(path, path, unpacking));
  if (sources.length > 0) return sources.sort((a, b) => startOf(a) - startOf(b) || a.name.localeCompare(b.name));
  throw new EverkeepError("UNSUPPORTED_FORMAT", `${path} holds no conversations.json and no .jsonl file`);
}

/** A session is read before its forks, so that the turns they share stay its own. Other files go by name. */
function startOf({ name, createdAt = 0 }: Source): number {
  return TRANSCRIPT.test(name) ? createdAt : 0;
}

function fileSource(path: string): Source {
  const { size, mtime, birthtime } = Deno.statSync(path);
  return {
    name: path,
    size,
    modifiedAt: mtime?.getTime() || Date.now(),
    createdAt: birthtime?.getTime(),
    open: () => Promise.resolve(createReadStream(path)),
  };
}

/** Returns the copy's path. */
async function copyToScratch(content: Readable, cleanUp: DisposableStack): Promise<string> {
  const copy = join(cleanUp.use(scratchFolder()).path, "copy");
  await pipeline(content, createWriteStream(copy));
  return copy;
}

/** A folder may hold any zip at all, so only those named as an export's parts are opened. */
async function sourcesInFolder(folder: string, unpacking: Unpacking): Promise<Source[]> {
  const sources: Source[] = [];
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (!entry.isFile()) continue;
    if (WANTED.test(entry.name)) sources.push(fileSource(path));
    else if (/^conversations.*\.zip$/i.test(entry.name)) sources.push(...await sourcesInZip(path, path, unpacking));
  }
  return sources;
}

async function sourcesInZip(path: string, name: string, unpacking: Unpacking, depth = 1): Promise<Source[]> {
  const sources: Source[] = [];
  try {
    const zip = unpacking.cleanUp.adopt(await openPromise(path, { autoClose: false }), (opened) => opened.close());
    for (const entry of await Array.fromAsync(zip.eachEntry())) {
      const source = {
        name: `${name}: ${entry.fileName}`,
        size: entry.uncompressedSize,
        modifiedAt: entry.getLastModDate().getTime(),
        open: () => zip.openReadStreamPromise(entry),
      };
      if (WANTED.test(entry.fileName)) sources.push(source);
      else if (ZIP.test(entry.fileName)) sources.push(...await sourcesInInnerZip(source, unpacking, depth + 1));
    }
  } catch (cause) {
    throw new EverkeepError("UNSUPPORTED_FORMAT", `Cannot read ${name} as a zip: ${messageOf(cause)}`, { cause });
  }
  return sources;
}

/** A zip is read from its end, so it is copied out first. One that fails is named in the report, and costs no other. */
async function sourcesInInnerZip(zip: Source, unpacking: Unpacking, depth: number): Promise<Source[]> {
  try {
    if (depth > MAX_ZIP_DEPTH || --unpacking.zipsLeft < 0 || zip.size > unpacking.bytesLeft) {
      const limits = `${MAX_INNER_ZIPS} zips of ${MAX_INNER_BYTES / 2 ** 30} GiB in all, ${MAX_ZIP_DEPTH} deep`;
      throw new Error(`a zip may hold ${limits}; unpack it`);
    }
    unpacking.bytesLeft -= zip.size;
    const copy = await copyToScratch(await zip.open(), unpacking.cleanUp);
    return await sourcesInZip(copy, zip.name, unpacking, depth);
  } catch (error) {
    return [{ ...zip, size: 0, open: () => Promise.reject(error) }];
  }
}
