import assert from "node:assert/strict";
import { setImmediate as nextTurn } from "node:timers/promises";
import { UploadQuota } from "./quota.ts";

Deno.test("of uploads that arrive side by side, as many are kept as fit", async () => {
  const quota = new UploadQuota(21 * 2 ** 20);
  async function* tenMebibytes() {
    for (let count = 0; count < 10; count++) yield await nextTurn(new Uint8Array(2 ** 20));
  }
  const outcomes = await Promise.allSettled(
    ["a", "b", "c"].map((name) =>
      quota.admit(name, tenMebibytes(), (chunks) => Array.fromAsync(chunks).then(() => {}).finally(nextTurn))
    ),
  );
  assert.deepEqual(outcomes.map(({ status }) => status).sort(), ["fulfilled", "fulfilled", "rejected"]);
});
