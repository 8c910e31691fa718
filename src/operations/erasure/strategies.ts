// The runs behind an erasure: the one that erases, the compaction after it, and the task that waits for both.

import { type Owner, type Scope, scopeKey } from "../../memory/owner.ts";
import type { Run } from "../../ome/run.ts";
import type { Strategy } from "../../ome/strategy.ts";
import { dropExpiries } from "../../store/catalogue/expiries.ts";
import { blankRun, progressOf } from "../../store/runs/history.ts";
import { namelessLabel } from "../../store/runs/listing.ts";
import { readProperty, writeProperty } from "../../store/sql/properties.ts";
import { unavailable } from "../../support/errors.ts";
import { digest } from "../../support/hash.ts";
import type { Labels } from "../../support/triggers.ts";
import type { Services } from "../services.ts";
import { type Counts, sumOf } from "./counts.ts";
import { Erasure } from "./erasure.ts";
import { stepsUnder } from "./journal.ts";
import { retractOutdated } from "./retraction.ts";
import type { Expired, Target } from "./target.ts";

export const PATIENCE_MS = 50_000;
const NEXT_COMPACTION = "next compaction after expiry";
/** Messages may expire all day long, and writers wait during a compaction, so a long one is followed by a long rest. */
const EXPIRY_REST = { freeMs: 500, factor: 50, maxMs: 3_600_000 };

export interface ErasureRequest {
  targets: Target[];
  /** The id of the task that confirms the purge. */
  taskId: string;
  /** Which keys may follow that task: those that reach this scope, or this one owner. */
  scope: Scope | null;
  caller: Owner | null;
}

interface Order extends Pick<ErasureRequest, "targets" | "taskId"> {
  labels: Labels;
}

interface Confirmation {
  counts: Counts;
  labels: Labels;
}

const ERASING = { triggers: [], pool: "erasure", maxRetries: Infinity };

/** Its payload is null once it has erased that too. */
const eraseMemory: Strategy<Order | null, Services> = {
  name: "erase_memory",
  description: "Takes erased memory out of buffers, files, runs and indexes",
  ...ERASING,
  timeoutMs: 0,

  async execute(run, services): Promise<void> {
    if (!run.payload) return;
    const { targets, taskId, labels } = run.payload;
    const counts = await eraseEach(run, services, targets);
    await run.transaction("forget what was erased", async (tx) => {
      await blankRun(tx.sql, run.id);
      const after = [await services.scheduler.enqueue(tx, compactJournal, null)];
      const task = { id: taskId, taskType: "memory_delete", after };
      await services.scheduler.enqueue(tx, confirmErasure, { counts, labels }, task);
    });
  },
};

export const eraseExpired: Strategy<Expired | null, Services> = {
  name: "erase_expired",
  description: "Erases messages that are past their expires_at or the retention period",
  ...ERASING,
  // A pool of its own, so that a day's expiries hold up no request to erase.
  pool: "expiry",
  timeoutMs: 0,
  key: (target) => `expiry:${digest(JSON.stringify({ ...target, now: 0, saidBefore: 0 }))}`,
  coalesce: true,

  async execute(run, services): Promise<void> {
    const target = run.payload;
    if (!target) return;
    const counts = await eraseEach(run, services, [target]);
    await run.transaction("forget what was erased", async (tx) => {
      await blankRun(tx.sql, run.id);
      if ("session" in target) await dropExpiries(tx.sql, target.session, target.now);
      if (!Object.values(counts).some(Boolean)) return;
      const delayMs = Math.max(0, Number(await readProperty(tx.sql, NEXT_COMPACTION) ?? 0) - services.clock.now());
      await services.scheduler.enqueue(tx, compactAfterExpiry, null, { delayMs });
    });
  },
};

const compactJournal: Strategy<null, Services> = {
  name: "compact_journal",
  description: "Rewrites the database's files without the rows that were erased",
  ...ERASING,
  key: () => "compaction",
  coalesce: true,
  execute: (_run, { database }) => database.compact(),
};

const compactAfterExpiry: Strategy<null, Services> = {
  ...compactJournal,
  name: "compact_after_expiry",
  key: () => "compaction after expiry",

  async execute(_run, { database, clock }): Promise<void> {
    const started = performance.now();
    await database.compact();
    const { freeMs, factor, maxMs } = EXPIRY_REST;
    const next = clock.now() + Math.round(Math.min(factor * (performance.now() - started - freeMs), maxMs));
    await database.write(({ sql }) => writeProperty(sql, NEXT_COMPACTION, String(next)));
  },
};

/** The milestone behind a deletion's task. */
const confirmErasure: Strategy<Confirmation, Services> = {
  name: "confirm_erasure",
  triggers: [],
  labels: ({ labels }) => labels,
};

export const ERASURE_STRATEGIES = [
  retractOutdated,
  eraseMemory,
  eraseExpired,
  compactJournal,
  compactAfterExpiry,
  confirmErasure,
];

/** Resolves when the targets are gone from every read and every file but the database's, which the task confirms. */
export async function erase(services: Services, { targets, taskId, scope, caller }: ErasureRequest): Promise<Counts> {
  const { database, scheduler } = services;
  const labels = { scope: scope ? scopeKey(scope) : undefined, owner: caller ? namelessLabel(caller) : undefined };
  const runId = await database.write((tx) => scheduler.enqueue(tx, eraseMemory, { targets, taskId, labels }));
  await scheduler.outcomeOf([runId], PATIENCE_MS);

  const task = await progressOf(database.sql, taskId);
  if (task) return (task.payload as Confirmation).counts;
  const cause = (await progressOf(database.sql, runId))?.error ?? "it is taking long";
  throw unavailable(`The erasure is not finished, and goes on by itself: ${cause}`);
}

async function eraseEach(run: Run<unknown>, services: Services, targets: readonly Target[]): Promise<Counts> {
  await services.cascade.ready;
  const counts: Counts[] = [];
  for (const [at, target] of targets.entries()) {
    counts.push(await new Erasure(services, stepsUnder(`erasure ${at}`, run), target).carryOut());
  }
  return sumOf(counts);
}
