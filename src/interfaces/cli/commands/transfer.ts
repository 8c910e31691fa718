// Conversations and exports, in and out.

import { dirname } from "node:path";
import type { Command } from "commander";
import type { Client } from "../../../client/mod.ts";
import type { Tally } from "../../../operations/portability/export_file.ts";
import { transferPath } from "../../../store/root/places.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { absent, openingOf, statOrNull } from "../../../support/files.ts";
import { randomHex } from "../../../support/hash.ts";
import { importOnDemand } from "../../../support/packages.ts";
import { isWithin } from "../../../support/paths.ts";
import type { ImportReport } from "../../importers/mod.ts";
import { awaitVectors, connect, finishRuns } from "../connect.ts";
import {
  assistantIdOf,
  type OwnerOptions,
  rootOf,
  scopeOf,
  userOf,
  withOwner,
  withRoot,
  withScope,
} from "../options.ts";
import { counted, notice, Progress, report, table } from "../output.ts";

const EXPORT_ATTEMPTS = 10;

interface ImportCommandOptions extends OwnerOptions {
  byFolder?: boolean;
  wait: boolean;
}

export const COMMANDS = { import: importCommand, export: exportCommand };

function importCommand(command: Command): void {
  withOwner(command)
    .argument("<paths...>", "files, zips or folders; the format is recognised")
    .option("--by-folder", "give each Claude Code transcript to its folder's project, where the plugin looks")
    .option("--no-wait", "with no server running, leave embedding and extraction for later")
    .action(async (paths: string[], options: ImportCommandOptions) => {
      const conversations = paths.filter((path) => !isExport(path));
      for (const path of paths.filter(isExport)) await importExport(path, options);
      if (conversations.length === 0) return;
      const { importConversations } = await importOnDemand<typeof import("../../importers/mod.ts")>(
        "importing",
        import.meta.resolve("../../importers/mod.ts"),
      );
      await using client = connect(options, { embeds: options.wait });
      let imported: ImportReport;
      {
        using bar = new Progress("Importing");
        imported = await importConversations(client, conversations, {
          scope: scopeOf(options),
          userId: userOf(options),
          assistantId: assistantIdOf(options),
          byFolder: options.byFolder,
          onProgress: ({ bytes, totalBytes, messages }) => bar.update(bytes, totalBytes, counted(messages, "message")),
        });
      }
      report(options, imported, () => summary(imported, userOf(options)));
      if (imported.messages === 0) notice("everkeep: found no messages to import");
      if (imported.messages === 0 || imported.incomplete) Deno.exitCode = 1;
      if (!options.wait) return;
      await finishRuns(client);
      if (client.holdsRoot()) await awaitVectors(client);
    });
}

function summary({ messages, conversations, skipped }: ImportReport, userId: string): string {
  const done = `Imported ${counted(messages, "message")} in ${counted(conversations, "conversation")} for ${userId}.`;
  if (skipped.length === 0) return done;
  const rows = skipped.map(({ count, reason, first }) => [count, reason, first]);
  return `${done}\n\n${table(["Skipped", "Why", "First at"], rows)}`;
}

function exportCommand(command: Command): void {
  withScope(withRoot(command))
    .argument("<file>", "a new file, such as ann.jsonl")
    .option("--user <id>", "only this user")
    .option("--agent <id>", "only this agent")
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

function isExport(file: string): boolean {
  return statOrNull(file)?.isFile === true && /^\s*\{\s*"everkeep_export"/.test(openingOf(file, 64));
}

function importExport(file: string, options: OwnerOptions): Promise<void> {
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

/** Gives `work` a file that both this command and whoever has the root open can reach. */
async function throughRoot(
  options: OwnerOptions,
  verb: string,
  work: (client: Client, transfer: string, path: string) => Promise<Tally>,
): Promise<void> {
  const root = rootOf(options);
  const transfer = randomHex();
  const path = transferPath(root, transfer);
  await using client = connect({ root });
  await Deno.mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const tally = await work(client, transfer, path).finally(() => Deno.remove(path).catch(absent));
  const held = `${counted(tally.files, "file")} and ${counted(tally.buffered_messages, "buffered message")}`;
  report(options, tally, () => `${verb} ${counted(tally.owners, "owner")}: ${held}`);
}
