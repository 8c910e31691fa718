import { MAX_SIGNED_WORDS } from "../../providers/models/encoding.ts";
import { SIGN_WORDS, writeSigns } from "../../support/vectors.ts";

/** Dimensions below this share of the typical size are left out, which is best for normally spread values. */
const FAINT = 0.6;
/** Room for a passage's words, or its statements. */
const few = new Int32Array(MAX_SIGNED_WORDS);

/**
 * Compares a vector with others of which only the signs are at hand, at a fraction of a dot product's cost.
 * It counts the dimensions that differ in sign, among those where its own value is large.
 */
export class SignProbe {
  /** How many dimensions it looks at. About half of them differ for an unrelated vector. */
  readonly counted: number = 0;
  readonly #signs: Int32Array;
  readonly #large: Int32Array;

  /** `stride` is the integers of each other vector, a multiple of `SIGN_WORDS`. */
  constructor(vector: Float32Array, private readonly stride = SIGN_WORDS) {
    const width = Math.min(vector.length, stride * 32);
    let squares = 0;
    for (let at = 0; at < width; at++) squares += vector[at] * vector[at];
    const least = FAINT * Math.sqrt(squares / width);
    writeSigns(vector, this.#signs = new Int32Array(stride), 0, stride);
    this.#large = new Int32Array(stride);
    for (let at = 0; at < width; at++) {
      const isLarge = Number(Math.abs(vector[at]) >= least);
      this.#large[at >> 5] |= isLarge << at;
      this.counted += isLarge;
    }
  }

  /** The differences from the closest of a few vectors. */
  fewest(others: Int32Array, start: number, count: number): number {
    this.compare(others, start, count, few);
    let fewest = few[0];
    for (let at = 1; at < count; at++) fewest = Math.min(fewest, few[at]);
    return fewest;
  }

  /** Writes the differences from each of `count` vectors, which lie in `others` from `start` on. */
  compare(others: Int32Array, start: number, count: number, differences: Int32Array): void {
    const { stride } = this;
    for (let block = 0; block < stride; block += SIGN_WORDS) {
      // This loop is most of a large search. With the probe in variables it runs about twice as fast.
      const s = this.#signs, l = this.#large;
      const s0 = s[block], s1 = s[block + 1], s2 = s[block + 2], s3 = s[block + 3], s4 = s[block + 4];
      const s5 = s[block + 5], s6 = s[block + 6], s7 = s[block + 7], s8 = s[block + 8], s9 = s[block + 9];
      const s10 = s[block + 10], s11 = s[block + 11];
      const l0 = l[block], l1 = l[block + 1], l2 = l[block + 2], l3 = l[block + 3], l4 = l[block + 4];
      const l5 = l[block + 5], l6 = l[block + 6], l7 = l[block + 7], l8 = l[block + 8], l9 = l[block + 9];
      const l10 = l[block + 10], l11 = l[block + 11];
      for (let other = 0; other < count; other++) {
        const at = start + block + stride * other;
        const bytes = bitsByByte((s0 ^ others[at]) & l0, (s1 ^ others[at + 1]) & l1, (s2 ^ others[at + 2]) & l2) +
          bitsByByte((s3 ^ others[at + 3]) & l3, (s4 ^ others[at + 4]) & l4, (s5 ^ others[at + 5]) & l5) +
          bitsByByte((s6 ^ others[at + 6]) & l6, (s7 ^ others[at + 7]) & l7, (s8 ^ others[at + 8]) & l8) +
          bitsByByte((s9 ^ others[at + 9]) & l9, (s10 ^ others[at + 10]) & l10, (s11 ^ others[at + 11]) & l11);
        const halves = (bytes & 0x00ff00ff) + ((bytes >>> 8) & 0x00ff00ff);
        differences[other] = (block === 0 ? 0 : differences[other]) + (halves & 0xffff) + (halves >>> 16);
      }
    }
  }
}

/** Counts the set bits of three integers, byte by byte: adds them column by column, then counts sums and carries. */
function bitsByByte(a: number, b: number, c: number): number {
  let sums = a ^ b ^ c;
  let carries = (a & b) | (c & (a ^ b));
  sums = (sums - ((sums >>> 1) & 0x55555555)) | 0;
  carries = (carries - ((carries >>> 1) & 0x55555555)) | 0;
  const nibbles = ((sums & 0x33333333) + ((sums >>> 2) & 0x33333333) +
    (((carries & 0x33333333) + ((carries >>> 2) & 0x33333333)) << 1)) | 0;
  return (nibbles & 0x0f0f0f0f) + ((nibbles >>> 4) & 0x0f0f0f0f);
}
