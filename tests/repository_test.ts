// What the docs and the suites say of this repository's own files.

import assert from "node:assert/strict";
import { existsSync, globSync } from "node:fs";
import { join } from "node:path";

const cwd = join(import.meta.dirname!, "..");
const read = (path: string) => Deno.readTextFileSync(join(cwd, path));
const PAGES = globSync(["*.md", "docs/*.md"], { cwd });

/** Each match in each page for which `isSound` is false. */
function faults(pattern: RegExp, isSound: (match: string[], page: string) => boolean) {
  const found = PAGES.flatMap((page) => [...read(page).matchAll(pattern)].map((match) => ({ page, match })));
  assert.ok(found.length > 0);
  return found.filter(({ page, match }) => !isSound(match, page)).map(({ page, match }) => `${page}: ${match[0]}`);
}

Deno.test("every link in the manual leads to a file, and to a heading in it", () => {
  const anchorOf = (title: string) => title.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-");
  const broken = faults(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g, ([, file, anchor], page) => {
    const target = file ? join(page, "..", file) : page;
    if (!existsSync(join(cwd, target))) return false;
    return !anchor || read(target).matchAll(/^#+ (.*)/gm).some(([, title]) => anchorOf(title) === anchor);
  });
  assert.deepEqual(broken, []);
});

Deno.test("every source file that the manual names is there", () => {
  const files = globSync("{src,strategies,scripts,tests,examples,.ci}/**/*.{ts,sh}", { cwd }).map((path) => `/${path}`);
  const missing = faults(/`([\w./]+\.(?:ts|sh))`/g, ([, name]) => files.some((path) => path.endsWith(`/${name}`)));
  assert.deepEqual(missing, []);
});

Deno.test("every test is in `deno task test` or in a suite of CI", () => {
  const scripts = globSync(".ci/suites/*.sh", { cwd }).map(read).join("\n");
  const named = globSync(scripts.match(/tests\/services\/\S+_test\.ts/g)!, { cwd });
  const others = globSync("**/*_test.*", { cwd, exclude: ["node_modules"] })
    .filter((path) => !/^(examples|src|tests(?!\/services))\/.*\.ts$/.test(path));
  assert.ok(others.length > 0);
  assert.deepEqual(others.filter((path) => !named.includes(path)), []);
});
