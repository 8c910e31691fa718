import assert from "node:assert/strict";
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { forEachPaced, giveWay } from "./pacing.ts";

const STEPS = 40;
const UNIX = { ignore: Deno.build.os === "windows" };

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
  Deno.test(`a socket is read between the steps of a job that uses ${name}`, UNIX, async () => {
    // Over TCP, a busy kernel may itself deliver the byte late.
    using folder = mkdtempDisposableSync(join(tmpdir(), "everkeep-"));
    const address = { transport: "unix", path: join(folder.path, "socket") } as const;
    using listener = Deno.listen(address);
    using caller = await Deno.connect(address);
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
