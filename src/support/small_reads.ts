// Handing a read to another thread costs many times what reading a small file does, and an owner has many small files.

import { Buffer } from "node:buffer";
import { absent } from "./files.ts";
import { giveWay } from "./pacing.ts";

const SMALL_BYTES = 2 ** 18;

/** Null if there is no such file. */
export function openOrNull(path: string): Deno.FsFile | null {
  try {
    return Deno.openSync(path);
  } catch (error) {
    return absent(error);
  }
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
