import { resolve } from "node:path";
import type { Command } from "commander";
import { backUp, restore } from "../../../operations/portability/backup.ts";
import { rootOf, type RootOptions, withRoot } from "../options.ts";
import { counted, Progress } from "../output.ts";

export const COMMANDS = { backup: backupCommand, restore: restoreCommand };

function backupCommand(command: Command): void {
  withRoot(command)
    .argument("<folder>", "a new folder outside the root")
    .action(async (folder: string, options: RootOptions) => {
      const files = await showing("Backing up", (onFile) => backUp(rootOf(options), resolve(folder), onFile));
      console.log("Backed up %s to %s", counted(files, "file"), resolve(folder));
    });
}

function restoreCommand(command: Command): void {
  withRoot(command)
    .argument("<folder>", "what `everkeep backup` wrote")
    .action(async (folder: string, options: RootOptions) => {
      const files = await showing("Restoring", (onFile) => restore(resolve(folder), rootOf(options), onFile));
      console.log("Restored %s to %s", counted(files, "file"), rootOf(options));
    });
}

async function showing<T>(label: string, work: (onFile: Progress["update"]) => Promise<T>): Promise<T> {
  using progress = new Progress(label);
  return await work((done, total) => progress.update(done, total));
}
