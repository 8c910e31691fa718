import { join } from "node:path";
import type { Command } from "commander";
import { readPackaged } from "../../../support/settings/packaged.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { statOrNull } from "../../../support/files.ts";
import { commandOnRoot, rootOf, type RootOptions } from "../options.ts";

export function initCommand(): Command {
  return commandOnRoot("init", "write everos.toml and ome.toml, with every setting explained")
    .option("--force", "overwrite files that exist")
    .option("--print", "print everos.toml instead")
    .action((options: RootOptions & { force?: boolean; print?: boolean }) => {
      if (options.print) return console.log("%s", readPackaged("everos.toml").trimEnd());
      const root = rootOf(options);
      const names = ["everos.toml", "ome.toml"].filter((name) => options.force || !statOrNull(join(root, name)));
      if (names.length === 0) {
        throw new EverkeepError("CONFLICT", `${root} has both files already; --force overwrites them`);
      }
      Deno.mkdirSync(root, { recursive: true, mode: 0o700 });
      for (const name of names) {
        Deno.writeTextFileSync(join(root, name), readPackaged(name), { mode: 0o600 });
        console.log("Wrote %s", join(root, name));
      }
    });
}
