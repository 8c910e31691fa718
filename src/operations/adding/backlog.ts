// Limits on work that is accepted and not done yet. A refusal rolls back its transaction, and so stores nothing.

import { countRuns, countTasks } from "../../store/runs/counts.ts";
import type { Sql } from "../../store/sql/database.ts";
import { saturated } from "../../support/errors.ts";
import type { Settings } from "../../support/settings/schema.ts";

const MAX_QUEUED_RUNS = 200_000;
/** A full queue is counted again after a pause that is some twenty times what counting it takes. */
const ROWS_PER_MS_OF_PAUSE = 500;

/** Counting takes time in proportion to the queue, so one count serves many callers, unless the limit is near. */
class Backlog {
  /** By server: how many more it may admit, or until when it refuses, without counting. */
  readonly #verdicts = new WeakMap<Settings, { allowance: number; fullUntil: number }>();

  constructor(
    private readonly what: string,
    private readonly count: (sql: Sql) => Promise<number>,
    private readonly limitIn: (settings: Settings) => number,
  ) {}

  /** Throws if there is no room for one more. */
  async admit(sql: Sql, settings: Settings): Promise<void> {
    const limit = this.limitIn(settings);
    const verdict = this.#verdicts.getOrInsert(settings, { allowance: 0, fullUntil: 0 });
    if (verdict.allowance <= 0 && performance.now() >= verdict.fullUntil) {
      const size = await this.count(sql);
      verdict.allowance = Math.ceil((limit - size) / 100);
      if (size >= limit) verdict.fullUntil = performance.now() + size / ROWS_PER_MS_OF_PAUSE;
    }
    if (verdict.allowance-- <= 0) throw saturated(`The queue has ${limit} ${this.what}`);
  }
}

function queueLimit({ memorize }: Settings): number {
  return memorize.async_queue.max_pending_total;
}

export const TASKS = new Backlog("unfinished tasks", (sql) => countTasks(sql, ["queued", "running"]), queueLimit);

export const CLOSED_CELLS = new Backlog(
  "cells that wait for their episodes",
  (sql) => countRuns(sql, ["extract_episode"], ["queued"]),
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
  (sql) => countRuns(sql, PER_EPISODE, ["queued"]),
  () => MAX_QUEUED_RUNS,
);
