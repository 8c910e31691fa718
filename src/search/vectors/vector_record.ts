// A passage's vector as it is stored: text hash, scale, count of sign integers, int8 values, and its words' signs.

import { Buffer } from "node:buffer";
import type { PassageEncoding } from "../../providers/models/encoding.ts";

const HASH_BYTES = 8;
const PREFIX_BYTES = HASH_BYTES + 8;

export class VectorRecord {
  constructor(readonly bytes: Buffer) {}

  static of(textHash: string, { vector, wordSigns }: PassageEncoding): VectorRecord {
    let largest = 0;
    for (let at = 0; at < vector.length; at++) largest = Math.max(largest, Math.abs(vector[at]));
    const scale = largest / 127;
    const bytes = Buffer.alloc(PREFIX_BYTES + vector.length + wordSigns.byteLength);
    bytes.write(textHash, "hex");
    bytes.writeFloatLE(scale, HASH_BYTES);
    bytes.writeUInt32LE(wordSigns.length, HASH_BYTES + 4);
    for (let at = 0; at < vector.length; at++) bytes[PREFIX_BYTES + at] = Math.round(vector[at] / scale);
    bytes.set(new Uint8Array(wordSigns.slice().buffer), PREFIX_BYTES + vector.length);
    return new VectorRecord(bytes);
  }

  /** The whole records among those laid end to end in `bytes`. A crash can leave half of one after them. */
  static *allIn(bytes: Buffer, width: number): Generator<VectorRecord> {
    for (let start = 0; start + PREFIX_BYTES <= bytes.length;) {
      const end = start + PREFIX_BYTES + width + 4 * bytes.readUInt32LE(start + HASH_BYTES + 4);
      if (end > bytes.length) return;
      yield new VectorRecord(bytes.subarray(start, end));
      start = end;
    }
  }

  get textHash(): string {
    return this.bytes.toString("hex", 0, HASH_BYTES);
  }

  /** What the values are multiplied by. Zero for a text that the provider refused. */
  get scale(): number {
    return this.bytes.readFloatLE(HASH_BYTES);
  }

  get signCount(): number {
    return this.bytes.readUInt32LE(HASH_BYTES + 4);
  }

  get width(): number {
    return this.bytes.length - PREFIX_BYTES - 4 * this.signCount;
  }

  get values(): Int8Array {
    return new Int8Array(this.bytes.buffer, this.bytes.byteOffset + PREFIX_BYTES, this.width);
  }

  get wordSignBytes(): Uint8Array {
    return this.bytes.subarray(PREFIX_BYTES + this.width);
  }
}
