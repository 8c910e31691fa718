#!/usr/bin/env node
// The installed command. It runs the package's own source under its own deno.json and lock, whatever folder it is in.
// It is CommonJS because Node starts that 10 ms sooner.

const { spawn, spawnSync } = require("node:child_process");
const { constants } = require("node:os");
const { dirname, join } = require("node:path");
const process = require("node:process");

const PACKAGE = dirname(__dirname);

/**
 * The command, with its first arguments. Deno comes from its makers' own packages, as an optional dependency: depending
 * on the `deno` package would shadow the real binary inside this repository's tasks.
 */
function findDeno() {
  const { arch, platform } = process;
  const name = `@deno/${platform}-${arch}${platform === "linux" ? "-glibc" : ""}`;
  try {
    return [require.resolve(`${name}/${platform === "win32" ? "deno.exe" : "deno"}`)];
  } catch {
    const [version] = Object.values(require("../package.json").optionalDependencies);
    const isOnPath = String(spawnSync("deno", ["--version"]).stdout).startsWith(`deno ${version} `);
    return isOnPath ? ["deno"] : ["npx", "--yes", `deno@${version}`];
  }
}

const [command, ...first] = findDeno();
const env = { ...process.env, DENO_NO_UPDATE_CHECK: "1" };
const run = ["run", "-A", "--quiet", "--frozen", "--config", join(PACKAGE, "deno.json"), join(PACKAGE, "main.ts")];
const child = spawn(command, [...first, ...run, ...process.argv.slice(2)], { stdio: "inherit", env });

for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
// A terminal sends Ctrl-C to both processes, and a second one would end the child without its clean-up.
process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
child.on("error", ({ message }) => {
  console.error(`everkeep: cannot start Deno: ${message}`);
  process.exit(1);
});
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
