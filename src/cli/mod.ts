import { parseLogLevel } from "@logtape/logtape";
import { Command } from "commander";
import { EverkeepError } from "../support/errors.ts";
import { startLogging } from "../support/log.ts";
import { explainStorage } from "../support/storage_failure.ts";
import { VERSION } from "../version.ts";
import { addCommand } from "./add.ts";
import { backupCommand, restoreCommand } from "./backup.ts";
import { cascadeCommand } from "./cascade.ts";
import { configCommand } from "./config.ts";
import { databaseCommand } from "./database.ts";
import { demoCommand } from "./demo/command.ts";
import { doctorCommand } from "./doctor/command.ts";
import { exportCommand } from "./export.ts";
import { forgetCommand } from "./forget.ts";
import { importCommand } from "./import.ts";
import { initCommand } from "./init.ts";
import { keysCommand } from "./keys.ts";
import { mcpCommand } from "./mcp.ts";
import { reextractCommand } from "./reextract.ts";
import { runsCommand, triggerCommand } from "./runs.ts";
import { recallCommand, searchCommand } from "./search.ts";
import { serverCommand } from "./server.ts";

/** Commands import the heavy parts only when they run, which keeps start-up short. */
const COMMANDS = [
  demoCommand,
  serverCommand,
  mcpCommand,
  addCommand,
  searchCommand,
  recallCommand,
  forgetCommand,
  importCommand,
  runsCommand,
  triggerCommand,
  doctorCommand,
  initCommand,
  configCommand,
  cascadeCommand,
  backupCommand,
  restoreCommand,
  exportCommand,
  keysCommand,
  databaseCommand,
  reextractCommand,
];

/** Returns the exit code. */
export async function runCli(args: string[]): Promise<number> {
  const program = new Command("everkeep").description("Long-term memory for LLM agents").version(VERSION)
    .hook("preAction", (_program, command) => {
      const level: string = command.opts().logLevel ?? Deno.env.get("EVEROS_LOG_LEVEL") ?? "info";
      if (!/^(debug|info|warn|warning|error|critical)$/i.test(level)) {
        throw new EverkeepError(
          "CONFIGURATION_ERROR",
          `The log level is '${level}'; use debug, info, warning or error`,
        );
      }
      const lowestLevel = parseLogLevel(level.replace(/^warn$/i, "warning").replace(/^critical$/i, "fatal"));
      startLogging(lowestLevel, { serving: command.parent?.name() === "server" });
    });
  for (const command of COMMANDS) program.addCommand(command());
  try {
    await program.parseAsync(args, { from: "user" });
    return Deno.exitCode;
  } catch (cause) {
    const error = explainStorage(cause);
    console.error("everkeep:", error instanceof EverkeepError ? error.message : error);
    return 1;
  }
}
