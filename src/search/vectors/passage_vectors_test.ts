import assert from "node:assert/strict";
import { digest } from "../../support/hash.ts";
import { addScaled, normalized } from "../../support/vectors.ts";
import type { Passage } from "../index/passages.ts";
import { PassageVectors } from "./passage_vectors.ts";
import { VectorRecord } from "./vector_record.ts";
import { VectorTable } from "./vector_table.ts";

Deno.test("among many passages, the scan puts first the one with a statement that matches", async () => {
  let state = 16;
  const random = () => normalized(new Float32Array(64).map(() => (state = Math.imul(state, 1103515245) + 12345 | 0)));
  const [query, wanted] = [random(), 4321];
  const rows = Array.from(
    { length: 6000 },
    (_, row) => row === 0 ? undefined : { textHash: digest(`${row}`) } as Passage,
  );
  const table = new VectorTable();
  await table.add(rows.flatMap((passage, row) => {
    const statements = [row === wanted ? query : random(), random(), random()];
    const vector = normalized(statements.reduce((sum, each) => addScaled(sum, each, 1), new Float32Array(64)));
    return passage ? VectorRecord.of(passage.textHash, { vector, statements, wordSigns: new Int32Array(0) }) : [];
  }));
  const vectors = new PassageVectors(rows, table, undefined as never);
  for (let row = 1; row < rows.length; row++) vectors.add(row);
  vectors.remove(7);
  const agreements = new Float32Array(rows.length);
  vectors.scan(query, agreements);
  assert.deepEqual([agreements.indexOf(2), agreements.lastIndexOf(2), agreements[7]], [wanted, wanted, 0]);
});
