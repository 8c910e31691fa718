import { resolve } from "node:path";
import { type Command, Option } from "commander";
import type { Output } from "../../../client/mod.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { statOrNull } from "../../../support/files.ts";
import { endsWithin } from "../../../support/pacing.ts";
import { awaitVectors, connect, type Connected, finishRuns } from "../connect.ts";
import { type ConnectOptions, withClient, withRoot } from "../options.ts";
import { counted, notice, plain, Progress, report, table } from "../output.ts";

const POLL_MS = 250;
const PHASES = ["vectors", "clusters", "skills", "all"] as const;

type Status = Output<"cascadeStatus">;
type Options = ConnectOptions & { forceAll?: boolean; apply?: boolean; yes?: boolean; phase?: Phase };
type Phase = typeof PHASES[number];

export const COMMANDS = { cascade: cascadeCommand };

function cascadeCommand(command: Command): void {
  withRoot(command);
  subcommand(command, "status", "count what the files hold, and list those that need mending", status);
  subcommand(command, "sync", "take in edits by hand now", sync)
    .argument("[path]", "a file or folder in the root (default: all of it)")
    .option("--force-all", "read files that look unchanged too");
  subcommand(command, "fix", "list the files that need mending", fix).option("--apply", "read them again first");
  subcommand(command, "rebuild", "make every index and vector again from the files", rebuild)
    .option("-y, --yes", "do not ask");
  subcommand(command, "backfill", "add what was skipped for want of an embedder or a model", backfill)
    .addOption(new Option("--phase <phase>", "what to add").choices(PHASES).default("all"))
    .option("-y, --yes", "do not ask");
}

/** `--root` may come before the subcommand's name or after it. */
function subcommand(
  parent: Command,
  name: string,
  description: string,
  action: (client: Connected, options: Options, path?: string) => Promise<void>,
): Command {
  return withClient(parent.command(name).description(description)).action(
    async function (this: Command): Promise<void> {
      const options = this.optsWithGlobals<Options>();
      await using client = connect(options, { embeds: name === "rebuild" || name === "backfill" });
      await action(client, options, this.args[0]);
    },
  );
}

async function status(client: Connected, options: Options): Promise<void> {
  const found = await whileChecking(client, client.cascadeStatus({ wait: true }));
  report(options, found, () =>
    [
      table(["kind", "records"], Object.entries(found.records)),
      `Pending: ${counted(found.pending, "check")}, ${counted(found.pending_vectors, "vector")}`,
      damageOf(found),
    ].join("\n\n"));
}

async function sync(client: Connected, options: Options, path?: string): Promise<void> {
  const given = path && statOrNull(path) ? resolve(path) : path;
  const { files } = await whileChecking(client, client.cascadeSync({ path: given, force: options.forceAll }));
  await reportRead(client, options, files);
}

async function fix(client: Connected, options: Options): Promise<void> {
  let found = await whileChecking(client, client.cascadeStatus({ wait: true }));
  if (options.apply) {
    for (const path of new Set(found.problems.map(({ file }) => file))) await client.cascadeSync({ path, force: true });
    if (found.failures.length > 0) await client.cascadeSync();
    found = await client.cascadeStatus();
    if (found.damaged_files + found.failures.length > 0) Deno.exitCode = 1;
  }
  report(options, found, damageOf);
}

async function rebuild(client: Connected, options: Options): Promise<void> {
  confirmed(
    options,
    "Every text will be embedded again, which a hosted embedder charges for. The files stay as they are.",
  );
  const { files } = await whileChecking(client, client.cascadeRebuild());
  await embedAll(client);
  await reportRead(client, options, files);
}

async function backfill(client: Connected, options: Options): Promise<void> {
  const { phase = "all" } = options;
  const skills = (phase === "all" || phase === "skills") && (await client.health()).capabilities.llm;
  if (skills) confirmed(options, "Learning skills calls the chat model for each case that has none.");
  else if (phase === "skills") throw new EverkeepError("CAPABILITY_UNAVAILABLE", "Skills need a chat model; set [llm]");
  await whileChecking(client, client.cascadeSync());
  await embedAll(client);
  const { runs } = await client.cascadeBackfill({ clusters: phase === "all" || phase === "clusters", skills });
  await finishRuns(client);
  report(options, { runs }, () => `Queued ${counted(runs, "run")} for clusters and skills`);
}

function confirmed({ yes }: Options, warning: string): void {
  if (yes) return;
  notice(warning);
  if (!confirm("Go on?")) throw new EverkeepError("BAD_REQUEST", "Nothing was done; --yes goes on without asking");
}

async function reportRead(client: Connected, options: Options, files: number): Promise<void> {
  const found = await client.cascadeStatus();
  if (found.failures.length > 0) Deno.exitCode = 1;
  report(options, { files, ...found }, () => `Read ${counted(files, "file")}\n${damageOf(found)}`);
}

function damageOf({ damaged_files, problems, failures }: Status): string {
  if (damaged_files + failures.length === 0) return "No file needs mending";
  const lines = problems.map(({ file, line, message }) => `${file}: line ${line}: ${message}`);
  return plain([`${counted(damaged_files, "file")} to mend`, ...lines, ...failures].join("\n  "));
}

async function whileChecking<T>(client: Connected, work: Promise<T>): Promise<T> {
  using progress = new Progress("Checking owners");
  for (let most = 0; !await endsWithin(POLL_MS, work);) {
    const { pending } = (await client.health()).cascade;
    most = Math.max(most, pending);
    progress.update(most - pending, most);
  }
  return await work;
}

async function embedAll(client: Connected): Promise<void> {
  const left = await awaitVectors(client);
  if (left === 0) return;
  notice(`${counted(left, "passage")} will be embedded later. ${(await client.health()).index.reasons.join("; ")}`);
  Deno.exitCode = 1;
}
