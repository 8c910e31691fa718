// A passage's vectors as they are stored: text hash, scale, count of sign integers, count of statements, the int8 values
// of the passage and then of each statement, and its words' signs.

import { Buffer } from "node:buffer";
import type { PassageEncoding } from "../../providers/models/encoding.ts";

const HASH_BYTES = 8;
const SIGNS_AT = HASH_BYTES + 4;
const STATEMENTS_AT = HASH_BYTES + 6;
const PREFIX_BYTES = HASH_BYTES + 8;

export class VectorRecord {
  constructor(readonly bytes: Buffer) {}

  static of(textHash: string, { vector, wordSigns, statements = [] }: PassageEncoding): VectorRecord {
    const values = new Float32Array((1 + statements.length) * vector.length);
    [vector, ...statements].forEach((each, at) => values.set(each, at * vector.length));
    let largest = 0;
    for (let at = 0; at < values.length; at++) largest = Math.max(largest, Math.abs(values[at]));
    const scale = largest / 127;
    const bytes = Buffer.alloc(PREFIX_BYTES + values.length + wordSigns.byteLength);
    bytes.write(textHash, "hex");
    bytes.writeFloatLE(scale, HASH_BYTES);
    bytes.writeUInt16LE(wordSigns.length, SIGNS_AT);
    bytes.writeUInt16LE(statements.length, STATEMENTS_AT);
    for (let at = 0; at < values.length; at++) bytes[PREFIX_BYTES + at] = Math.round(values[at] / scale);
    bytes.set(new Uint8Array(wordSigns.slice().buffer), PREFIX_BYTES + values.length);
    return new VectorRecord(bytes);
  }

  /** The whole records among those laid end to end in `bytes`. A crash can leave half of one after them. */
  static *allIn(bytes: Buffer, width: number): Generator<VectorRecord> {
    for (let start = 0; start + PREFIX_BYTES <= bytes.length;) {
      const end = start + PREFIX_BYTES + width * (1 + bytes.readUInt16LE(start + STATEMENTS_AT)) +
        4 * bytes.readUInt16LE(start + SIGNS_AT);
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
    return this.bytes.readUInt16LE(SIGNS_AT);
  }

  get statementCount(): number {
    return this.bytes.readUInt16LE(STATEMENTS_AT);
  }

  get width(): number {
    return this.values.length / (1 + this.statementCount);
  }

  get values(): Int8Array {
    const { buffer, byteOffset, length } = this.bytes;
    return new Int8Array(buffer, byteOffset + PREFIX_BYTES, length - PREFIX_BYTES - 4 * this.signCount);
  }

  get wordSignBytes(): Uint8Array {
    return this.bytes.subarray(this.bytes.length - 4 * this.signCount);
  }
}
