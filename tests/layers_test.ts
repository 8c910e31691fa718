// Holds the source to its layers, by the module graph that Deno itself resolves: type-only and dynamic imports too.

import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const ROOT = join(import.meta.dirname!, "..");
const ROOT_URL = pathToFileURL(`${ROOT}/`).href;

const ENGINES = ["store", "providers", "ome", "sessions", "search"];

/** What each part may import, beside itself and `support`. */
const MAY_IMPORT: Record<string, string[]> = {
  support: [],
  memory: [],
  client: [],
  store: ["memory"],
  providers: ["memory"],
  sdk: ["memory"],
  ome: ["store"],
  sessions: ["memory", "store"],
  search: ["memory", "store", "providers"],
  operations: ["memory", "sdk", ...ENGINES],
  "everkeep.ts": ["memory", "sdk", ...ENGINES, "operations", "strategies"],
  interfaces: ["memory", "client", "sdk", "operations", "everkeep.ts"],
};

/** These work on a root with no server, and so may open its store and its providers themselves. */
const ROOT_TOOLS = /^src\/interfaces\/(cli|testing)\//;

const sources = ["src", "strategies"]
  .flatMap((folder) => readdirSync(join(ROOT, folder), { recursive: true }).map((name) => `${folder}/${name}`))
  .filter((path) => path.endsWith(".ts") && !path.endsWith("_test.ts"));

/** Each file's imports: ours by their path from the root, and others by their specifier. */
async function readGraph() {
  const entry = await Deno.makeTempFile({ suffix: ".ts" });
  await Deno.writeTextFile(entry, sources.map((path) => `import "${ROOT_URL}${path}";`).join("\n"));
  // Without the import map, packages stay bare names and are not fetched.
  const args = ["info", "--json", "--no-config", "--no-lock", "--no-npm", entry];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, env: { DENO_NO_PACKAGE_JSON: "1" } }).output();
  await Deno.remove(entry);
  type Resolved = { specifier?: string };
  type Module = { specifier: string; dependencies?: { specifier: string; code?: Resolved; type?: Resolved }[] };
  const modules: Module[] = JSON.parse(new TextDecoder().decode(stdout)).modules;
  return new Map(
    modules.map(({ specifier, dependencies = [] }) =>
      [
        specifier.replace(ROOT_URL, ""),
        dependencies.map((one) => ((one.code ?? one.type)?.specifier ?? one.specifier).replace(ROOT_URL, "")),
      ] as const
    ).filter(([path]) => sources.includes(path)),
  );
}

const graph = await readGraph();
const imports = [...graph].flatMap(([file, targets]) => targets.map((target) => ({ file, target })));
const partOf = (path: string) => path.replace(/^src\//, "").split("/")[0];
const importsOf = (part: string) => imports.filter(({ file }) => partOf(file) === part);

Deno.test("imports point inward", () => {
  assert.equal(graph.size, sources.length);
  const outward = imports.filter(({ file, target }) => {
    const [from, to] = [partOf(file), partOf(target)];
    if (!graph.has(target) || from === to) return false;
    if (ROOT_TOOLS.test(file) && ["store", "providers"].includes(to)) return false;
    if (file === "strategies/worker.ts" && to === "support") return false;
    return !(from === "strategies" ? ["sdk"] : ["support", ...MAY_IMPORT[from]]).includes(to);
  });
  assert.deepEqual(outward, []);
});

Deno.test("no file imports itself, by any path", () => {
  const cycles: string[] = [];
  const done = new Set<string>();
  const visit = (file: string, path: string[]) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    else if (!done.has(file)) { for (const target of graph.get(file) ?? []) visit(target, [...path, file]); }
    if (!path.includes(file)) done.add(file);
  };
  for (const file of sources) visit(file, []);
  assert.deepEqual(cycles, []);
});

Deno.test("the built-in strategies have only what a user's has", () => {
  const beyond = importsOf("strategies").filter(({ file, target }) =>
    graph.has(target) && partOf(target) === "sdk" && target !== "src/sdk/strategy.ts" && file !== "strategies/worker.ts"
  );
  assert.deepEqual(beyond, []);
});

Deno.test("memory and the built-in strategies touch no file and no database", () => {
  for (const part of ["memory", "strategies"]) {
    assert.deepEqual(
      importsOf(part).filter(({ target }) => /^(node:(fs|net|http|sqlite|child)|kysely|pg$)/.test(target)),
      [],
    );
    const files = sources.filter((file) => partOf(file) === part);
    assert.deepEqual(files.filter((file) => /\bDeno\.[a-z]/.test(Deno.readTextFileSync(join(ROOT, file)))), []);
  }
});

Deno.test("only the interfaces know of HTTP", () => {
  assert.deepEqual(imports.filter(({ file, target }) => /^hono\b/.test(target) && partOf(file) !== "interfaces"), []);
  const wire = /\b(Request|Response|Headers|userAgent)\b/;
  const code = (file: string) => Deno.readTextFileSync(join(ROOT, file)).replace(/\/\/.*|\/\*[^]*?\*\//g, "");
  assert.deepEqual(sources.filter((file) => partOf(file) === "operations" && wire.test(code(file))), []);
});

Deno.test("only the store writes SQL", () => {
  const queries = /\.(selectFrom|insertInto|updateTable|deleteFrom)\(|from "(kysely|node:sqlite|pg)"/;
  const outside = sources.filter((file) =>
    partOf(file) !== "store" && queries.test(Deno.readTextFileSync(join(ROOT, file)))
  );
  // These read EverOS's databases and a backup's copy, which are not the store's.
  assert.deepEqual(outside.filter((file) => !/everos|backup/.test(file)), []);
});
