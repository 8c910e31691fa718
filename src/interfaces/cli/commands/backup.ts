import { resolve } from "node:path";
import type { Command } from "commander";
import { commandOnRoot, rootOf, type RootOptions } from "../options.ts";
import { counted } from "../output.ts";
import { Progress } from "../progress.ts";

export function backupCommand(): Command {
  return commandOnRoot("backup", "copy a root as it is at one moment, also while its server runs")
    .argument("<folder>", "a new folder outside the root")
    .action(async (folder: string, options: RootOptions) => {
      const { backUp } = await import("../../../operations/portability/backup.ts");
      const files = await showing("Backing up", (onFile) => backUp(rootOf(options), resolve(folder), onFile));
      console.log("Backed up %s to %s", counted(files, "file"), resolve(folder));
    });
}

export function restoreCommand(): Command {
  return commandOnRoot("restore", "check a backup and make a new root from it")
    .argument("<folder>", "what `everkeep backup` wrote")
    .action(async (folder: string, options: RootOptions) => {
      const { restore } = await import("../../../operations/portability/backup.ts");
      const files = await showing("Restoring", (onFile) => restore(resolve(folder), rootOf(options), onFile));
      console.log("Restored %s to %s", counted(files, "file"), rootOf(options));
    });
}

async function showing<T>(label: string, work: (onFile: Progress["update"]) => Promise<T>): Promise<T> {
  using progress = new Progress(label);
  return await work((done, total) => progress.update(done, total));
}
