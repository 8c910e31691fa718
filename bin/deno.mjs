// Finds the Deno that runs Everkeep. It comes from its makers' own packages, as an optional dependency: depending on
// the `deno` package would shadow the real binary inside this repository's tasks.

import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { arch, env, platform } from "node:process";
import { fileURLToPath } from "node:url";

const require = createRequire(import.meta.url);

export const PACKAGE = fileURLToPath(new URL("..", import.meta.url));
export const DENO_ENV = { ...env, DENO_NO_UPDATE_CHECK: "1" };

/** The command, with its first arguments. */
export function findDeno() {
  const name = `@deno/${platform}-${arch}${platform === "linux" ? "-glibc" : ""}`;
  try {
    return [require.resolve(`${name}/${platform === "win32" ? "deno.exe" : "deno"}`)];
  } catch {
    const [version] = Object.values(require("../package.json").optionalDependencies);
    const isOnPath = String(spawnSync("deno", ["--version"]).stdout).startsWith(`deno ${version} `);
    return isOnPath ? ["deno"] : ["npx", "--yes", `deno@${version}`];
  }
}

/** @param {string[]} args */
export function runDeno(args) {
  const [command, ...first] = findDeno();
  return spawnSync(command, [...first, ...args], { cwd: PACKAGE, env: DENO_ENV, stdio: ["ignore", 2, 2] }).status === 0;
}
