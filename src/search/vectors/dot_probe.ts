/** Two products of this and a byte still fit in 16 bits. */
const LARGEST = 63;
/** Makes each of four signed bytes an unsigned one, 128 greater. */
const UNSIGNED = 0x80808080 | 0;

/**
 * Multiplies a vector with others that are kept as int8, two dimensions to a multiplication, which is twice as fast as
 * one by one: the upper half of `(a + (b << 16)) * (y + (x << 16))` is `a * x + b * y`. For that its own values are
 * rounded to seven bits, which moves a cosine by about a thousandth.
 */
export class DotProbe {
  /** For each four dimensions, the first with the third and the second with the fourth. */
  readonly #pairs: Int32Array;
  readonly #step: number;
  /** What the sum is for a vector of zeros. */
  readonly #bias: number;

  constructor(readonly vector: Float32Array) {
    let largest = 0;
    for (let at = 0; at < vector.length; at++) largest = Math.max(largest, Math.abs(vector[at]));
    const step = this.#step = largest / LARGEST;
    const pairs = this.#pairs = new Int32Array(2 * (vector.length >> 2));
    for (let pair = 0; pair < pairs.length; pair++) {
      const at = 2 * pair - pair % 2;
      pairs[pair] = (Math.round(vector[at] / step) << 16) + (Math.round(vector[at + 2] / step) | 0);
    }
    this.#bias = this.#sum(new DataView(new ArrayBuffer(vector.length)), 0);
  }

  /** The dot product with the int8 values from `start` on. */
  times(values: DataView, start: number): number {
    const { vector } = this;
    let sum = (this.#sum(values, start) - this.#bias) * this.#step;
    for (let at = vector.length & ~3; at < vector.length; at++) sum += vector[at] * values.getInt8(start + at);
    return sum;
  }

  #sum(values: DataView, start: number): number {
    const pairs = this.#pairs;
    let even = 0, odd = 0;
    // `| 0` spares each addition its overflow check.
    for (let pair = 0, from = start; pair < pairs.length; pair = pair + 2 | 0, from = from + 4 | 0) {
      const four = values.getInt32(from, true) ^ UNSIGNED;
      even = even + (Math.imul(four & 0xff00ff, pairs[pair]) >> 16) | 0;
      odd = odd + (Math.imul(four >>> 8 & 0xff00ff, pairs[pair + 1 | 0]) >> 16) | 0;
    }
    return even + odd;
  }
}
