import { stdin } from "node:process";
import { text as readAll } from "node:stream/consumers";
import { type Command, Option } from "commander";
import { EverkeepError } from "../../../support/errors.ts";
import { randomHex } from "../../../support/hash.ts";
import { finishRuns } from "../background.ts";
import { connect } from "../connect.ts";
import { assistantIdOf, instantOption, ownerCommand, type OwnerOptions, scopeOf, userOf } from "../options.ts";
import { report } from "../output.ts";

interface AddOptions extends OwnerOptions {
  session?: string;
  role: "user" | "assistant";
  at?: number;
  flush: boolean;
}

export function addCommand(): Command {
  return ownerCommand("add", "remember something")
    .argument("[text...]", "what was said (default: standard input)")
    .option("--session <id>", "the conversation that it belongs to (default: a new one)")
    .addOption(new Option("--role <role>", "who said it").choices(["user", "assistant"]).default("user"))
    .option("--at <time>", "when, in ISO 8601 (default: now)", instantOption)
    .option("--no-flush", "leave the session open for more; it is searchable all the same")
    .action(async (words: string[], options: AddOptions) => {
      const { role, at: timestamp = Date.now() } = options;
      const content = (words.length > 0 || stdin.isTTY ? words.join(" ") : await readAll(stdin)).trim();
      if (!content) {
        throw new EverkeepError("INVALID_INPUT", 'There is nothing to add; try: everkeep add "I live in Porto"');
      }
      const session = { ...scopeOf(options), session_id: options.session ?? `cli-${randomHex(12)}` };
      const user = { role: "user" as const, sender_id: userOf(options), timestamp };
      const messages = role === "user" ? [{ ...user, content }] : [
        // A session in which no user has spoken would be the assistant's alone.
        ...options.session ? [] : [{ ...user, content: "" }],
        { role, sender_id: assistantIdOf(options), timestamp, content },
      ];

      await using client = await connect(options);
      const added = await client.add({ ...session, messages });
      const { status } = options.flush ? await client.flush(session) : added;
      const done = { session_id: session.session_id, user_id: user.sender_id, status };
      report(options, done, () => `Remembered for ${done.user_id}, in session ${done.session_id}.`);
      await finishRuns(client);
    });
}
