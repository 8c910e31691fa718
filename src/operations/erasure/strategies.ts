import { namelessLabel } from "../access/visible_runs.ts";
import { type Owner, type Scope, scopeKey } from "../../memory/owner.ts";
import type { Labels, Strategy } from "../../ome/strategy.ts";
import type { Services } from "../services.ts";
import type { Transaction } from "../../store/sql/database.ts";
import { unavailable } from "../../support/errors.ts";
import { type Counts, sumOf } from "./counts.ts";
import { Erasure } from "./erasure.ts";
import { stepsUnder } from "./steps.ts";
import type { Target } from "./target.ts";

const PATIENCE_MS = 50_000;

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

/** Its payload is null once it has erased that too. */
const eraseMemory: Strategy<Order | null, Services> = {
  name: "erase_memory",
  description: "Takes erased memory out of buffers, files, runs and indexes",
  triggers: [],
  pool: "erasure",
  maxRetries: Infinity,
  timeoutMs: 0,

  async execute(run, services): Promise<void> {
    if (!run.payload) return;
    const { targets, taskId, labels } = run.payload;
    await services.cascade.ready;
    const counts: Counts[] = [];
    for (const [at, target] of targets.entries()) {
      counts.push(await new Erasure(services, stepsUnder(`target ${at}`, run), target).carryOut());
    }
    await run.transaction("forget what was erased", async (tx) => {
      await tx.sql.deleteFrom("steps").where("run_id", "=", run.id).execute();
      await tx.sql.updateTable("runs").set({ payload: "null", error: null, attempt_errors: null }).where(
        "id",
        "=",
        run.id,
      )
        .execute();
      const after = [await queueCompaction(services, tx)];
      const task = { id: taskId, taskType: "memory_delete", after };
      await services.scheduler.enqueue(tx, confirmErasure, { counts: sumOf(counts), labels }, task);
    });
  },
};

const compactJournal: Strategy<null, Services> = {
  name: "compact_journal",
  description: "Rewrites the database's files without the rows that were erased",
  triggers: [],
  pool: "erasure",
  maxRetries: Infinity,
  key: () => "compaction",
  coalesce: true,
  execute: (_run, { database }) => database.compact(),
};

/** The milestone behind a deletion's task. */
const confirmErasure: Strategy<Confirmation, Services> = {
  name: "confirm_erasure",
  triggers: [],
  labels: ({ labels }) => labels,
};

export const ERASURE_STRATEGIES = [eraseMemory, compactJournal, confirmErasure];

/** Returns the id of the run after which the database holds no trace of the rows deleted so far. */
export function queueCompaction({ scheduler }: Services, tx: Transaction): Promise<string> {
  return scheduler.enqueue(tx, compactJournal, null);
}

/** Resolves when the targets are gone from every read and every file but the database's, which the task confirms. */
export async function erase(services: Services, { targets, taskId, scope, caller }: ErasureRequest): Promise<Counts> {
  const { database, scheduler } = services;
  const labels = { scope: scope ? scopeKey(scope) : undefined, owner: caller ? namelessLabel(caller) : undefined };
  const runId = await database.write((tx) => scheduler.enqueue(tx, eraseMemory, { targets, taskId, labels }));
  await scheduler.outcomeOf([runId], PATIENCE_MS);

  const runs = await database.sql.selectFrom("runs").select(["id", "payload", "error"])
    .where("id", "in", [runId, taskId]).execute();
  const task = runs.find(({ id }) => id === taskId);
  if (task) return (JSON.parse(task.payload) as Confirmation).counts;
  const cause = runs[0]?.error ?? "it is taking long";
  throw unavailable(`The erasure is not finished, and goes on by itself: ${cause}`);
}
