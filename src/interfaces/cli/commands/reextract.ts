import type { Command } from "commander";
import { connect } from "../connect.ts";
import { appOption, clientCommand, type OwnerOptions, projectOption, scopeOf } from "../options.ts";
import { counted, report } from "../output.ts";

export function reextractCommand(): Command {
  return clientCommand(
    "reextract",
    "estimate the cost of having the chat model read earlier memory; start it with --yes",
  )
    .option("--user <id>", "one user (default: all in the scope)")
    .option("--session <id>", "one session")
    .addOption(appOption()).addOption(projectOption())
    .option("--yes", "start the work")
    .action(async (options: OwnerOptions & { session?: string; yes?: boolean }) => {
      await using client = await connect(options);
      const { user: user_id, session: session_id, yes: confirm } = options;
      const data = await client.reextract({ ...scopeOf(options), user_id, session_id, confirm });
      report(options, data, ({ status, episodes, model_calls, input_tokens, output_tokens }) => {
        if (episodes === 0) return "Nothing is left to extract.";
        const cost = `${counted(episodes, "episode")}: about ${counted(model_calls, "model call")}, ` +
          `${counted(input_tokens, "token")} in and ${output_tokens.toLocaleString("en")} out.`;
        return `${cost}\n${
          status === "queued" ? "Queued. It goes on while a server runs on this root." : "Add --yes to start."
        }`;
      });
    });
}
