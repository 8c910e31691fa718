// Limits on work that is accepted and not done yet. A refusal rolls back its transaction, and so stores nothing.

import type { SelectQueryBuilder } from "kysely";
import type { Settings } from "../../support/settings/schema.ts";
import type { Sql } from "../../store/sql/database.ts";
import { prepared } from "../../store/sql/prepared.ts";
import type { Tables } from "../../store/sql/tables.ts";
import { saturated } from "../../support/errors.ts";

const MAX_QUEUED_RUNS = 200_000;
/** A full queue is counted again after a pause that is some twenty times what counting it takes. */
const ROWS_PER_MS_OF_PAUSE = 500;

type Runs = SelectQueryBuilder<Tables, "runs", object>;

/** Counting takes time in proportion to the queue, so one count serves many callers, unless the limit is near. */
class Backlog {
  readonly #count: (sql: Sql, values: Record<never, never>) => Promise<{ size: number }[]>;
  /** By server: how many more it may admit, or until when it refuses, without counting. */
  readonly #verdicts = new WeakMap<Settings, { allowance: number; fullUntil: number }>();

  constructor(
    private readonly what: string,
    runs: (sql: Sql) => Runs,
    private readonly limitIn: (settings: Settings) => number,
  ) {
    this.#count = prepared((sql) => runs(sql).select(({ fn }) => fn.countAll<number>().as("size")));
  }

  /** Throws if there is no room for one more. */
  async admit(sql: Sql, settings: Settings): Promise<void> {
    const limit = this.limitIn(settings);
    const verdict = this.#verdicts.getOrInsert(settings, { allowance: 0, fullUntil: 0 });
    if (verdict.allowance <= 0 && performance.now() >= verdict.fullUntil) {
      const [{ size }] = await this.#count(sql, {});
      verdict.allowance = Math.ceil((limit - size) / 100);
      if (size >= limit) verdict.fullUntil = performance.now() + size / ROWS_PER_MS_OF_PAUSE;
    }
    if (verdict.allowance-- <= 0) throw saturated(`The queue has ${limit} ${this.what}`);
  }
}

export function pendingTasks(sql: Sql): Runs {
  return sql.selectFrom("runs").where("task_type", "is not", null).where("status", "in", ["queued", "running"]);
}

function queuedRuns(sql: Sql): Runs {
  return sql.selectFrom("runs").where("task_type", "is", null).where("status", "=", "queued");
}

function queueLimit({ memorize }: Settings): number {
  return memorize.async_queue.max_pending_total;
}

export const TASKS = new Backlog("unfinished tasks", pendingTasks, queueLimit);

export const CLOSED_CELLS = new Backlog(
  "cells that wait for their episodes",
  (sql) => queuedRuns(sql).where("strategy", "=", "extract_episode"),
  queueLimit,
);

/** Runs that sleep, or that wait for a user's strategy or a webhook's receiver, must not turn adds away. */
const PER_EPISODE = [
  "extract_episode",
  "upgrade_episode",
  "extract_atomic_facts",
  "extract_foresight",
  "extract_agent_case",
];

export const RUNS = new Backlog(
  "background runs",
  (sql) => queuedRuns(sql).where("strategy", "in", PER_EPISODE),
  () => MAX_QUEUED_RUNS,
);
