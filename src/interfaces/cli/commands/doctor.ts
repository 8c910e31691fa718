import { accessSync, constants } from "node:fs";
import { dirname, join } from "node:path";
import type { Command } from "commander";
import type { Client, Output } from "../../../client/mod.ts";
import { CANARY, type ChatSettings, createChatModel } from "../../../providers/models/chat.ts";
import { createEmbedder } from "../../../providers/models/embedder.ts";
import { platformProblem } from "../../../providers/models/model_files.ts";
import { createReranker } from "../../../providers/models/reranker.ts";
import { readKeys } from "../../../store/keys/key_file.ts";
import { messageOf } from "../../../support/errors.ts";
import { statOrNull } from "../../../support/files.ts";
import { loadSettings, readToml } from "../../../support/settings/load.ts";
import type { Settings } from "../../../support/settings/schema.ts";
import { isLoopback } from "../../http/origin_guard.ts";
import { connect } from "../connect.ts";
import { type ConnectOptions, remoteUrlOf, rootOf, withClient } from "../options.ts";
import { counted, plain, report, styled } from "../output.ts";
import { findHolder } from "../root/holder.ts";

const MARKS = { ok: ["green", "✓"], note: ["yellow", "!"], problem: ["red", "✗"] } as const;
const PATIENCE_SECONDS = 20;
const FILES_SHOWN = 10;
const CHECK_WIDTH = 13;

interface Finding {
  check: string;
  /** Only a `problem` makes the exit code 1. */
  status: "ok" | "note" | "problem";
  detail: string;
  remedy?: string;
}

type Verdict = Omit<Finding, "check">;
type Health = Output<"health">;

const ok = (detail: string): Verdict => ({ status: "ok", detail });
const note = (detail: string, remedy?: string): Verdict => ({ status: "note", detail, remedy });
const problem = (detail: string, remedy?: string): Verdict => ({ status: "problem", detail, remedy });

export const COMMANDS = { doctor: doctorCommand };

function doctorCommand(command: Command): void {
  withClient(command)
    .action(async (options: ConnectOptions) => {
      const findings = await examineAll(options);
      const problems = findings.filter(({ status }) => status === "problem").length;
      const conclusion = problems === 0 ? "Everkeep is ready." : `Found ${counted(problems, "problem")}.`;
      report(options, { ok: problems === 0, findings }, () => [...findings.map(line), "", conclusion].join("\n"));
      if (problems > 0) Deno.exitCode = 1;
    });
}

function line({ check, status, detail, remedy }: Finding): string {
  const [colour, mark] = MARKS[status];
  const finding = `${styled(colour, mark)} ${styled("bold", check.padEnd(CHECK_WIDTH))} ${plain(detail)}`;
  return remedy ? `${finding}\n${" ".repeat(CHECK_WIDTH + 3)}${styled("dim", `→ ${plain(remedy)}`)}` : finding;
}

/** A check that throws has found a problem, to which `remedy` applies. */
async function examine(
  check: string,
  look: () => Verdict[] | Promise<Verdict[]>,
  remedy?: string,
): Promise<Finding[]> {
  try {
    return (await look()).map((verdict) => ({ check, ...verdict }));
  } catch (error) {
    return [{ check, ...problem(messageOf(error), remedy) }];
  }
}

/** Of a server that is named by URL, only what it tells can be checked. A root that does not exist is not made. */
async function examineAll(options: ConnectOptions): Promise<Finding[]> {
  if (remoteUrlOf(options)) return await examineRunning(options);
  const root = rootOf(options);
  let settings: Settings | undefined;
  const basics = [
    ...await examine("Folder", () => folder(root), "Give a --root that you can write to"),
    ...await examine("Settings", async () => {
      const loaded = await loadSettings(root, Deno.env.toObject());
      await readToml(join(root, "ome.toml"));
      settings = loaded.settings;
      const source = statOrNull(join(root, "everos.toml"))
        ? "everos.toml is sound"
        : "The defaults; `everkeep init` writes them out";
      return loaded.warnings.length > 0 ? loaded.warnings.map((warning) => note(warning)) : [ok(source)];
    }, "`everkeep init --print` shows every setting, explained"),
  ];
  if (!settings || basics.some(({ status }) => status === "problem")) return basics;
  const holder = await findHolder(root);
  const url = holder && !holder.borrowed ? holder.url : null;
  const serving = await examine("Server", () => url ? [ok(`Running at ${url}`)] : readyToServe(root, settings!.api));
  const running = statOrNull(root) ? examineRunning(options) : Promise.resolve([]);
  const isEmbedderKnown = url !== null && (await running).some(({ check }) => check === "Embedder");
  return [...basics, ...serving, ...await examineProviders(settings, isEmbedderKnown), ...await running];
}

async function examineRunning(options: ConnectOptions): Promise<Finding[]> {
  await using client = connect(options);
  let health: Health;
  try {
    health = await client.health();
  } catch (error) {
    return [{ check: "Memory", ...problem(messageOf(error)) }];
  }
  return [
    // A root that this command has opened has embedded nothing.
    ...client.holdsRoot() ? [] : await examine("Embedder", () => embedderInUse(health)),
    ...await examine("Files", () => files(client)),
    ...await examine("Work", () => work(health)),
  ];
}

function folder(root: string): Verdict[] {
  let nearest = root;
  while (!statOrNull(nearest)) nearest = dirname(nearest);
  const { isDirectory, mode } = Deno.statSync(nearest);
  if (!isDirectory) throw new Error(`${nearest} is a file`);
  accessSync(nearest, constants.W_OK);
  if (nearest !== root) return [ok(`${root} will be made when it is first used`)];
  const isShared = Deno.build.os !== "windows" && (mode! & 0o004) !== 0;
  return [isShared ? note(`${root} can be read by every user of this machine`, `chmod 700 ${root}`) : ok(root)];
}

function readyToServe(root: string, { host, port }: Settings["api"]): Verdict[] {
  if (!isLoopback(host)) {
    const hasKeys = readKeys(root).length > 0;
    return [hasKeys ? ok("Not running") : problem(`Serving on ${host} needs a key`, "Run `everkeep keys create`")];
  }
  try {
    Deno.listen({ hostname: host, port }).close();
    return [ok(`Not running; \`everkeep server start\` will serve on port ${port}`)];
  } catch {
    return [note(`Not running, and port ${port} is taken`, "Give `everkeep server start` another --port")];
  }
}

/** Asks each configured provider one small question, with no stored text in it. */
async function examineProviders(settings: Settings, isEmbedderKnown: boolean): Promise<Finding[]> {
  const { embedding, llm, multimodal, rerank } = settings;
  const mend = (section: string): string => `Check base_url, api_key and model under [${section}] in everos.toml`;
  const noChat = note(
    "None is set, so episodes are kept word for word, with no facts, profiles or skills",
    "For those, set api_key under [llm] in everos.toml, or base_url for a local model",
  );
  const findings = await Promise.all([
    examine("Embedder", () => embedder(embedding, isEmbedderKnown), mend("embedding")),
    examine("Chat model", () => chatModel(llm, [noChat]), mend("llm")),
    examine("Vision model", () => chatModel({ ...multimodal, section: "multimodal" }, []), mend("multimodal")),
    examine("Reranker", () => reranker(rerank), mend("rerank")),
  ]);
  return findings.flat();
}

/** A server may have other settings than this command. One that has had nothing to embed cannot tell. */
function embedderInUse({ index, cascade }: Health): Verdict[] {
  if (!index.healthy) return index.reasons.map((reason) => problem(reason));
  const hasEmbedded = cascade.index_rows.source > 0 && index.pending_vectors === 0;
  return hasEmbedded ? [ok("The server has a vector for every passage")] : [];
}

/** Loading a local model takes longer than all other checks, so a server's word for it is taken. */
async function embedder(settings: Settings["embedding"], isKnown: boolean): Promise<Verdict[]> {
  const model = createEmbedder({ ...settings, timeout_seconds: PATIENCE_SECONDS });
  const isLocal = model.id.startsWith("local:");
  const name = isLocal ? model.id.slice("local:".length).replace(/:(?:mean|cls):.*/s, "") : settings.model;
  try {
    if (isLocal && isKnown) return [];
    if (isLocal && platformProblem()) return [problem(`Search uses keywords only: ${model.problem}`)];
    if (isLocal && model.problem) {
      const remedy = "The first start fetches it; behind a firewall, set HF_ENDPOINT to a mirror";
      return [note(`${name} is not downloaded yet`, remedy)];
    }
    const [encoding] = await model.encodePassages(["Are you there?"]);
    return [ok(`${name} answers${isLocal ? ", in process," : ""} with ${encoding!.vector.length} dimensions`)];
  } catch (cause) {
    throw model.problem ? new Error(`Search uses keywords only: ${model.problem}`, { cause }) : cause;
  } finally {
    await model.close();
  }
}

async function chatModel(settings: ChatSettings, whenUnset: Verdict[]): Promise<Verdict[]> {
  const model = createChatModel({ ...settings, timeout_seconds: PATIENCE_SECONDS });
  if (!model) return whenUnset;
  await model.ask(CANARY);
  return [ok(`${settings.model} answers`)];
}

async function reranker(settings: Settings["rerank"]): Promise<Verdict[]> {
  const rerank = createReranker({ ...settings, timeout_seconds: PATIENCE_SECONDS });
  await rerank?.score("Are you there?", ["I am."]);
  return rerank ? [ok(`${settings.model} answers`)] : [];
}

async function files(client: Client): Promise<Verdict[]> {
  const { records, problems, failures, damaged_files, pending_vectors } = await client.cascadeStatus({ wait: true });
  const kept = `${counted(records.episode ?? 0, "episode")} and ${counted(records.atomic_fact ?? 0, "fact")}`;
  return [
    ok(damaged_files === 0 ? `${kept}; every file is sound` : `${kept} can be read`),
    ...problems.slice(0, FILES_SHOWN).map(({ file, line, message }) =>
      problem(`${file}, line ${line}: ${message}`, "Mend it in an editor; it is read again as soon as it is saved")
    ),
    ...problems.length > FILES_SHOWN
      ? [problem(`${counted(damaged_files, "file")} in all`, "`everkeep cascade status` lists them")]
      : [],
    ...failures.slice(0, FILES_SHOWN).map((failure) => problem(failure, "Check the permissions and the free space")),
    ...pending_vectors > 0
      ? [note(`${counted(pending_vectors, "passage")} still to embed, found by keyword meanwhile`)]
      : [],
  ];
}

/** Every other part of `/health` that gives a verdict. */
function work({ cascade: _shownUnderFiles, index: _shownUnderEmbedder, ome, ...parts }: Health): Verdict[] {
  const reasons = Object.values(parts).flatMap((part) => (part as { reasons?: string[] } | null)?.reasons ?? []);
  const remedy = "`everkeep runs --status dead_letter` says why, and `everkeep runs --retry RUN` tries again";
  const problems = [
    ...ome.reasons.map((reason) => problem(reason, ome.dead_letters > 0 ? remedy : undefined)),
    ...reasons.map((reason) => problem(reason)),
  ];
  return problems.length > 0 ? problems : [ok(`Nothing has failed; ${counted(ome.queued + ome.running, "run")} to do`)];
}
