import type { Command } from "commander";
import { importOnDemand } from "../../../support/packages.ts";
import type { ImportReport } from "../../importers/mod.ts";
import { finishRuns, finishVectors } from "../background.ts";
import { connect } from "../connect.ts";
import { assistantIdOf, ownerCommand, type OwnerOptions, scopeOf, userOf } from "../options.ts";
import { counted, notice, report, table } from "../output.ts";
import { Progress } from "../progress.ts";
import { importExport, isExport } from "./export.ts";

interface ImportCommandOptions extends OwnerOptions {
  byFolder?: boolean;
  wait: boolean;
}

export function importCommand(): Command {
  return ownerCommand("import", "import ChatGPT and Claude exports, Claude Code transcripts, JSON Lines or an export")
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
      await using client = await connect(options);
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
      await finishVectors(client);
    });
}

function summary({ messages, conversations, skipped }: ImportReport, userId: string): string {
  const done = `Imported ${counted(messages, "message")} in ${counted(conversations, "conversation")} for ${userId}.`;
  if (skipped.length === 0) return done;
  return `${done}\n\n${
    table(["Skipped", "Why", "First at"], skipped.map(({ count, reason, first }) => [count, reason, first]))
  }`;
}
