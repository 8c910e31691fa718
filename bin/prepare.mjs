// Builds `everkeep/client` as JavaScript with declarations, which Node can import.

import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { exit } from "node:process";
import { PACKAGE, runDeno } from "./deno.mjs";

const SOURCES = ["src/client/mod.ts", "src/client/api.ts", "src/client/transport.ts", "src/support/errors.ts"];
const output = join(PACKAGE, "dist", "src");

rmSync(output, { recursive: true, force: true });
if (!runDeno(["transpile", "--quiet", "--no-config", "--no-lock", "--declaration", "--outdir", "dist", ...SOURCES])) {
  exit(1);
}
for (const name of readdirSync(output, { recursive: true }).filter((name) => /\.[jt]s$/.test(name))) {
  const path = join(output, name);
  writeFileSync(path, readFileSync(path, "utf8").replace(/( from "\.[^"]+)\.ts"/g, '$1.js"'));
}
