import { join } from "node:path";
import { STRATEGIES } from "../strategies/mod.ts";
import { OmeFile } from "./ome/ome_file.ts";
import { ThreadRunner } from "./ome/runners.ts";
import { Scheduler } from "./ome/scheduler.ts";
import type { AnyStrategy } from "./ome/strategy.ts";
import { Retention } from "./operations/erasure/retention.ts";
import { ERASURE_STRATEGIES } from "./operations/erasure/strategies.ts";
import { KNOWLEDGE_STRATEGIES } from "./operations/knowledge/ingestion.ts";
import { moveIn } from "./operations/portability/everos/move_in.ts";
import type { Services } from "./operations/services.ts";
import { SERVER_CALLS } from "./operations/work/attempt_server.ts";
import {
  labelsIn,
  runnerInThisThread,
  StrategyLoader,
  type StrategyRunner,
} from "./operations/work/strategy_loader.ts";
import { awaitEpisodes } from "./operations/work/tasks.ts";
import { createChatModel } from "./providers/models/chat.ts";
import { createEmbedder, type Embedder } from "./providers/models/embedder.ts";
import { PromptSlots } from "./providers/models/prompts.ts";
import { createReranker } from "./providers/models/reranker.ts";
import { Parser } from "./providers/parsers/parser.ts";
import { Indexes, SHARD_COUNT } from "./search/shards/indexes.ts";
import { inThisThread, type ShardRunner, ShardThreads } from "./search/shards/threads.ts";
import { openVectorBackend } from "./search/vectors/backends.ts";
import { VectorBackfill } from "./search/vectors/vector_backfill.ts";
import { Sessions } from "./sessions/sessions.ts";
import { Cascade } from "./store/cascade/cascade.ts";
import { someOwners } from "./store/catalogue/catalogue.ts";
import { tombstoneExpiry } from "./store/catalogue/tombstones.ts";
import { changeFeedOf } from "./store/changes.ts";
import { Directory } from "./store/directory.ts";
import { Keyring } from "./store/keys/keyring.ts";
import { defaultBudget, MemoryBudget } from "./store/memory_budget.ts";
import { MemoryReader } from "./store/reader.ts";
import { Folders } from "./store/root/folders.ts";
import { migrateMarkdown } from "./store/root/format.ts";
import { lockRoot } from "./store/root/root_lock.ts";
import { openJournal } from "./store/sql/journal.ts";
import { Uploads } from "./store/uploads/uploads.ts";
import { MemoryWriter } from "./store/writer.ts";
import { type Clock, systemClock } from "./support/clock.ts";
import type { Probe } from "./support/probe.ts";
import { Routine } from "./support/routine.ts";
import { sweepScratch } from "./support/scratch.ts";
import type { Settings } from "./support/settings/schema.ts";
import { startTelemetry } from "./support/telemetry/telemetry.ts";

const SHUTDOWN_GRACE_MS = 5000;
const WARM_UP_DELAY_MS = 250;
/** Parsed records take about this many bytes of memory for each byte of markdown. */
const MEMORY_PER_BYTE = 2.5;

export interface EverkeepOptions {
  root: string;
  settings: Settings;
  clock?: Clock;
  /** An embedder that is passed in stays its caller's to start and close. */
  embedder?: Embedder;
  /** Likewise. */
  shardThreads?: ShardRunner;
  /** Where the built-in strategies run. By default, in a thread of this server's own. */
  runner?: StrategyRunner;
  /** Beside the built-in ones, or in place of those with their names. */
  strategies?: AnyStrategy<Services>[];
  /** For a command that is about to end: vectors are left to the first search that needs them. */
  skipsBackfill?: boolean;
  probe?: Probe;
}

export interface Everkeep extends Services, AsyncDisposable {
  /** Lets runs under way go on for `graceMs`. Whatever is left resumes at the next start. */
  close(graceMs?: number): Promise<void>;
}

/** Opens a root and starts its background work. */
export async function openEverkeep(options: EverkeepOptions): Promise<Everkeep> {
  // Closes in reverse order, also when opening fails half way.
  await using parts = new AsyncDisposableStack();
  let graceMs = 0;

  const services = await wire(options, parts);
  await resume(services);
  if (!options.embedder) await warmUp(services, parts);
  await startWork(services, parts, () => graceMs);
  if (!options.skipsBackfill) parts.use(services.backfill.routine.start());

  const running = parts.move();
  const close = (grace = SHUTDOWN_GRACE_MS): Promise<void> => {
    graceMs = grace;
    return running.disposeAsync();
  };
  return { ...services, close, [Symbol.asyncDispose]: () => close() };
}

export function createShardThreads(): ShardThreads {
  return new ShardThreads(import.meta.resolve("./operations/shard_worker.ts"));
}

/** The worker of the built-in strategies, which starts when one has a run. Servers can share it. */
export function createStrategyThread(): StrategyRunner & Disposable {
  return new ThreadRunner(new URL("../strategies/worker.ts", import.meta.url), SERVER_CALLS);
}

/** For a process that has no requests to protect, and would often end before a worker had started. */
export function withoutWorkers(): Pick<EverkeepOptions, "runner" | "shardThreads"> {
  return {
    runner: runnerInThisThread(STRATEGIES),
    shardThreads: inThisThread(() => import("./operations/shard_worker.ts")),
  };
}

/** Makes every part, from the store outwards. None of them does anything yet. */
async function wire(options: EverkeepOptions, parts: AsyncDisposableStack): Promise<Services> {
  const { root, settings, clock = systemClock, probe } = options;
  const store = await openStore(options, parts);
  const { database, folders } = store;
  const telemetry = parts.use(await startTelemetry(settings.observability, clock));

  const embedder = options.embedder ?? parts.adopt(createEmbedder(settings.embedding), (made) => made.close());
  const backend = parts.use(await openVectorBackend(settings, folders, embedder.id));
  const threads = options.shardThreads ?? parts.use(createShardThreads());
  const indexes = parts.use(
    new Indexes({ database, folders, reader: store.reader, settings, clock, embedder, threads }),
  );

  const runner = options.runner ?? parts.use(createStrategyThread());
  const loader = parts.use(new StrategyLoader({ root, builtIn: STRATEGIES, runner, services: () => services }));
  const scheduler: Scheduler<Services> = new Scheduler({
    database,
    clock,
    probe,
    labelsOfEvent: labelsIn,
    strategies: [
      ...loader.defaults(),
      awaitEpisodes,
      ...KNOWLEDGE_STRATEGIES,
      ...ERASURE_STRATEGIES,
      ...options.strategies ?? [],
    ],
    observe: telemetry.attempt.bind(telemetry),
    services: () => services,
    maxConcurrent: settings.ome.max_concurrent_runs,
    timeoutMs: settings.ome.run_timeout_seconds * 1000,
    timezone: settings.memory.timezone,
    retentionMs: retentionOf(settings),
  });
  const [emit, settle] = [scheduler.emit.bind(scheduler), scheduler.settle.bind(scheduler)];
  const writer = new MemoryWriter({ ...store, clock, probe, settle });
  const prompts = new PromptSlots(root);

  const services: Services = {
    ...store,
    settings,
    clock,
    telemetry,
    embedder,
    indexes,
    scheduler,
    writer,
    prompts,
    directory: new Directory(database, folders, settings.memory.timezone),
    keyring: new Keyring(root, clock),
    cascade: new Cascade({ ...store, writer, clock, settings: settings.cascade, settle }),
    sessions: new Sessions({ database, clock, limits: settings.boundary_detection, emit }),
    omeFile: new OmeFile({
      path: join(root, "ome.toml"),
      clock,
      registry: scheduler.registry,
      make: loader.make.bind(loader),
    }),
    backfill: new VectorBackfill({ database, folders, indexes, embedder, backendId: backend.id, clock }),
    chat: createChatModel(settings.llm, clock),
    reranker: createReranker(settings.rerank),
    parser: parts.use(
      new Parser({
        settings,
        prompts,
        multimodal: createChatModel({ ...settings.multimodal, section: "multimodal" }, clock),
      }),
    ),
    retention: new Retention(() => services, clock, settings.memory.retention_days),
    uploads: new Uploads(join(folders.state, "uploads"), clock, settings.multimodal.max_stored_upload_bytes),
    exchangeProblems: new Map(),
  };
  return services;
}

async function openStore(
  { root, settings }: EverkeepOptions,
  parts: AsyncDisposableStack,
): Promise<Pick<Services, "folders" | "database" | "reader">> {
  const isShared = settings.database.url !== "";
  const folders = new Folders(root, isShared);
  parts.use(lockRoot(folders, isShared));
  await migrateMarkdown(root);
  const database = await openJournal(folders, settings.database, parts);
  const reader = new MemoryReader({
    feed: changeFeedOf(database),
    folders,
    zone: settings.memory.timezone,
    budget: MemoryBudget.of(settings.index.memory_budget_mb * 2 ** 20 || defaultBudget(), 1 + SHARD_COUNT),
    memoryPerByte: MEMORY_PER_BYTE,
  });
  return { folders, database, reader };
}

/** Picks up what the last process left: its runs, its vectors and its unfinished commits. */
async function resume({ omeFile, database, scheduler, backfill, writer }: Services): Promise<void> {
  await omeFile.load();
  await Promise.all([database.shared || scheduler.reclaimAll(), backfill.adoptEmbedder(), writer.recover()]);
}

/** A local model and the shards take memory and a moment, so they wait for the first answers and for something to search. */
async function warmUp({ embedder, indexes, database }: Services, parts: AsyncDisposableStack): Promise<void> {
  embedder.start();
  const owners = await someOwners(database.sql, SHARD_COUNT * 4);
  const load = (): void => {
    if (owners.length > 0 && embedder.isLocal) embedder.encodeQuery("").catch(() => {});
    for (const owner of owners) indexes.shardOf(owner);
  };
  parts.adopt(setTimeout(load, WARM_UP_DELAY_MS), clearTimeout);
}

async function startWork(services: Services, parts: AsyncDisposableStack, graceMs: () => number): Promise<void> {
  const { scheduler, cascade, sessions, uploads, omeFile, database, clock, settings } = services;
  scheduler.start();
  parts.defer(() => scheduler.stop(graceMs()));
  await cascade.start();
  parts.defer(() => cascade.stop());
  await moveIn(services);
  const tombstones = tombstoneExpiry(database, clock, retentionOf(settings));
  const scratch = new Routine("Removing what killed processes left", clock, 3_600_000, sweepScratch);
  const upkeep = [sessions.idleSweep, uploads.expiry, omeFile.routine, tombstones, scratch];
  for (const routine of [...upkeep, ...services.retention.routines]) parts.use(routine.start());
}

/** How long finished runs and tombstones are kept. */
function retentionOf({ memorize }: Settings): number {
  return memorize.async_queue.row_retention_hours * 3_600_000;
}
