import { makeReady } from "../store/runs/claims.ts";
import {
  addDependencies,
  countDown,
  type End,
  type Ending,
  endRun,
  insertRun,
  joinLine,
  leaveLine,
  moveLine,
  type NewRun,
  placeRun,
  promoteNext,
  type QueueState,
  reopenRun,
  replacePayload,
  takeWaiters,
  waitingRun,
} from "../store/runs/queue.ts";
import { dropResults } from "../store/runs/steps.ts";
import type { Sql, Transaction } from "../store/sql/database.ts";
import type { Clock } from "../support/clock.ts";
import { randomHex } from "../support/hash.ts";
import { log } from "../support/log.ts";
import type { AnyStrategy } from "./strategy.ts";

/** Each pool has places of its own, so that slow background runs never hold up a caller. */
export const POOLS = { urgent: "urgent", awaited: "awaited", background: "background" } as const;

export interface EnqueueOptions {
  id?: string;
  /** The name of the event that started it. */
  event?: string;
  /** A caller is waiting for it now. */
  urgent?: boolean;
  /** Callers can follow it as a task. */
  taskType?: string;
  /** It starts when these runs have succeeded, and fails if one of them does not. */
  after?: readonly string[];
  /** In place of the strategy's. */
  delayMs?: number;
  /** Record it as already done. */
  finished?: boolean;
}

export interface QueueParts {
  clock: Clock;
  /** Both are called after the commit. */
  onReady(): void;
  onEnded(runId: string): void;
}

/** How runs enter the queue and leave it. Whatever an ending unblocks is released in the same transaction. */
export class RunQueue {
  constructor(private readonly parts: QueueParts) {}

  /** Returns the id of the run, which is an earlier one's if the two were coalesced. */
  async add(tx: Transaction, strategy: AnyStrategy<never>, payload: unknown, options: EnqueueOptions): Promise<string> {
    const run = newRun(strategy, payload, options, this.parts.clock.now());
    if (options.finished) {
      await insertRun(tx.sql, { ...run, status: "success", key: null, payload: "null", finished_at: run.created_at });
      return run.id;
    }
    const { awaits, doomed } = await addDependencies(tx.sql, run.id, options.after ?? []);
    const ahead = run.key === null ? 0 : await joinLine(tx.sql, run.key);
    // Whoever waits for a run also waits for those ahead of it.
    if (ahead > 0 && run.pool === POOLS.urgent) {
      await moveLine(tx.sql, run.key!, [POOLS.awaited, POOLS.background], POOLS.urgent);
    }
    const merged = ahead > 0 && !options.id && awaits === 0 && await coalesce(tx.sql, strategy, run.key!, payload);
    if (merged) return merged;

    const queued = { ...run, behind: Math.sign(ahead), awaits };
    await insertRun(tx.sql, queued);
    await this.#end(tx, doomed ? [dependencyFailed(run.id)] : await this.#release(tx, queued));
    return run.id;
  }

  end(tx: Transaction, id: string, status: Ending, error: string | null = null): Promise<void> {
    return this.#end(tx, [{ id, status, error }]);
  }

  /** Puts a dead letter back in its line, with fresh retries and its saved steps. Says whether it was one. */
  async revive(tx: Transaction, id: string): Promise<boolean> {
    const run = await reopenRun(tx.sql, id);
    if (!run) return false;
    const behind = run.key === null ? 0 : Math.sign(await joinLine(tx.sql, run.key));
    await placeRun(tx.sql, id, { behind });
    await this.#end(tx, await this.#release(tx, { ...run, behind }));
    return true;
  }

  /** The list grows as it is walked: an ending can end the milestones behind it, thousands deep. */
  async #end(tx: Transaction, endings: End[]): Promise<void> {
    for (const ending of endings) {
      const { id, status } = ending;
      const [run] = await endRun(tx.sql, { ...ending, now: this.parts.clock.now() });
      if (!run) continue;
      if (status !== "dead_letter") await dropResults(tx.sql, id);
      tx.afterCommit(() => this.parts.onEnded(id));

      for (const { run_id } of await takeWaiters(tx.sql, { id })) {
        if (status !== "success") endings.push(dependencyFailed(run_id));
        else for (const next of await countDown(tx.sql, { id: run_id })) endings.push(...await this.#release(tx, next));
      }
      if (run.key === null || await leaveLine(tx.sql, run.key) === 0 || run.behind) continue;
      for (const next of await promoteNext(tx.sql, { key: run.key })) endings.push(...await this.#release(tx, next));
    }
  }

  /** Lets a run go if nothing blocks it any more. A milestone has nothing to do, so its ending is returned. */
  async #release(tx: Transaction, { id, pool, behind, awaits, not_before }: QueueState): Promise<End[]> {
    if (behind || awaits) return [];
    if (pool === null) return [{ id, status: "success", error: null }];
    if (not_before > this.parts.clock.now()) {
      await placeRun(tx.sql, id, { run_at: not_before });
    } else {
      await makeReady(tx.sql, { id });
      tx.afterCommit(this.parts.onReady);
    }
    return [];
  }
}

function newRun(strategy: AnyStrategy<never>, payload: unknown, options: EnqueueOptions, now: number): NewRun {
  const { scope = null, owner = null, session = null } = strategy.labels?.(payload) ?? {};
  const delayMs = options.delayMs ?? strategy.delayMs;
  return {
    id: options.id ?? randomHex(),
    strategy: strategy.name,
    key: strategy.key?.(payload) ?? null,
    pool: poolOf(strategy, options),
    fairness_key: owner ?? session ?? strategy.name,
    status: "queued",
    behind: 0,
    awaits: 0,
    not_before: delayMs ? now + Math.round(delayMs) : 0,
    event: options.event ?? null,
    payload: JSON.stringify(payload ?? null),
    scope,
    owner,
    session,
    task_type: options.taskType ?? null,
    created_at: now,
    finished_at: null,
  };
}

function poolOf({ execute, pool, awaited }: AnyStrategy<never>, { urgent }: EnqueueOptions): string | null {
  if (!execute) return null;
  return pool ?? (urgent ? POOLS.urgent : awaited ? POOLS.awaited : POOLS.background);
}

function dependencyFailed(id: string): End {
  return { id, status: "dead_letter", error: "DependencyFailed: A run that this one waited for did not succeed" };
}

/** Returns the id of the run that took the payload in, if one did. The newcomer then leaves the line again. */
async function coalesce(
  sql: Sql,
  strategy: AnyStrategy<never>,
  key: string,
  payload: unknown,
): Promise<string | null> {
  if (!strategy.coalesce) return null;
  const waiting = await waitingRun(sql, strategy.name, key);
  if (!waiting) return null;
  const merged = mergedPayload(strategy, waiting.payload, payload);
  if (merged === undefined || !await replacePayload(sql, waiting.id, merged)) return null;
  await leaveLine(sql, key);
  return waiting.id;
}

/** Undefined if the strategy's function fails: the firing then gets a run of its own, and the transaction is safe. */
function mergedPayload({ name, coalesce }: AnyStrategy<never>, waiting: string, next: unknown): string | undefined {
  try {
    return JSON.stringify(coalesce === true ? next : coalesce?.(JSON.parse(waiting), next));
  } catch (error) {
    log.error`Two firings of ${name} were not coalesced: ${error}`;
  }
}
