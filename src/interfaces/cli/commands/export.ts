import { dirname } from "node:path";
import type { Command } from "commander";
import type { Client } from "../../../client/mod.ts";
import type { Tally } from "../../../operations/portability/export_file.ts";
import { Folders } from "../../../store/root/folders.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { absent, statOrNull } from "../../../support/files.ts";
import { randomHex } from "../../../support/hash.ts";
import { isWithin } from "../../../support/paths.ts";
import { connect } from "../connect.ts";
import { appOption, commandOnRoot, type OwnerOptions, projectOption, rootOf, scopeOf } from "../options.ts";
import { counted, report } from "../output.ts";

const EXPORT_ATTEMPTS = 10;

export function exportCommand(): Command {
  return commandOnRoot("export", "write a scope's memory, or one owner's, to a file that `import` reads")
    .argument("<file>", "a new file, such as ann.jsonl")
    .option("--user <id>", "only this user")
    .option("--agent <id>", "only this agent")
    .addOption(appOption()).addOption(projectOption())
    .option("--json", "print JSON")
    .action(async (file: string, options: OwnerOptions) => {
      const { user: user_id, agent: agent_id } = options;
      if (user_id && agent_id) throw new EverkeepError("INVALID_INPUT", "Give --user or --agent, not both");
      if (statOrNull(file)) throw new EverkeepError("CONFLICT", `${file} exists; choose a new name`);
      if (!statOrNull(dirname(file))) throw new EverkeepError("NOT_FOUND", `There is no folder ${dirname(file)}`);
      if (isWithin(rootOf(options), file)) {
        throw new EverkeepError(
          "INVALID_INPUT",
          `${file} is inside the root, where it would outlast an erasure; choose another folder`,
        );
      }
      await throughRoot(options, "Exported", async (client, transfer, path) => {
        // An erasure takes the staged file if that holds what it erases. The export is then made again without it.
        for (let attempt = 0; attempt < EXPORT_ATTEMPTS; attempt++) {
          const tally = await client.exportMemory({ transfer, user_id, agent_id, ...scopeOf(options) });
          if (await Deno.copyFile(path, file).catch(absent) !== null) return tally;
        }
        throw new EverkeepError("CONFLICT", "What was being exported keeps being erased; export when that has ended");
      });
    });
}

export function isExport(file: string): boolean {
  if (!statOrNull(file)?.isFile) return false;
  using opened = Deno.openSync(file);
  const start = new Uint8Array(64);
  opened.readSync(start);
  return /^\s*\{\s*"everkeep_export"/.test(new TextDecoder().decode(start));
}

export function importExport(file: string, options: OwnerOptions): Promise<void> {
  if (options.url || options.user) {
    throw new EverkeepError(
      "INVALID_INPUT",
      "An export names its owners and is read on the root; leave out --url and --user",
    );
  }
  return throughRoot(options, "Imported", async (client, transfer, path) => {
    await Deno.copyFile(file, path);
    return await client.importMemory({ transfer, app_id: options.app, project_id: options.project });
  });
}

/** Lends `work` a file that both this command and whoever has the root open can reach. */
async function throughRoot(
  options: OwnerOptions,
  verb: string,
  work: (client: Client, transfer: string, path: string) => Promise<Tally>,
): Promise<void> {
  const root = rootOf(options);
  const transfer = randomHex();
  const path = new Folders(root).transfer(transfer);
  await using client = await connect({ root });
  await Deno.mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const tally = await work(client, transfer, path).finally(() => Deno.remove(path).catch(absent));
  report(
    options,
    tally,
    ({ owners, files, buffered_messages }) =>
      `${verb} ${counted(owners, "owner")}: ${counted(files, "file")} and ${
        counted(buffered_messages, "buffered message")
      }`,
  );
}
