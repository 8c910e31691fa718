import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { SIGN_WORDS, writeSigns } from "../../support/vectors.ts";
import { digest } from "../../support/hash.ts";
import { VectorRecord } from "./vector_record.ts";
import { VectorTable } from "./vector_table.ts";

Deno.test("a table holds the same values and signs, whether a record came with a file or after it", async () => {
  const cases = fc.constantFrom(3, 36, 384).chain((width) =>
    fc.array(fc.int8Array({ min: -127, minLength: width, maxLength: width }), { minLength: 2, maxLength: 5 })
  );
  await fc.assert(
    fc.asyncProperty(cases, async (vectors) => {
      const [{ length: width }] = vectors;
      const records = vectors.map((values, at) => {
        values[0] = 127;
        const wordSigns = new Int32Array(width % 4 === 0 ? at * SIGN_WORDS : 0).fill(at);
        return VectorRecord.of(digest(String(at)), { vector: new Float32Array(values), wordSigns });
      });
      const file = Buffer.from(new Uint8Array(Buffer.concat(records.slice(0, -1).map(({ bytes }) => bytes))).buffer);
      const table = new VectorTable();
      await table.add([...VectorRecord.allIn(file, width)]);
      assert.equal(await table.add(records), 1);
      vectors.forEach((values, at) => {
        const slot = table.slotOf(digest(String(at)))!;
        const signs = new Int32Array(SIGN_WORDS);
        writeSigns(values, signs, 0, SIGN_WORDS);
        assert.deepEqual(table.vectorAt(slot), new Float32Array(values));
        assert.deepEqual(table.signs.slice(slot * SIGN_WORDS, (slot + 1) * SIGN_WORDS), signs);
        const wordSigns = table.wordSigns.slice(table.wordStarts[slot], table.wordEnds[slot]);
        assert.deepEqual(wordSigns, new Int32Array(records[at].signCount).fill(at));
      });
    }),
    { seed: 16, numRuns: 40 },
  );
});
