// `deno task test` runs the files in tests/ as four lanes, side by side. Deno gives each file that it is given a new
// isolate, and loading the server, its workers and the embedder there costs more than most files' tests do.
// A lane's files share all that, so a test has to put back any global that it changes. Each still runs by itself too.

import { globSync } from "node:fs";

const LANES = 4;
const TESTS = new URL("..", import.meta.url);

export async function loadLane(lane: number) {
  const files = globSync("**/*_test.ts", { cwd: TESTS, exclude: ["services"] });
  for (const [at, file] of files.sort().entries()) {
    if (at % LANES === lane - 1) await import(new URL(file, TESTS).href);
  }
}
