// Deno gives a file's change time in whole seconds, so an edit that keeps size and mtime can leave the stamp as it was.
// This checksum tells. Head and rest are summed apart, so that an append can update it without reading the file.

import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";

/** The front matter that we write fits in one page of this size, which a disk writes whole or not at all. */
export const HEAD_BYTES = 4096;

/** A file's front matter, as far as it lies in the first page, with one character for each byte. */
export function headOf(bytes: Uint8Array): string {
  const page = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1", 0, HEAD_BYTES);
  return /^---\n[^]*?(?:\n(?=---)|$)/.exec(page)?.[0] ?? "";
}

export function checksumOf(bytes: Uint8Array): number {
  const head = headOf(bytes);
  return crc32(head) ^ crc32(bytes.subarray(head.length));
}

export function checksumAfterAppend(before: number, oldHead: string, newHead: string, added: Uint8Array): number {
  return crc32(newHead) ^ crc32(added, (before ^ crc32(oldHead)) >>> 0);
}
