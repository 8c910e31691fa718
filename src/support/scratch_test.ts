import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { scratchFolder, sweepScratch } from "./scratch.ts";

Deno.test("a sweep takes the scratch folder of a killed process, and leaves one that is in use", async () => {
  const script = `import { scratchFolder } from "${import.meta.resolve("./scratch.ts")}";
    console.log(scratchFolder().path);
    Deno.kill(Deno.pid, "SIGKILL");`;
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["eval", script] }).output();
  const abandoned = new TextDecoder().decode(stdout).trim();
  assert.match(abandoned, /everkeep-scratch-/);
  using mine = scratchFolder();
  await sweepScratch();
  assert.deepEqual([abandoned, mine.path].map(existsSync), [false, true]);
});
