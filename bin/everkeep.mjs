#!/usr/bin/env node
// The installed command. It runs the package's own source under its own deno.json and lock, whatever folder it is in.

import { spawn } from "node:child_process";
import { constants } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { DENO_ENV, findDeno, PACKAGE } from "./deno.mjs";

const [command, ...first] = findDeno();
const run = ["run", "-A", "--quiet", "--frozen", "--config", join(PACKAGE, "deno.json"), join(PACKAGE, "main.ts")];
const child = spawn(command, [...first, ...run, ...process.argv.slice(2)], { stdio: "inherit", env: DENO_ENV });

for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
// A terminal sends Ctrl-C to both processes, and a second one would end the child without its clean-up.
process.on("SIGINT", () => process.stdin.isTTY || child.kill("SIGINT"));
child.on("error", ({ message }) => {
  console.error(`everkeep: cannot start Deno: ${message}`);
  process.exit(1);
});
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
