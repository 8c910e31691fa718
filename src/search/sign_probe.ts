import { SIGN_WORDS, writeSigns } from "../models/vectors.ts";

/** Dimensions below this share of the typical size are left out, which is best for normally spread values. */
const FAINT = 0.6;

/**
 * Compares a vector with others of which only the signs are at hand, at about a twentieth of a dot product's cost.
 * It counts the dimensions that differ in sign, among those where its own value is large.
 */
export class SignProbe {
  readonly #signs: Int32Array;
  readonly #large: Int32Array;
  readonly #perDifference: number;

  /** `stride` is the integers of each other vector, a multiple of `SIGN_WORDS`. */
  constructor(vector: Float32Array, private readonly stride = SIGN_WORDS) {
    const width = Math.min(vector.length, stride * 32);
    let squares = 0;
    for (let at = 0; at < width; at++) squares += vector[at] * vector[at];
    const least = FAINT * Math.sqrt(squares / width);
    writeSigns(vector, this.#signs = new Int32Array(stride), 0, stride);
    this.#large = new Int32Array(stride);
    let counted = 0;
    for (let at = 0; at < width; at++) {
      const isLarge = Number(Math.abs(vector[at]) >= least);
      this.#large[at >> 5] |= isLarge << at;
      counted += isLarge;
    }
    this.#perDifference = 1 / counted;
  }

  /** The share of dimensions that agree with the signs from `start` on: about a half for unrelated vectors. */
  agreement(others: Int32Array, start: number): number {
    const signs = this.#signs;
    const large = this.#large;
    let differences = 0;
    for (let at = 0; at < this.stride; at += 3) {
      // Counts the bits of three integers at once: adds them column by column, then counts sums and carries.
      const a = (signs[at] ^ others[start + at]) & large[at];
      const b = (signs[at + 1] ^ others[start + at + 1]) & large[at + 1];
      const c = (signs[at + 2] ^ others[start + at + 2]) & large[at + 2];
      const nibbles = (bitsByNibble(a ^ b ^ c) + (bitsByNibble((a & b) | (c & (a ^ b))) << 1)) | 0;
      differences += Math.imul((nibbles & 0x0f0f0f0f) + ((nibbles >>> 4) & 0x0f0f0f0f), 0x01010101) >>> 24;
    }
    return 1 - differences * this.#perDifference;
  }
}

function bitsByNibble(bits: number): number {
  const pairs = (bits - ((bits >>> 1) & 0x55555555)) | 0;
  return (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
}
