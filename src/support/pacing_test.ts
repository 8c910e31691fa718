import assert from "node:assert/strict";
import { forEachPaced, giveWay } from "./pacing.ts";

const STEPS = 40;

function work() {
  for (const end = performance.now() + 3; performance.now() < end;);
}

const LONG_JOBS = {
  forEachPaced: (step: () => void) => forEachPaced(Array(STEPS), step),
  async giveWay(step: () => void) {
    for (let at = 0; at < STEPS; at++) await giveWay().then(step);
  },
};

for (const [name, job] of Object.entries(LONG_JOBS)) {
  Deno.test(`a socket is read between the steps of a job that uses ${name}`, async () => {
    using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    using caller = await Deno.connect({ hostname: "127.0.0.1", port: listener.addr.port });
    using served = await listener.accept();
    let steps = 0;
    const heardAt = served.read(new Uint8Array(1)).then(() => steps);
    await job(() => {
      if (steps++ === 2) caller.write(new Uint8Array(1));
      work();
    });
    assert.ok(await heardAt < STEPS / 2, `It was read after ${await heardAt} steps`);
  });
}
