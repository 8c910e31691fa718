// Background work.

import { type Command, InvalidArgumentError } from "commander";
import type { Input, Output } from "../../../client/mod.ts";
import { jsonIn } from "../../../support/json.ts";
import { connect } from "../connect.ts";
import { type ConnectOptions, type OwnerOptions, positiveInteger, scopeOf, withClient, withScope } from "../options.ts";
import { counted, report, table } from "../output.ts";

type Run = Output<"listRuns">["items"][number];

interface RunsOptions extends ConnectOptions {
  strategy?: string;
  status?: Input<"listRuns">["status"];
  limit?: number;
  page?: number;
  retry?: string;
  cancel?: string;
}

type TriggerOptions = ConnectOptions & Omit<Input<"trigger">, "name">;

export const COMMANDS = { runs: runsCommand, trigger: triggerCommand, reextract: reextractCommand };

function runsCommand(command: Command): void {
  withClient(command)
    .option("--strategy <name>", "only this strategy's")
    .option("--status <status>", "queued, running, success, dead_letter or cancelled")
    .option("--limit <n>", "how many a page (default: 20)", positiveInteger)
    .option("--page <n>", "which page (default: 1)", positiveInteger)
    .option("--retry <run>", "queue this failed run again")
    .option("--cancel <run>", "cancel this run")
    .action(async (options: RunsOptions) => {
      const { strategy, status, limit, page, retry, cancel } = options;
      await using client = connect(options);
      if (retry || cancel) {
        const run = await (retry ? client.retryRun({ run_id: retry }) : client.cancelRun({ run_id: cancel! }));
        return report(options, run, () => runTable([run]));
      }
      const runs = await client.listRuns({ strategy, status, page, page_size: limit });
      const shown = `${runTable(runs.items)}\n\n${runs.items.length} of ${counted(runs.total, "run")}`;
      report(options, runs, () => runs.total === 0 ? "There are no such runs." : shown);
    });
}

function triggerCommand(command: Command): void {
  withClient(command)
    .argument("<strategy>")
    .option("--force", "even if it is switched off")
    .option("--payload <json>", "for a strategy that takes one", jsonOption)
    .option("--timeout <seconds>", "how long to wait (default: 120)", positiveInteger)
    .action(async (name: string, options: TriggerOptions) => {
      const { force, timeout, payload } = options;
      await using client = connect(options);
      const outcome = await client.trigger({ name, force, timeout, payload });
      report(options, outcome, ({ status, runs }) => {
        if (status === "not_dispatched") {
          return `${name} did not run: it is switched off (try --force), or only events start it.`;
        }
        const attempts = table(["Run", "Status", "Error"], runs.map((run) => [run.run_id, run.status, run.error]));
        return status === "timeout" ? `${attempts}\n\nIt has not ended yet; \`everkeep runs\` follows it.` : attempts;
      });
      const lastAttempts = new Map(outcome.runs.map(({ run_id, status }) => [run_id, status]));
      if (outcome.status !== "ok" || lastAttempts.values().some((status) => status !== "success")) Deno.exitCode = 1;
    });
}

function jsonOption(text: string): unknown {
  const value = jsonIn(text);
  if (value !== undefined) return value;
  throw new InvalidArgumentError("It should be JSON.");
}

function runTable(runs: Run[]): string {
  return table(
    ["Run", "Strategy", "Status", "Created", "Took", "Tokens", "Error"],
    runs.map((run) => [
      run.run_id,
      run.strategy,
      run.status,
      run.created_at.slice(0, 19).replace("T", " "),
      run.duration_ms === null ? null : `${Math.round(run.duration_ms)} ms`,
      run.input_tokens + run.output_tokens,
      run.error,
    ]),
  );
}

function reextractCommand(command: Command): void {
  withScope(withClient(command))
    .option("--user <id>", "one user (default: all in the scope)")
    .option("--session <id>", "one session")
    .option("--yes", "start the work")
    .action(async (options: OwnerOptions & { session?: string; yes?: boolean }) => {
      await using client = connect(options);
      const { user: user_id, session: session_id, yes: confirm } = options;
      const data = await client.reextract({ ...scopeOf(options), user_id, session_id, confirm });
      report(options, data, ({ status, episodes, model_calls, input_tokens, output_tokens }) => {
        if (episodes === 0) return "Nothing is left to extract.";
        const cost = `${counted(episodes, "episode")}: about ${counted(model_calls, "model call")}, ` +
          `${counted(input_tokens, "token")} in and ${output_tokens.toLocaleString("en")} out.`;
        const next = status === "queued"
          ? "Queued. It goes on while a server runs on this root."
          : "Add --yes to start.";
        return `${cost}\n${next}`;
      });
    });
}
