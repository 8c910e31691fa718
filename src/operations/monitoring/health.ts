// What the server says of itself: to an operator, to any caller, and to a load balancer.

import { z } from "zod";
import { damageIn } from "../../store/cascade/report.ts";
import { countDamagedFiles } from "../../store/catalogue/owners.ts";
import { storageProblem } from "../../store/root/storage_check.ts";
import { countRuns, countTasks, type OpenRuns, openRuns } from "../../store/runs/counts.ts";
import { countByStatus } from "../../store/runs/listing.ts";
import { compactionFailure } from "../../store/sql/compaction.ts";
import { unavailable } from "../../support/errors.ts";
import { VERSION } from "../../support/version.ts";
import { defineOperation, withinGrant } from "../operation.ts";
import type { Services } from "../services.ts";
import { queueState } from "../work/tasks.ts";

const FILES_SHOWN = 20;

const verdict = { healthy: z.boolean(), reasons: z.array(z.string()) };

const partsSchema = z.object({
  storage: z.object(verdict),
  index: z.object({ ...verdict, pending_vectors: z.int() }),
  llm: z.object({
    ...verdict,
    episodes: z.enum(["narrative", "verbatim"]).describe("What new episodes are at present"),
    awaiting_upgrade: z.int().describe("Verbatim episodes that will be rewritten unaided"),
  }),
  proxy: z.object(verdict),
  cascade: z.object({
    ...verdict,
    pending: z.int(),
    failed_permanent: z.int().describe("Files that a person has to mend"),
    failed_retryable: z.int().describe("Owners whose files could not be checked this time"),
    drain_consecutive_failures: z.int(),
    unrecoverable_total: z.int(),
    optimize_failure_streak: z.int(),
    prune_stale_seconds: z.number(),
    index_rows: z.record(z.string(), z.int()).describe("Records of each kind, as of the last scan"),
    index_emptied: z.boolean(),
  }),
  ome: z.object({
    ...verdict,
    queued: z.int(),
    running: z.int(),
    dead_letters: z.int(),
    paused_strategies: z.array(z.string()),
  }),
  memorize_queue: z.object({
    ...verdict,
    loop_alive: z.boolean(),
    accepting: z.boolean(),
    pending: z.int(),
    oldest_pending_age_s: z.number().nullable(),
    failed: z.int(),
    loop_restarts: z.int(),
    last_loop_error_at: z.string().nullable(),
  }),
});

type Parts = z.output<typeof partsSchema>;

export const health = defineOperation({
  summary: "Say what works and what is waiting",
  access: "read",
  input: z.object({}),
  output: z.object({
    status: z.literal("ok"),
    version: z.string(),
    capabilities: z.record(z.enum(["llm", "embed", "rerank", "multimodal_llm", "parser"]), z.boolean()),
    disabled_features: z.array(z.string()),
    ...partsSchema.shape,
  }),

  async run(_input, { services }) {
    const { chat, parser, reranker } = services;
    const parts = await healthOfParts(services, { namesPaths: true });
    const hasVectors = parts.index.healthy;
    return {
      status: "ok" as const,
      version: VERSION,
      capabilities: {
        llm: chat !== null,
        embed: hasVectors,
        rerank: reranker !== null,
        multimodal_llm: parser.hasModel,
        parser: true,
      },
      disabled_features: [
        ...hasVectors ? [] : ["vector_search", "hybrid_search"],
        ...chat ? [] : ["agentic_search", "reflection", "skill_extraction"],
        ...parser.hasModel ? [] : ["picture_description", "audio_transcription"],
      ],
      ...parts,
    };
  },
});

/** What every caller feels of a part's trouble. Its own reasons name paths, hosts and other people's files. */
const EFFECTS = {
  storage: "The server has trouble with its storage",
  index: "Search by meaning is impaired",
  llm: "The chat model is not working as it should, so episodes, facts and profiles may be late",
  memorize_queue: "The queue is full, so adds may be refused",
} as const;

export const ownHealth = defineOperation({
  summary: "Say what works and what is waiting, as far as the caller's key reaches",
  access: "read",
  input: z.object({}),
  output: z.object({
    ...verdict,
    queued: z.int(),
    running: z.int(),
    dead_letters: z.int(),
  }),
  reach: withinGrant,

  async run(_input, { grant, services }) {
    const { sql } = services.database;
    const parts = await healthOfParts(services, { namesPaths: false });
    const runs = await countByStatus(sql, { grant, isTask: false, statuses: ["queued", "running", "dead_letter"] });
    const count = (status: string): number => runs.find((row) => row.status === status)?.count ?? 0;
    const [dead, damaged] = [count("dead_letter"), await countDamagedFiles(sql, grant)];
    const reasons = [
      ...Object.entries(EFFECTS).filter(([part]) => !parts[part as keyof typeof EFFECTS].healthy)
        .map(([, effect]) => `${effect}. A key to the whole server is told why`),
      ...damaged > 0
        ? [`${damaged} of your markdown files cannot be read whole. A key to the whole server is told which`]
        : [],
      ...dead > 0 ? [`${dead} of your runs gave up. An admin key can retry or dismiss them`] : [],
    ];
    return { ...verdictOn(reasons), queued: count("queued"), running: count("running"), dead_letters: dead };
  },
});

export const ready = defineOperation({
  summary: "Tell a load balancer whether this node can serve: 503 while it cannot store memory",
  access: "public",
  input: z.object({}),
  output: z.object({ status: z.literal("ready") }),

  async run(_input, { services }) {
    // Anybody may ask, and the problem names paths.
    if (await storageProblem(services)) throw unavailable("This node cannot store memory; /health says why");
    return { status: "ready" as const };
  },
});

async function healthOfParts(services: Services, { namesPaths }: { namesPaths: boolean }): Promise<Parts> {
  const storage = await storageHealth(services);
  try {
    return {
      storage,
      index: await indexHealth(services),
      llm: await chatHealth(services),
      proxy: verdictOn([...services.exchangeProblems.values()]),
      cascade: await cascadeHealth(services),
      ome: await omeHealth(services),
      memorize_queue: await queueHealth(services),
    };
  } catch (error) {
    // The other parts are read from the journal, whose own error would name neither the cause nor the remedy.
    throw storage.healthy ? error : unavailable(namesPaths ? storage.reasons[0] : EFFECTS.storage);
  }
}

function verdictOn(reasons: string[]): { healthy: boolean; reasons: string[] } {
  return { healthy: reasons.length === 0, reasons };
}

async function storageHealth(services: Services): Promise<Parts["storage"]> {
  const problem = await storageProblem(services);
  if (problem) return verdictOn([problem]);
  const failure = await compactionFailure(services.database.sql);
  return verdictOn(
    failure ? [`Erased text is still in the database's files, which cannot be rewritten: ${failure}`] : [],
  );
}

async function indexHealth({ embedder, indexes, backfill }: Services): Promise<Parts["index"]> {
  const problem = embedder.problem ?? indexes.backendProblem;
  return {
    ...verdictOn([
      ...problem ? [`Search uses keywords only: ${problem}`] : [],
      ...embedder.languageProblem ? [`Other languages are searched by keyword only: ${embedder.languageProblem}`] : [],
    ]),
    pending_vectors: await backfill.pending(),
  };
}

async function chatHealth({ chat, parser, reranker, prompts, database }: Services): Promise<Parts["llm"]> {
  return {
    ...verdictOn([chat?.problem ?? [], parser.modelProblem ?? [], reranker?.problem ?? [], prompts.problems].flat()),
    episodes: chat && !chat.problem ? "narrative" : "verbatim",
    awaiting_upgrade: await countRuns(database.sql, ["upgrade_episode"], ["queued", "running"]),
  };
}

async function cascadeHealth({ cascade, database, folders }: Services): Promise<Parts["cascade"]> {
  const { files, problems } = await damageIn(database.sql, folders, FILES_SHOWN);
  const reasons = [
    ...problems.map(({ file, line, message }) => `${file}: line ${line}: ${message}`),
    ...[...cascade.failures.values()].slice(0, FILES_SHOWN),
  ];
  return {
    ...verdictOn(reasons),
    pending: cascade.pending,
    failed_permanent: files,
    failed_retryable: cascade.failures.size,
    index_rows: cascade.counts,
    // These describe EverOS's indexer and its tables, which have no counterpart here. Its clients expect them.
    drain_consecutive_failures: 0,
    unrecoverable_total: 0,
    optimize_failure_streak: 0,
    prune_stale_seconds: 0,
    index_emptied: false,
  };
}

async function omeHealth(services: Services): Promise<Parts["ome"]> {
  const { database, scheduler, omeFile } = services;
  const open = [...await openRuns(database.sql, [])];
  const total = (status: keyof OpenRuns): number => open.reduce((sum, [, counts]) => sum + counts[status], 0);
  const reasons = [
    ...omeFile.problems,
    ...open.filter(([, { dead_letter }]) => dead_letter > 0).map(([name, { dead_letter }]) =>
      `${name} gave up on ${dead_letter} of its runs; retry or cancel those in /api/v2/ome/runs?status=dead_letter`
    ),
  ];
  return {
    ...verdictOn(reasons),
    queued: total("queued"),
    running: total("running"),
    dead_letters: total("dead_letter"),
    paused_strategies: scheduler.pausedStrategies(),
  };
}

async function queueHealth({ database: { sql }, settings, clock }: Services): Promise<Parts["memorize_queue"]> {
  const { pending, oldest } = await queueState(sql);
  const accepting = pending < settings.memorize.async_queue.max_pending_total;
  return {
    ...verdictOn(accepting ? [] : ["The queue is full"]),
    accepting,
    pending,
    oldest_pending_age_s: oldest === null ? null : (clock.now() - oldest) / 1000,
    failed: await countTasks(sql, ["dead_letter"]),
    // The queue has no loop of its own that could die or restart: its tasks are runs.
    loop_alive: true,
    loop_restarts: 0,
    last_loop_error_at: null,
  };
}
