/** The sample holds about this many of the rows that are expected to be taken. */
const SAMPLED_BEST = 12;
/** A float's bits sort as it does, and 31 of them fit one number together with a row. */
const ROW_RANGE = 2 ** 22;
const WIDENING = 3;

/**
 * Offers `take` the rows that score above zero and are admitted, best first, until it returns false. Only a band of
 * about `expected` rows is sorted at a time, found from a sample, so the usual cost is one pass over the scores.
 */
export function takeBestRows(
  scores: Float32Array,
  expected: number,
  admits: (row: number) => boolean,
  take: (row: number) => boolean,
): void {
  const step = Math.ceil(Math.max(expected / SAMPLED_BEST, scores.length / 1024));
  const sample = new Float32Array(Math.ceil(scores.length / step));
  for (let at = 0; at < sample.length; at++) sample[at] = scores[at * step];
  sample.sort();
  for (let ceiling = Infinity, wanted = 1.3 * expected; ceiling > 0; wanted *= WIDENING) {
    const floor = Math.max(0, sample[sample.length - 2 - Math.ceil(wanted / step)] ?? 0);
    const band = sortedBand(scores, floor, ceiling, admits);
    for (let at = band.length - 1; at >= 0; at--) if (!take(band[at] % ROW_RANGE)) return;
    ceiling = floor;
  }
}

/** Numbers sort several times faster without a comparing function, so each holds a score and its row. */
function sortedBand(
  scores: Float32Array,
  floor: number,
  ceiling: number,
  admits: (row: number) => boolean,
): Float64Array {
  const bits = new Int32Array(scores.buffer, scores.byteOffset, scores.length);
  const keys: number[] = [];
  for (let row = 0; row < scores.length; row++) {
    if (scores[row] > floor && scores[row] <= ceiling && admits(row)) keys.push(bits[row] * ROW_RANGE + row);
  }
  return new Float64Array(keys).sort();
}
