// A task is a run that a caller can follow by the id of the request that queued it.

import { z } from "zod";
import { readInstant } from "../../memory/filter.ts";
import { soleOwner, UNLIMITED } from "../../memory/grant.ts";
import { ownerKey, scopeKey, type Session, sessionKey } from "../../memory/owner.ts";
import { formatTime, LATEST_TIMESTAMP } from "../../memory/time.ts";
import type { Strategy } from "../../ome/strategy.ts";
import type { RunRecord } from "../../store/runs/claims.ts";
import { countByStatus, findRun, pageOfRuns } from "../../store/runs/listing.ts";
import { lastUnfinished, unfinishedWithKey } from "../../store/runs/queue.ts";
import type { Sql, Transaction } from "../../store/sql/database.ts";
import { EverkeepError, saturated } from "../../support/errors.ts";
import { numeric } from "../../support/lenient.ts";
import { TASKS } from "../adding/backlog.ts";
import { scopeFields, sessionId, sessionOf } from "../fields.ts";
import { type Call, defineOperation, withinGrant } from "../operation.ts";
import { offsetOf, pageFigures, paging } from "../paging.ts";
import type { Services } from "../services.ts";

export type TaskType = "memory_add" | "memory_flush";

interface AwaitedEpisodes {
  session: Session;
  runIds: string[];
  /** The key of the owner that the caller was limited to, who can then follow the task. */
  owner?: string;
}

function taskKey(session: Session): string {
  return `tasks:${sessionKey(session)}`;
}

/** The milestone behind an add's or a flush's task. It ends when their episodes are on disk. */
export const awaitEpisodes: Strategy<AwaitedEpisodes, Services> = {
  name: "await_episodes",
  triggers: [],
  key: ({ session }) => taskKey(session),
  labels: ({ session, owner }) => ({ scope: scopeKey(session), owner, session: sessionKey(session) }),
};

export function unfinishedTasks(sql: Sql, session: Session): Promise<number> {
  return unfinishedWithKey(sql, taskKey(session));
}

/** Tasks end in order, so waiting for this one is waiting for them all. */
export function lastUnfinishedTask(sql: Sql, session: Session): Promise<string[]> {
  return lastUnfinished(sql, { key: taskKey(session) });
}

/** Throws when the queue is full, which rolls back the transaction and so stores nothing. */
export async function queueTask(
  tx: Transaction,
  { services: { scheduler, settings }, requestId, grant }: Call,
  taskType: TaskType,
  payload: AwaitedEpisodes,
  { ahead, mayRefuse }: { ahead: number; mayRefuse: boolean },
): Promise<void> {
  const finished = ahead === 0 && payload.runIds.length === 0;
  if (!finished && mayRefuse) {
    const { max_pending_per_session } = settings.memorize.async_queue;
    if (ahead >= max_pending_per_session) throw saturated(`The session has ${ahead} unfinished tasks`);
    await TASKS.admit(tx.sql, settings);
  }
  const caller = soleOwner(grant);
  await scheduler.enqueue(tx, awaitEpisodes, { ...payload, owner: caller ? ownerKey(caller) : undefined }, {
    id: requestId,
    taskType,
    after: payload.runIds,
    finished,
  });
}

export async function queueState(sql: Sql): Promise<{ pending: number; oldest: number | null }> {
  const groups = await countByStatus(sql, { grant: UNLIMITED, isTask: true, statuses: ["queued", "running"] });
  const pending = groups.reduce((sum, { count }) => sum + count, 0);
  return { pending, oldest: pending > 0 ? Math.min(...groups.map(({ oldest }) => oldest)) : null };
}

const statusSchema = z.enum(["queued", "processing", "success", "failed"]);

const STATUSES: Record<RunRecord["status"], z.output<typeof statusSchema>> = {
  queued: "queued",
  running: "processing",
  success: "success",
  dead_letter: "failed",
  cancelled: "failed",
};

const taskSchema = z.object({
  id: z.string(),
  status: statusSchema,
  task_type: z.string(),
  error: z.string().nullable(),
  error_code: z.string().nullable(),
  created_at: z.string(),
  finished_at: z.string().nullable(),
  object: z.string().nullable().describe("The type of what it makes"),
  object_id: z.string().nullable(),
});

const instant = z.string().optional().describe("RFC 3339 or epoch milliseconds; of a task's creation, inclusive");
const windowFields = { start: instant, end: instant };

interface Window {
  start: number | null;
  end: number | null;
}

export const getTask = defineOperation({
  summary: "Read a task",
  access: "read",
  input: z.object({ task_id: z.string() }),
  output: taskSchema,
  reach: withinGrant,

  async run({ task_id }, call) {
    const run = /^[0-9a-f]{32}$/.test(task_id) &&
      await findRun(call.services.database.sql, task_id, { grant: call.grant, isTask: true });
    if (!run) throw new EverkeepError("NOT_FOUND", `There is no task ${task_id}, or it has expired`);
    return taskView(run, call.services.settings.memory.timezone);
  },
});

export const listTasks = defineOperation({
  summary: "List tasks, newest first",
  access: "read",
  input: z.object({
    session_id: sessionId.optional(),
    ...scopeFields,
    status: statusSchema.optional(),
    ...windowFields,
    page: paging.page,
    page_size: numeric(z.int().min(1)).default(20).describe("Lowered to 100"),
  }),
  output: z.object({ ...pageFigures, items: z.array(taskSchema) }),
  reach: withinGrant,

  async run(input, call) {
    const { session_id, status } = input;
    const zone = call.services.settings.memory.timezone;
    const page_size = Math.min(input.page_size, 100);
    const query = {
      ...{ grant: call.grant, isTask: true, ...windowOf(input, zone) },
      statuses: status && runStatusesOf(status),
      ...session_id &&
        (call.conventions.tasksInAnyScope
          ? { sessionId: session_id }
          : { session: sessionOf({ ...input, session_id }) }),
    };
    const offset = offsetOf({ page: input.page, page_size });
    const { total, runs } = await pageOfRuns(call.services.database.sql, query, offset, page_size);
    return { total, page: input.page, page_size, items: runs.map((run) => taskView(run, zone)) };
  },
});

export const taskStats = defineOperation({
  summary: "Count tasks by status",
  access: "read",
  input: z.object(windowFields),
  output: z.object({
    total: z.int(),
    start: z.string(),
    end: z.string(),
    by_status: z.record(z.enum([...statusSchema.options, "pending"]), z.int()).describe("None is ever pending"),
  }),
  reach: withinGrant,

  async run(input, call) {
    const { settings: { memory: { timezone } }, clock } = call.services;
    const window = windowOf(input, timezone);
    const groups = await countByStatus(call.services.database.sql, { grant: call.grant, isTask: true, ...window });
    const by_status = { queued: 0, processing: 0, pending: 0, success: 0, failed: 0 };
    for (const { status, count } of groups) by_status[STATUSES[status]] += count;
    const end = window.end ?? Math.max(clock.now(), window.start ?? 0);
    const start = window.start ?? Math.min(end, ...groups.map(({ oldest }) => oldest));
    const total = groups.reduce((sum, { count }) => sum + count, 0);
    return { total, start: formatTime(start, timezone), end: formatTime(end, timezone), by_status };
  },
});

function windowOf(input: { start?: string; end?: string }, zone: string): Window {
  const [start, end] = (["start", "end"] as const).map((field) => {
    const text = input[field];
    if (text === undefined) return null;
    // An offset's plus sign arrives as a space unless the client encoded it.
    const ms = /^\d+$/.test(text)
      ? readInstant(Number(text), zone)
      : readInstant(text.replace(/(?<=:\d\d[.\d]*) /, "+"), zone);
    if (ms !== null && ms <= LATEST_TIMESTAMP) return ms;
    throw new EverkeepError("INVALID_INPUT", `Input should be RFC 3339 or epoch milliseconds: query.${field}`);
  });
  if (start !== null && end !== null && start > end) {
    throw new EverkeepError("INVALID_INPUT", "Value error, start is after end: query.start");
  }
  return { start, end };
}

function runStatusesOf(status: z.output<typeof statusSchema>): RunRecord["status"][] {
  return (Object.keys(STATUSES) as RunRecord["status"][]).filter((name) => STATUSES[name] === status);
}

function taskView(run: RunRecord, zone: string): z.output<typeof taskSchema> {
  const status = STATUSES[run.status];
  const error = status === "failed" ? run.error ?? "Cancelled: it was cancelled, or what it was for was erased" : null;
  const { object = null, objectId = null } = JSON.parse(run.payload) ?? {};
  return {
    id: run.id,
    status,
    task_type: run.task_type!,
    error,
    error_code: error?.split(":")[0] ?? null,
    created_at: formatTime(run.created_at, zone),
    finished_at: run.finished_at === null ? null : formatTime(run.finished_at, zone),
    object,
    object_id: objectId,
  };
}
