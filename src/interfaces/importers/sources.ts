// Finds the files to read in what the user named: a file, a zip or a folder.

import { createReadStream, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Readable } from "node:stream";
// @ts-types="@types/yauzl"
import { openPromise } from "yauzl";
import { EverkeepError, messageOf } from "../../support/errors.ts";
import { statOrNull } from "../../support/files.ts";

/** Exports hold other JSON too, such as account details. */
const WANTED = /(?:^|[/\\])(?:conversations(?:-\d+)?\.json|[^./\\][^/\\]*\.jsonl)$/i;

export interface Source {
  name: string;
  size: number;
  modifiedAt: number;
  open(): Promise<Readable>;
}

/** A zip stays open until `cleanUp` is disposed. Nothing is unpacked to disk. */
export async function sourcesIn(path: string, cleanUp: DisposableStack): Promise<Source[]> {
  const info = statOrNull(path);
  if (!info) throw new EverkeepError("NOT_FOUND", `There is no file ${path}`);
  if (!info.isDirectory && !(info.isFile && isZip(path))) return [fileSource(path)];
  const sources = info.isDirectory ? sourcesInFolder(path) : await sourcesInZip(path, cleanUp);
  if (sources.length > 0) return sources.sort((a, b) => a.name.localeCompare(b.name));
  throw new EverkeepError("UNSUPPORTED_FORMAT", `${path} holds no conversations.json and no .jsonl file`);
}

function isZip(path: string): boolean {
  using file = Deno.openSync(path);
  const magic = new Uint8Array(2);
  file.readSync(magic);
  return new TextDecoder().decode(magic) === "PK";
}

function fileSource(path: string): Source {
  const { size, mtime } = Deno.statSync(path);
  return {
    name: path,
    size,
    modifiedAt: mtime?.getTime() || Date.now(),
    open: () => Promise.resolve(createReadStream(path)),
  };
}

function sourcesInFolder(folder: string): Source[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && WANTED.test(entry.name))
    .map(({ parentPath, name }) => fileSource(join(parentPath, name)));
}

async function sourcesInZip(path: string, cleanUp: DisposableStack): Promise<Source[]> {
  try {
    const zip = cleanUp.adopt(await openPromise(path, { autoClose: false }), (opened) => opened.close());
    const entries = await Array.fromAsync(zip.eachEntry());
    return entries.filter(({ fileName }) => WANTED.test(fileName)).map((entry) => ({
      name: `${path}: ${entry.fileName}`,
      size: entry.uncompressedSize,
      modifiedAt: entry.getLastModDate().getTime(),
      open: () => zip.openReadStreamPromise(entry),
    }));
  } catch (cause) {
    throw new EverkeepError("UNSUPPORTED_FORMAT", `Cannot read ${path} as a zip: ${messageOf(cause)}`, { cause });
  }
}
