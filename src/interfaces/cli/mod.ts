import { Command } from "commander";
import { EverkeepError } from "../../support/errors.ts";
import { startLogging } from "../../support/log.ts";
import { explainStorage } from "../../support/storage_failure.ts";
import { VERSION } from "../../support/version.ts";
import { addCommand } from "./commands/add.ts";
import { backupCommand, restoreCommand } from "./commands/backup.ts";
import { cascadeCommand } from "./commands/cascade.ts";
import { configCommand } from "./commands/config.ts";
import { databaseCommand } from "./commands/database.ts";
import { demoCommand } from "./commands/demo/command.ts";
import { doctorCommand } from "./commands/doctor/command.ts";
import { exportCommand } from "./commands/export.ts";
import { fetchCommand } from "./commands/fetch.ts";
import { forgetCommand } from "./commands/forget.ts";
import { importCommand } from "./commands/import.ts";
import { initCommand } from "./commands/init.ts";
import { keysCommand } from "./commands/keys.ts";
import { mcpCommand } from "./commands/mcp.ts";
import { reextractCommand } from "./commands/reextract.ts";
import { runsCommand, triggerCommand } from "./commands/runs.ts";
import { recallCommand, searchCommand } from "./commands/search.ts";
import { serverCommand } from "./commands/server.ts";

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
  fetchCommand,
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
      startLogging(level, { serving: command.parent?.name() === "server" });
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
