import assert from "node:assert/strict";
import * as fc from "fast-check";
import { dot } from "../../support/vectors.ts";
import { DotProbe } from "./dot_probe.ts";

Deno.test("a probe's products are exact for a vector of seven bits, at any width and offset", () => {
  const values = (largest: number, length: number) =>
    fc.array(fc.oneof(fc.constantFrom(-largest, largest), fc.integer({ min: -largest, max: largest })), {
      minLength: length,
      maxLength: length,
    });
  const cases = fc.constantFrom(1, 3, 4, 38, 384)
    .chain((width) => fc.tuple(values(63, width), values(127, width), fc.nat(3)));
  fc.assert(
    fc.property(cases, ([own, other, offset]) => {
      own[0] = 63;
      const bytes = new DataView(Int8Array.from([...Array(offset).fill(9), ...other]).buffer);
      const product = new DotProbe(new Float32Array(own)).times(bytes, offset);
      assert.equal(product + 0, dot(new Float32Array(own), new Float32Array(other)) + 0);
    }),
    { seed: 7, numRuns: 100 },
  );
  assert.equal(new DotProbe(new Float32Array(8)).times(new DataView(new Int8Array(8).fill(5).buffer), 0), 0);
});
