import { type Command, InvalidArgumentError } from "commander";
import type { Input, Output } from "../../../client/mod.ts";
import { connect } from "../connect.ts";
import { clientCommand, type ConnectOptions, positiveInteger } from "../options.ts";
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

export function runsCommand(): Command {
  return clientCommand("runs", "list background runs, newest first, or retry or cancel one")
    .option("--strategy <name>", "only this strategy's")
    .option("--status <status>", "queued, running, success, dead_letter or cancelled")
    .option("--limit <n>", "how many a page (default: 20)", positiveInteger)
    .option("--page <n>", "which page (default: 1)", positiveInteger)
    .option("--retry <run>", "queue this failed run again")
    .option("--cancel <run>", "cancel this run")
    .action(async (options: RunsOptions) => {
      const { strategy, status, limit, page, retry, cancel } = options;
      await using client = await connect(options);
      if (retry || cancel) {
        const run = await (retry ? client.retryRun({ run_id: retry }) : client.cancelRun({ run_id: cancel! }));
        return report(options, run, () => runTable([run]));
      }
      const runs = await client.listRuns({ strategy, status, page, page_size: limit });
      report(
        options,
        runs,
        ({ items, total }) =>
          total === 0 ? "There are no such runs." : `${runTable(items)}\n\n${items.length} of ${counted(total, "run")}`,
      );
    });
}

export function triggerCommand(): Command {
  return clientCommand("trigger", "run a strategy now, and wait for it")
    .argument("<strategy>")
    .option("--force", "even if it is switched off")
    .option("--payload <json>", "for a strategy that takes one", jsonOption)
    .option("--timeout <seconds>", "how long to wait (default: 120)", positiveInteger)
    .action(
      async (name: string, options: ConnectOptions & { force?: boolean; timeout?: number; payload?: unknown }) => {
        const { force, timeout, payload } = options;
        await using client = await connect(options);
        const outcome = await client.trigger({ name, force, timeout, payload });
        report(options, outcome, ({ status, runs }) => {
          if (status === "not_dispatched") {
            return `${name} did not run: it is switched off (try --force), or only events start it.`;
          }
          const attempts = table(
            ["Run", "Status", "Error"],
            runs.map(({ run_id, status, error }) => [run_id, status, error]),
          );
          return status === "timeout" ? `${attempts}\n\nIt has not ended yet; \`everkeep runs\` follows it.` : attempts;
        });
        const lastAttempts = new Map(outcome.runs.map(({ run_id, status }) => [run_id, status]));
        if (outcome.status !== "ok" || lastAttempts.values().some((status) => status !== "success")) Deno.exitCode = 1;
      },
    );
}

function jsonOption(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError("It should be JSON.");
  }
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
