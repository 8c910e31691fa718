import assert from "node:assert/strict";
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";

const cwd = join(import.meta.dirname!, "..");

Deno.test("every test that `deno task test` leaves out is in a suite of CI", () => {
  const scripts = globSync(".ci/suites/*.sh", { cwd }).map((path) => readFileSync(join(cwd, path), "utf8"));
  const named = globSync([...scripts.join("\n").matchAll(/tests\/services\/\S+_test\.ts/g)].map(([glob]) => glob), {
    cwd,
  });
  const all = globSync("tests/services/**/*_test.ts", { cwd });
  assert.ok(all.length > 0);
  assert.deepEqual(all.filter((path) => !named.includes(path)), []);
});
