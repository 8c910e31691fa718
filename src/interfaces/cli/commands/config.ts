import { Command } from "commander";
import { stringify } from "smol-toml";
import { maskSecrets } from "../../../memory/secrets.ts";
import { commandOnRoot, rootOf, type RootOptions } from "../options.ts";
import { settingsOf } from "../process.ts";

export function configCommand(): Command {
  const show = commandOnRoot("show", "print the settings in effect, with keys masked")
    .option("--json", "print JSON")
    .action(async (options: RootOptions & { json?: boolean }) => {
      const root = rootOf(options);
      const json = JSON.stringify(await settingsOf(root), masked, 2);
      console.log("%s", options.json ? json : `# ${root}\n\n${stringify(JSON.parse(json))}`);
    });
  return new Command("config").description("inspect settings").addCommand(show);
}

function masked(key: string, value: unknown): unknown {
  if (key === "headers") return Object.fromEntries(Object.keys(value!).map((name) => [name, "[redacted]"]));
  if (typeof value !== "string" || value === "") return value;
  return /key$|token$|secret|password|authorization/i.test(key) ? "[redacted]" : maskSecrets(value);
}
