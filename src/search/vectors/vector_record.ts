// A passage's vectors as they are stored: text hash, scale, count of sign integers, count of statements, the int8 values
// of the passage and then of each statement, and its words' signs.

import { Buffer } from "node:buffer";
import type { PassageEncoding } from "../../providers/models/encoding.ts";

const HASH_BYTES = 8;
const SIGNS_AT = HASH_BYTES + 4;
const STATEMENTS_AT = HASH_BYTES + 6;
export const PREFIX_BYTES = HASH_BYTES + 8;

export class VectorRecord {
  /** It lies in `source`, which many may share: a view for each would cost more than reading them all. */
  constructor(readonly source: Buffer, readonly start = 0, readonly end = source.length) {}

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
      yield new VectorRecord(bytes, start, end);
      start = end;
    }
  }

  get bytes(): Buffer {
    return this.source.subarray(this.start, this.end);
  }

  get textHash(): string {
    return this.source.toString("hex", this.start, this.start + HASH_BYTES);
  }

  /** What the values are multiplied by. Zero for a text that the provider refused. */
  get scale(): number {
    return this.source.readFloatLE(this.start + HASH_BYTES);
  }

  get signCount(): number {
    return this.source.readUInt16LE(this.start + SIGNS_AT);
  }

  get statementCount(): number {
    return this.source.readUInt16LE(this.start + STATEMENTS_AT);
  }

  get width(): number {
    return (this.end - this.start - PREFIX_BYTES - 4 * this.signCount) / (1 + this.statementCount);
  }

  /** The passage's own, without those of its statements. */
  get values(): Int8Array {
    return new Int8Array(this.source.buffer, this.source.byteOffset + this.start + PREFIX_BYTES, this.width);
  }
}
