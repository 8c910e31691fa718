import { Command } from "commander";
import { EverkeepError } from "../../support/errors.ts";
import { startLogging } from "../../support/log.ts";
import { importOnDemand } from "../../support/packages.ts";
import { explainStorage } from "../../support/storage_failure.ts";
import { VERSION } from "../../support/version.ts";

/** The commands of each file in `commands`. Loading is most of a call's time, so only the named command's file is loaded. */
const SUMMARIES: Record<string, Record<string, string>> = {
  "demo.ts": { demo: "watch memory work on an invented conversation, in a temporary folder" },
  "server.ts": { server: "run the server" },
  "mcp.ts": { mcp: "serve MCP tools over stdio; no server needs to be running" },
  "memory.ts": {
    add: "remember something",
    search: "find memories, best first, with their ids",
    recall: "print context that is ready for a prompt",
    forget: "erase memories by id, a session, or all that --user or --agent has",
  },
  "transfer.ts": {
    import: "import ChatGPT and Claude exports, Claude Code transcripts, JSON Lines or an export",
    export: "write a scope's memory, or one owner's, to a file that `import` reads",
  },
  "runs.ts": {
    runs: "list background runs, newest first, or retry or cancel one",
    trigger: "run a strategy now, and wait for it",
    reextract: "estimate the cost of having the chat model read earlier memory; start it with --yes",
  },
  "doctor.ts": { doctor: "check settings, providers and files, and say how to mend them" },
  "setup.ts": {
    init: "write everos.toml and ome.toml, with every setting explained",
    fetch: "fetch every feature's packages now, so that none is fetched at first use",
    config: "inspect settings",
  },
  "cascade.ts": { cascade: "keep the indexes in step with the files" },
  "backup.ts": {
    backup: "copy a root as it is at one moment, also while its server runs",
    restore: "check a backup and make a new root from it",
  },
  "keys.ts": { keys: "manage bearer keys" },
  "database.ts": { database: "manage the journal's database" },
};

/** For each of its commands, a file has a function that adds the arguments, the options and the action. */
type CommandFile = { COMMANDS: Record<string, (command: Command) => void> };

/** Returns the exit code. */
export async function runCli(args: string[]): Promise<number> {
  try {
    const program = await programFor(args.find((word) => !word.startsWith("-") && word !== "help"));
    await program.parseAsync(args, { from: "user" });
    return Deno.exitCode;
  } catch (cause) {
    const error = explainStorage(cause);
    console.error("everkeep:", error instanceof EverkeepError ? error.message : error);
    return 1;
  }
}

async function programFor(named: string | undefined): Promise<Command> {
  const program = new Command("everkeep").description("Long-term memory for LLM agents").version(VERSION)
    .hook("preAction", (_program, command) => startLoggingFor(command));
  for (const [file, summaries] of Object.entries(SUMMARIES)) {
    for (const [name, summary] of Object.entries(summaries)) {
      const command = program.command(name).description(summary);
      if (name !== named) continue;
      const { COMMANDS } = await importOnDemand<CommandFile>(name, import.meta.resolve(`./commands/${file}`));
      COMMANDS[name](command);
    }
  }
  return program;
}

function startLoggingFor(command: Command): void {
  const level = command.opts().logLevel ?? Deno.env.get("EVEROS_LOG_LEVEL") ?? "info";
  startLogging(level, { serving: command.parent?.name() === "server" });
}
