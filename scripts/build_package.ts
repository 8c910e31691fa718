// Builds the exports that Node imports, as JavaScript with declarations. `dist/src` is committed, because npm cannot
// install a git package globally if it has a script that would build it. So is the plugin's copy of the masking.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import manifest from "../package.json" with { type: "json" };

const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
const OUTPUT = join(PACKAGE, "dist", "src");

function deno(...args: string[]): string {
  const { success, stdout } = new Deno.Command(Deno.execPath(), { args, cwd: PACKAGE, stderr: "inherit" }).outputSync();
  if (!success) Deno.exit(1);
  return new TextDecoder().decode(stdout);
}

/** The source of an export, and every file of ours that it imports. */
function sourcesOf(built: string): string[] {
  const entry = built.replace(/^\.\/dist\/(.*)\.js$/, "$1.ts");
  const { modules }: { modules: { local?: string }[] } = JSON.parse(deno("info", "--json", entry));
  return modules.flatMap(({ local }) => local?.startsWith(PACKAGE) ? local.slice(PACKAGE.length) : []);
}

const sources = Object.values(manifest.exports).flatMap((target) =>
  typeof target === "string" ? [] : sourcesOf(target.default)
);
Deno.mkdirSync(OUTPUT, { recursive: true });
Deno.removeSync(OUTPUT, { recursive: true });
deno("transpile", "--quiet", "--declaration", "--outdir", "dist", ...new Set(sources));
for (const name of readdirSync(OUTPUT, { recursive: true, encoding: "utf8" }).filter((name) => /\.[jt]s$/.test(name))) {
  const path = join(OUTPUT, name);
  // A declaration starts with its source's absolute path.
  const text = Deno.readTextFileSync(path).replace(/^\/\/\/ <amd-module .*\n/, "");
  Deno.writeTextFileSync(path, text.replace(/((?: from |import\()"\.[^"]+)\.ts"/g, '$1.js"'));
}

Deno.writeTextFileSync(
  join(PACKAGE, "plugin", "lib", "secrets.mjs"),
  "// Generated from src/memory/secrets.ts by `deno task client`.\n// deno-fmt-ignore-file\n" +
    deno("transpile", "--quiet", "src/memory/secrets.ts"),
);
