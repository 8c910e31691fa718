// Each case has a process of its own, since the other tests' work would show in this one's figures.

import assert from "node:assert/strict";
import { printedBy, sourceUrl } from "../support/process.ts";
import { sharedEmbedder } from "../support/server.ts";

Deno.test("an embedding thread that ends leaves no copy of the model behind", async () => {
  await sharedEmbedder();
  const [second, , fourth] = await printedBy(`
    import { createEmbedder } from ${sourceUrl("providers/models/embedder.ts")};
    import { settingsSchema } from ${sourceUrl("support/settings/schema.ts")};
    const megabytes = [];
    for (let round = 0; round < 4; round++) {
      const embedder = createEmbedder(settingsSchema.parse({}).embedding);
      await embedder.encodePassages(["tea"]);
      megabytes.push(Deno.memoryUsage().rss / 1e6);
      await embedder.close();
    }
    console.log(JSON.stringify(megabytes.slice(1)));`);
  assert.ok(fourth - second < 40, `from ${second} to ${fourth} MB`);
});

Deno.test("a process at rest gives back the heap that it no longer needs", async () => {
  const [busy, atRest] = await printedBy(`
    import { announceRests, releaseMemoryAtRest } from ${sourceUrl("support/idle_memory.ts")};
    using rests = announceRests(), releases = releaseMemoryAtRest();
    const heap = () => Deno.memoryUsage().heapTotal;
    globalThis.kept = Array.from({ length: 1e6 }, (_, at) => ({ at }));
    const busy = heap();
    globalThis.kept = null;
    for (let turn = 0; turn < 600 && heap() > busy / 2; turn++) await new Promise((done) => setTimeout(done, 100));
    console.log(JSON.stringify([busy, heap()]));`);
  assert.ok(atRest < busy / 2, `from ${busy} to ${atRest} bytes`);
});
