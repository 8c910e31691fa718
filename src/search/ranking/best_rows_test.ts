import assert from "node:assert/strict";
import * as fc from "fast-check";
import { takeBestRows } from "./best_rows.ts";

Deno.test("rows come exactly as a full sort would give them, however wrong the expected count", async () => {
  const scores = fc.array(fc.integer({ min: -2, max: 40 }), { minLength: 1, maxLength: 3000, size: "max" });
  await fc.assert(
    fc.property(scores, fc.integer({ min: 1, max: 50 }), fc.integer({ min: 1, max: 9 }), (values, expected, nth) => {
      const admits = (row: number) => row % nth === 0;
      const taken: number[] = [];
      takeBestRows(Float32Array.from(values), expected, admits, (row) => taken.push(row) < 200);
      const sorted = [...values.keys()].filter((row) => values[row] > 0 && admits(row))
        .sort((a, b) => values[b] - values[a] || b - a);
      assert.deepEqual(taken, sorted.slice(0, 200));
    }),
    { seed: 5, numRuns: 30 },
  );
});
