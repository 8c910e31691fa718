// What is done before a first start.

import { join } from "node:path";
import type { Command } from "commander";
import { stringify } from "smol-toml";
import { maskSecrets } from "../../../memory/secrets.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { statOrNull } from "../../../support/files.ts";
import { fetchPackages, readPackaged } from "../../../support/packages.ts";
import { rootOf, type RootOptions, withRoot } from "../options.ts";
import { settingsOf } from "../process.ts";

export const COMMANDS = { init: initCommand, config: configCommand, fetch: fetchCommand };

function initCommand(command: Command): void {
  withRoot(command)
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

function configCommand(command: Command): void {
  withRoot(command.command("show").description("print the settings in effect, with keys masked"))
    .option("--json", "print JSON")
    .action(async (options: RootOptions & { json?: boolean }) => {
      const root = rootOf(options);
      const json = JSON.stringify(await settingsOf(root), masked, 2);
      console.log("%s", options.json ? json : `# ${root}\n\n${stringify(JSON.parse(json))}`);
    });
}

function masked(key: string, value: unknown): unknown {
  if (key === "headers") return Object.fromEntries(Object.keys(value!).map((name) => [name, "[redacted]"]));
  if (typeof value !== "string" || value === "") return value;
  return /key$|token$|secret|password|authorization/i.test(key) ? "[redacted]" : maskSecrets(value);
}

function fetchCommand(command: Command): void {
  command.action(async () => {
    await fetchPackages(
      "Everkeep",
      ...["src", "strategies"].map((name) => import.meta.resolve(`../../../../${name}`)),
    );
    console.log("Every feature's packages are here.");
  });
}
