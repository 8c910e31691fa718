import assert from "node:assert/strict";
import * as fc from "fast-check";
import { writeSigns } from "../../support/vectors.ts";
import { SignProbe } from "./sign_probe.ts";

Deno.test("a probe counts differing signs as a plain loop does, at any width", async () => {
  const vectors = fc.constantFrom(3, 384, 1024).chain((width) =>
    fc.array(fc.constantFrom(-1, 1), { minLength: width, maxLength: width }).map((values) => Float32Array.from(values))
  );
  await fc.assert(
    fc.property(vectors, (vector) => {
      const stride = Math.ceil(vector.length / 384) * 12;
      const others = [vector, vector.map((value) => -value), vector.toReversed()];
      const signs = new Int32Array(others.length * stride);
      others.forEach((other, at) => writeSigns(other, signs, at * stride, stride));
      const differences = new Int32Array(others.length).fill(-1);
      new SignProbe(vector, stride).compare(signs, 0, others.length, differences);
      assert.deepEqual(
        [...differences],
        others.map((other) => other.filter((value, at) => value !== vector[at]).length),
      );
    }),
    { seed: 5, numRuns: 20 },
  );
});
