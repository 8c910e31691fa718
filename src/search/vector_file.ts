import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { absent, replaceFile, writeAll } from "../support/files.ts";
import { digest } from "../support/hash.ts";
import { forEachPaced } from "../support/pacing.ts";

const HEADER_BYTES = 12;
const HASH_BYTES = 8;
const RECORD_PREFIX_BYTES = HASH_BYTES + 4;

/**
 * One owner's vectors, quantised to int8 and keyed by text hash. The file is a header (embedder hash, width)
 * and then records (text hash, scale, values). It is a cache: another embedder's file is discarded.
 */
export class VectorFile {
  width = 0;
  values = new Int8Array(0);
  /** What each slot's values are multiplied by. Zero for a text that the provider refused. */
  readonly scales: number[] = [];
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
    const size = RECORD_PREFIX_BYTES + file.width;
    const count = Math.floor((bytes.length - HEADER_BYTES) / size);
    file.values = new Int8Array(count * file.width);
    await forEachPaced(Array(count).keys(), (slot) => {
      const at = HEADER_BYTES + slot * size;
      file.#slots.set(bytes.toString("hex", at, at + HASH_BYTES), slot);
      file.scales.push(bytes.readFloatLE(at + HASH_BYTES));
      file.values.set(
        new Int8Array(bytes.buffer, bytes.byteOffset + at + RECORD_PREFIX_BYTES, file.width),
        slot * file.width,
      );
    });
    return file;
  }

  get size(): number {
    return this.scales.length;
  }

  slotOf(textHash: string): number | undefined {
    return this.#slots.get(textHash);
  }

  vectorAt(slot: number): Float32Array {
    const values = this.values.subarray(slot * this.width, (slot + 1) * this.width);
    return Float32Array.from(values, (value) => value * this.scales[slot]);
  }

  add(textHashes: readonly string[], vectors: readonly (Float32Array | null)[]): void {
    const width = vectors.find((vector) => vector !== null)?.length ?? this.width;
    if (width !== this.width) this.#reset(width);
    const first = this.size;
    textHashes.forEach((hash, at) => this.#store(hash, vectors[at]));
    Deno.mkdirSync(dirname(this.#path), { recursive: true });
    using file = Deno.openSync(this.#path, {
      create: true,
      ...first === 0 ? { write: true, truncate: true } : { append: true },
    });
    const present = file.statSync().size;
    // A crash can leave half a record, which would shift every later one.
    const torn = Math.max(0, present - HEADER_BYTES) % (RECORD_PREFIX_BYTES + width);
    if (torn > 0) file.truncateSync(present - torn);
    writeAll(file, this.#serialise(present === 0 ? [...this.#slots.keys()] : textHashes, present === 0));
  }

  /** Writes the file again with only these texts' vectors. Open it afresh to use the result. */
  async keepOnly(textHashes: ReadonlySet<string>): Promise<void> {
    await replaceFile(this.#path, this.#serialise([...textHashes].filter((hash) => this.#slots.has(hash)), true));
  }

  #reset(width: number): void {
    this.width = width;
    this.values = new Int8Array(0);
    this.scales.length = 0;
    this.#slots.clear();
  }

  #store(hash: string, vector: Float32Array | null): void {
    const slot = this.size;
    if ((slot + 1) * this.width > this.values.length) {
      const grown = new Int8Array(Math.ceil((slot + 16) * 1.25) * this.width);
      grown.set(this.values);
      this.values = grown;
    }
    const scale = (vector?.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0) ?? 0) / 127;
    if (scale > 0) vector!.forEach((value, at) => this.values[slot * this.width + at] = Math.round(value / scale));
    this.scales.push(Math.fround(scale));
    this.#slots.set(hash, slot);
  }

  #serialise(textHashes: readonly string[], withHeader: boolean): Buffer {
    const size = RECORD_PREFIX_BYTES + this.width;
    const bytes = Buffer.alloc(HEADER_BYTES + textHashes.length * size);
    bytes.write(this.#embedderHash, "hex");
    bytes.writeUInt32LE(this.width, HASH_BYTES);
    textHashes.forEach((hash, position) => {
      const at = HEADER_BYTES + position * size;
      const slot = this.#slots.get(hash)!;
      bytes.write(hash, at, "hex");
      bytes.writeFloatLE(this.scales[slot], at + HASH_BYTES);
      bytes.set(this.values.subarray(slot * this.width, (slot + 1) * this.width), at + RECORD_PREFIX_BYTES);
    });
    return withHeader ? bytes : bytes.subarray(HEADER_BYTES);
  }
}
