/** Scales a vector to unit length in place. */
export function normalized(vector: Float32Array): Float32Array {
  let squares = 0;
  for (let at = 0; at < vector.length; at++) squares += vector[at] * vector[at];
  const scale = 1 / (Math.sqrt(squares) || 1);
  for (let at = 0; at < vector.length; at++) vector[at] *= scale;
  return vector;
}

/** Adds `factor` times `vector` to `sum` in place. */
export function addScaled(sum: Float32Array, vector: Float32Array, factor: number): Float32Array {
  for (let at = 0; at < sum.length; at++) sum[at] += factor * vector[at];
  return sum;
}

/** A word is kept as the signs of its first 384 dimensions, which is this many 32-bit integers. */
export const SIGN_WORDS = 12;

/** Sets one bit for each positive dimension, in `count` zeroed integers from `start`. */
export function writeSigns(vector: ArrayLike<number>, signs: Int32Array, start: number, count: number): void {
  const width = Math.min(vector.length, count * 32);
  for (let at = 0; at < width; at++) signs[start + (at >> 5)] |= Number(vector[at] > 0) << at;
}

/** The product of a square matrix, laid out row by row, and a vector, at unit length. */
export function projected(matrix: Float32Array, vector: Float32Array): Float32Array {
  const { length } = vector;
  return normalized(vector.map((_, row) => dot(matrix.subarray(row * length, (row + 1) * length), vector)));
}

export function dot(one: Float32Array, other: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < one.length; at++) sum += one[at] * other[at];
  return sum;
}
