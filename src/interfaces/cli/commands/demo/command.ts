import type { Command } from "commander";
import { commandOnRoot } from "../../options.ts";
import type { DemoOptions } from "./demo.ts";

export function demoCommand(): Command {
  return commandOnRoot("demo", "watch memory work on an invented conversation, in a temporary folder")
    .option("--keep", "keep the folder, to look around in")
    .option("--json", "print JSON")
    .action(async (options: DemoOptions) => await (await import("./demo.ts")).runDemo(options));
}
