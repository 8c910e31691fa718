import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { mapInBatches } from "./batches.ts";

Deno.test("no batch is begun after one has failed", async () => {
  let calls = 0;
  const failing = () => Promise.reject(new Error(`Batch ${++calls} failed`));
  await assert.rejects(mapInBatches(Array(30).fill(0), { batch_size: 1, max_concurrent: 5 }, failing));
  await sleep(0);
  assert.equal(calls, 5);
});
