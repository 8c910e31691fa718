const SAMPLES = 512;
const WIDENING = 6;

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
  const step = Math.ceil(scores.length / SAMPLES / (scores.length > 20_000 ? 4 : 1));
  const sample = new Float32Array(Math.ceil(scores.length / step));
  for (let at = 0; at < sample.length; at++) sample[at] = scores[at * step];
  sample.sort();
  for (let ceiling = Infinity, wanted = 1.3 * expected; ceiling > 0; wanted *= WIDENING) {
    const floor = Math.max(0, sample[sample.length - 2 - Math.ceil(wanted / step)] ?? 0);
    const band = rowsBetween(scores, floor, ceiling).filter(admits).sort((a, b) => scores[b] - scores[a] || b - a);
    for (const row of band) if (!take(row)) return;
    ceiling = floor;
  }
}

function rowsBetween(scores: Float32Array, floor: number, ceiling: number): number[] {
  const rows: number[] = [];
  for (let row = 0; row < scores.length; row++) if (scores[row] > floor && scores[row] <= ceiling) rows.push(row);
  return rows;
}
