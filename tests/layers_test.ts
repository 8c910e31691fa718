import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

const ROOT = join(import.meta.dirname!, "..");

/** Inner layers first. A part imports from its own layer and from those before it. */
const LAYERS = [
  ["support", "version.ts"],
  ["memory"],
  ["settings"],
  ["store", "models", "parsers", "attachments"],
  ["ome", "sessions", "search", "cascade", "knowledge", "access", "observability"],
  ["services.ts", "strategy_api.ts"],
  ["strategies", "operations", "erasure", "portability"],
  ["everkeep.ts"],
  ["http", "mcp", "cli", "console", "client", "importers", "testing"],
];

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

const layerOf = (part: string) => LAYERS.findIndex((parts) => parts.includes(part));

Deno.test("imports point inward", () => {
  assert.ok(imports.length > 100);
  assert.deepEqual(imports.filter(({ from, to }) => layerOf(from) < 0 || layerOf(to) > layerOf(from)), []);
});

Deno.test("the scheduler knows nothing about memory, and memory does no I/O", () => {
  assert.deepEqual(imports.filter(({ from, to }) => from === "ome" && to === "memory"), []);
  assert.deepEqual(imports.filter(({ from, to }) => from === "memory" && /^node:(fs|net|sqlite)/.test(to)), []);
});

Deno.test("our strategies use only the API that users' strategies get", () => {
  const outside = imports.filter(({ file, from, to }) =>
    from === "strategies" && !file.endsWith("mod.ts") && !["strategies", "strategy_api.ts"].includes(to)
  );
  assert.deepEqual(outside, []);
});
