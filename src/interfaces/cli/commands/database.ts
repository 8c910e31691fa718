import type { Command } from "commander";
import { moveToPostgres } from "../../../store/postgres/move.ts";
import { Folders } from "../../../store/root/folders.ts";
import { lockRoot } from "../../../store/root/root_lock.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { rootOf, type RootOptions, withRoot } from "../options.ts";
import { settingsOf } from "../process.ts";
import { takeRoot } from "../root/link.ts";

export const COMMANDS = { database: databaseCommand };

function databaseCommand(command: Command): void {
  withRoot(
    command.command("move").description("move a stopped server's journal, with its work in flight, into PostgreSQL"),
  )
    .option("--url <url>", "an empty database (default: [database] url)")
    .action(async ({ url, ...options }: RootOptions & { url?: string }) => {
      const folders = new Folders(rootOf(options));
      const { database } = await settingsOf(folders.root, { database: { url } });
      if (!database.url) throw new EverkeepError("CONFIGURATION_ERROR", "Give --url, or set [database] url");
      using _lock = await takeRoot(folders.root, () => Promise.resolve(lockRoot(folders)));
      const counts = await moveToPostgres(folders, database);
      for (const [table, rows] of counts) console.log("%s", `${String(rows).padStart(10)}  ${table}`);
      console.log("The journal is in PostgreSQL. Start each node with [database] url set.");
    });
}
