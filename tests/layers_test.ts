import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const ROOT = join(import.meta.dirname!, "..");

const ENGINES = ["store", "providers", "ome", "sessions", "search"];

/** What each part may import, beside itself and `support`. */
const MAY_IMPORT: Record<string, string[]> = {
  support: [],
  memory: [],
  client: [],
  store: ["memory"],
  providers: ["memory"],
  ome: ["store"],
  sessions: ["memory", "store", "providers"],
  search: ["memory", "store", "providers"],
  sdk: ["memory", ...ENGINES, "operations"],
  strategies: ["sdk", "ome"],
  operations: ["memory", "sdk", ...ENGINES, "strategies"],
  "everkeep.ts": ["sdk", ...ENGINES, "operations", "strategies"],
  interfaces: ["memory", "client", "sdk", ...ENGINES, "operations", "everkeep.ts"],
};

function partOf(path: string) {
  const [top, next] = relative(ROOT, path).split(sep);
  return top === "src" ? next : top;
}

const imports = ["src", "strategies"]
  .flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true }).map((name) => join(ROOT, folder, String(name)))
  )
  .filter((path) => path.endsWith(".ts") && !path.endsWith("_test.ts"))
  .flatMap((path) =>
    [...Deno.readTextFileSync(path).matchAll(/(?:from |import\()"(\.[^"]+\.ts|node:[^"]+)"/g)].map(([, target]) => ({
      file: relative(ROOT, path),
      from: partOf(path),
      to: target.startsWith(".") ? partOf(join(dirname(path), target)) : target,
    }))
  );

Deno.test("imports point inward", () => {
  const ours = imports.filter(({ to }) => !to.startsWith("node:"));
  assert.ok(ours.length > 100);
  assert.deepEqual(ours.filter(({ from, to }) => ![from, "support", ...MAY_IMPORT[from]].includes(to)), []);
});

Deno.test("memory does no I/O", () => {
  assert.deepEqual(imports.filter(({ from, to }) => from === "memory" && /^node:(fs|net|sqlite)/.test(to)), []);
});
