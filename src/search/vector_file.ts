import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import type { PassageEncoding } from "../models/encoding.ts";
import { SIGN_WORDS, writeSigns } from "../models/vectors.ts";
import { absent, replaceFile, writeAll } from "../support/files.ts";
import { digest } from "../support/hash.ts";
import { forEachPaced } from "../support/pacing.ts";
import { withRoom } from "./arrays.ts";

const HEADER_BYTES = 12;
const HASH_BYTES = 8;
const RECORD_PREFIX_BYTES = HASH_BYTES + 8;

/**
 * One owner's vectors, quantised to int8 and keyed by text hash. The file is a header (embedder hash, width)
 * and then records (text hash, scale, count of sign integers, values, the words' signs). It is a cache: another
 * embedder's file is discarded.
 */
export class VectorFile {
  width = 0;
  /** The signs of each slot's values, `signStride` integers a slot: what a search scans. */
  signs = new Int32Array(0);
  /** The signs of a slot's words lie between its `wordStarts` entry and the next. */
  wordSigns = new Int32Array(0);
  readonly wordStarts = [0];
  #values = new Int8Array(0);
  /** What each slot's values are multiplied by. Zero for a text that the provider refused. */
  readonly #scales: number[] = [];
  /** A crash can leave half a record, which would shift every later one. */
  #torn: { at: number; fileSize: number } | undefined;
  #retired = false;
  readonly #slots = new Map<string, number>();
  readonly #path: string;
  readonly #embedderHash: string;

  private constructor(folder: string, embedderId: string) {
    this.#path = join(folder, "vectors.bin");
    this.#embedderHash = digest(embedderId);
  }

  static async open(folder: string, embedderId: string): Promise<VectorFile> {
    const file = new VectorFile(folder, embedderId);
    const read = await Deno.readFile(file.#path).catch(absent);
    const bytes = read ? Buffer.from(read.buffer, read.byteOffset, read.length) : Buffer.alloc(0);
    if (bytes.length < HEADER_BYTES || bytes.toString("hex", 0, HASH_BYTES) !== file.#embedderHash) return file;
    file.width = bytes.readUInt32LE(HASH_BYTES);
    const starts: number[] = [];
    let end = HEADER_BYTES;
    let signCount = 0;
    while (end + RECORD_PREFIX_BYTES <= bytes.length) {
      const count = bytes.readUInt32LE(end + HASH_BYTES + 4);
      if (end + file.#recordBytes(count) > bytes.length) break;
      starts.push(end);
      signCount += count;
      end += file.#recordBytes(count);
    }
    if (end < bytes.length) file.#torn = { at: end, fileSize: bytes.length };
    file.#reserve(starts.length, signCount);
    await forEachPaced(starts, (start) => file.#load(bytes.subarray(start)));
    return file;
  }

  get size(): number {
    return this.#scales.length;
  }

  get signStride(): number {
    return Math.ceil(this.width / 32 / SIGN_WORDS) * SIGN_WORDS;
  }

  slotOf(textHash: string): number | undefined {
    return this.#slots.get(textHash);
  }

  vectorAt(slot: number): Float32Array {
    const values = this.#values.subarray(slot * this.width, (slot + 1) * this.width);
    return Float32Array.from(values, (value) => value * this.#scales[slot]);
  }

  /** NaN for a text that the provider refused. */
  cosine(slot: number, query: Float32Array): number {
    const values = this.#values;
    const { width } = this;
    const start = slot * width;
    // Four sums, so that no addition waits for the one before it.
    let a = 0, b = 0, c = 0, d = 0, at = 0;
    for (; at + 3 < width; at += 4) {
      a += query[at] * values[start + at];
      b += query[at + 1] * values[start + at + 1];
      c += query[at + 2] * values[start + at + 2];
      d += query[at + 3] * values[start + at + 3];
    }
    for (; at < width; at++) a += query[at] * values[start + at];
    return (a + b + c + d) * (this.#scales[slot] || NaN);
  }

  cosineBetween(one: number, other: number): number {
    const values = this.#values;
    const { width } = this;
    let sum = 0;
    for (let at = 0; at < width; at++) sum += values[one * width + at] * values[other * width + at];
    return sum * this.#scales[one] * this.#scales[other];
  }

  add(textHashes: readonly string[], encodings: readonly (PassageEncoding | null)[]): void {
    const width = encodings.find((encoding) => encoding !== null)?.vector.length ?? this.width;
    if (width !== this.width) this.#reset(width);
    const first = this.size;
    textHashes.forEach((hash, at) => {
      const { vector, wordSigns } = encodings[at] ?? { vector: new Float32Array(width), wordSigns: new Int32Array(0) };
      const scale = vector.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0) / 127;
      const values = new Int8Array(vector.map((value) => Math.round(value / scale)));
      this.#load(this.#record(hash, scale, values, wordSigns));
    });
    if (this.#retired) return;
    Deno.mkdirSync(dirname(this.#path), { recursive: true });
    using file = Deno.openSync(this.#path, {
      create: true,
      ...first === 0 ? { write: true, truncate: true } : { append: true },
    });
    const present = file.statSync().size;
    if (present === this.#torn?.fileSize) file.truncateSync(this.#torn.at);
    this.#torn = undefined;
    writeAll(file, this.#serialise(present === 0 ? [...this.#slots.keys()] : textHashes, present === 0));
  }

  /** Stops writing to the file, which is about to be another object's. */
  retire(): void {
    this.#retired = true;
  }

  /** Writes the file again with only these texts' vectors, or removes it. Open it afresh to use the result. */
  async keepOnly(textHashes: ReadonlySet<string>): Promise<void> {
    this.retire();
    const kept = [...textHashes].filter((hash) => this.#slots.has(hash));
    if (kept.length > 0) await replaceFile(this.#path, this.#serialise(kept, true));
    else await Deno.remove(dirname(this.#path), { recursive: true }).catch(absent);
  }

  #reset(width: number): void {
    this.width = width;
    this.signs = new Int32Array(0);
    this.#scales.length = 0;
    this.wordStarts.length = 1;
    this.#slots.clear();
  }

  #reserve(slots: number, signCount: number): void {
    this.#values = withRoom(this.#values, slots * this.width);
    this.signs = withRoom(this.signs, slots * this.signStride);
    this.wordSigns = withRoom(this.wordSigns, signCount);
  }

  #recordBytes(signCount: number): number {
    return RECORD_PREFIX_BYTES + this.width + 4 * signCount;
  }

  #record(hash: string, scale: number, values: Int8Array, wordSigns: Int32Array): Buffer {
    const record = Buffer.alloc(this.#recordBytes(wordSigns.length));
    record.write(hash, "hex");
    record.writeFloatLE(scale, HASH_BYTES);
    record.writeUInt32LE(wordSigns.length, HASH_BYTES + 4);
    record.set(values, RECORD_PREFIX_BYTES);
    record.set(new Uint8Array(wordSigns.slice().buffer), RECORD_PREFIX_BYTES + this.width);
    return record;
  }

  /** Puts the record at the start of `bytes` into the next slot. */
  #load(bytes: Buffer): void {
    const { size: slot, width, signStride } = this;
    const signCount = bytes.readUInt32LE(HASH_BYTES + 4);
    const wordStart = this.wordStarts[slot];
    this.#reserve(slot + 1, wordStart + signCount);
    const values = new Int8Array(bytes.buffer, bytes.byteOffset + RECORD_PREFIX_BYTES, width);
    this.#values.set(values, slot * width);
    writeSigns(values, this.signs, slot * signStride, signStride);
    new Uint8Array(this.wordSigns.buffer, 4 * wordStart)
      .set(bytes.subarray(RECORD_PREFIX_BYTES + width, this.#recordBytes(signCount)));
    this.wordStarts.push(wordStart + signCount);
    this.#scales.push(bytes.readFloatLE(HASH_BYTES));
    this.#slots.set(bytes.toString("hex", 0, HASH_BYTES), slot);
  }

  #serialise(textHashes: readonly string[], withHeader: boolean): Buffer {
    const header = Buffer.alloc(HEADER_BYTES);
    header.write(this.#embedderHash, "hex");
    header.writeUInt32LE(this.width, HASH_BYTES);
    const records = textHashes.map((hash) => {
      const slot = this.#slots.get(hash)!;
      const values = this.#values.subarray(slot * this.width, (slot + 1) * this.width);
      const wordSigns = this.wordSigns.subarray(this.wordStarts[slot], this.wordStarts[slot + 1]);
      return this.#record(hash, this.#scales[slot], values, wordSigns);
    });
    return Buffer.concat(withHeader ? [header, ...records] : records);
  }
}
