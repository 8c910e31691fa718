// A task is a run that a caller can follow by the request id of its 202.

import type { SelectQueryBuilder } from "kysely";
import { z } from "zod";
import { soleOwner } from "../access/grant.ts";
import { runsWithin } from "../access/visible_runs.ts";
import { ownerKey, scopeKey, type Session, sessionKey } from "../memory/owner.ts";
import { formatTime } from "../memory/time.ts";
import type { RunRecord } from "../ome/claims.ts";
import { unfinishedWithKey } from "../ome/run_keys.ts";
import type { Strategy } from "../ome/strategy.ts";
import type { Services } from "../services.ts";
import type { Sql, Transaction } from "../store/database.ts";
import { prepared } from "../store/prepared.ts";
import type { Tables } from "../store/tables.ts";
import { EverkeepError } from "../support/errors.ts";
import { numeric } from "../support/lenient.ts";
import { page, scopeFields, sessionId, sessionOf } from "./fields.ts";
import { type Call, defineOperation } from "./operation.ts";

export type TaskType = "memory_add" | "memory_flush";

interface AwaitedEpisodes {
  session: Session;
  runIds: string[];
  /** The key of the owner that the caller was limited to, who can then follow the task. */
  owner?: string;
}

const RUN_STATUSES = {
  queued: ["queued"],
  processing: ["running"],
  success: ["success"],
  failed: ["dead_letter", "cancelled"],
} satisfies Record<string, RunRecord["status"][]>;

const statusSchema = z.enum(["queued", "processing", "success", "failed"]);

const taskSchema = z.object({
  id: z.string(),
  status: statusSchema,
  task_type: z.string(),
  error: z.string().nullable(),
  error_code: z.string().nullable(),
  created_at: z.string(),
  finished_at: z.string().nullable(),
});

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

/** Throws when the queue is full, which rolls back the transaction and so stores nothing. */
export async function queueTask(
  tx: Transaction,
  { services: { scheduler, settings }, requestId, grant }: Call,
  taskType: TaskType,
  payload: AwaitedEpisodes,
  { ahead, mayRefuse }: { ahead: number; mayRefuse: boolean },
): Promise<void> {
  const { max_pending_per_session, max_pending_total } = settings.memorize.async_queue;
  const finished = ahead === 0 && payload.runIds.length === 0;
  if (!finished && mayRefuse) {
    const refuse = (message: string): never => {
      throw new EverkeepError("QUEUE_SATURATED", `${message}; nothing was stored, so send it again shortly`, {
        retryAfterMs: 1000,
      });
    };
    if (ahead >= max_pending_per_session) refuse(`The session has ${ahead} unfinished tasks`);
    if ((await countPending(tx.sql, {}))[0].pending >= max_pending_total) {
      refuse(`The queue has ${max_pending_total} unfinished tasks`);
    }
  }
  const caller = soleOwner(grant);
  await scheduler.enqueue(tx, awaitEpisodes, { ...payload, owner: caller ? ownerKey(caller) : undefined }, {
    id: requestId,
    taskType,
    after: payload.runIds,
    finished,
  });
}

function pendingTasks(sql: Sql): SelectQueryBuilder<Tables, "runs", object> {
  return sql.selectFrom("runs").where("task_type", "is not", null).where("status", "in", ["queued", "running"]);
}

const countPending = prepared((sql) => pendingTasks(sql).select(({ fn }) => fn.countAll<number>().as("pending")));

export function queueState(sql: Sql): Promise<{ pending: number; oldest: number | null }> {
  return pendingTasks(sql)
    .select(({ fn }) => [fn.countAll<number>().as("pending"), fn.min<number | null>("created_at").as("oldest")])
    .executeTakeFirstOrThrow();
}

export const getTask = defineOperation({
  method: "GET",
  path: "/tasks/{task_id}",
  summary: "Read a task",
  access: "read",
  input: z.object({ task_id: z.string() }),
  output: taskSchema,
  reach: () => ({ filtered: true }),

  async run({ task_id }, { grant, services: { database, settings } }) {
    const run = /^[0-9a-f]{32}$/.test(task_id) &&
      await database.sql.selectFrom("runs").selectAll().where("id", "=", task_id).where("task_type", "is not", null)
        .where(runsWithin(grant))
        .executeTakeFirst();
    if (!run) throw new EverkeepError("NOT_FOUND", `There is no task ${task_id}, or it has expired`);
    return taskView(run, settings.memory.timezone);
  },
});

export const listTasks = defineOperation({
  method: "GET",
  path: "/tasks",
  summary: "List tasks, newest first",
  access: "read",
  input: z.object({
    session_id: sessionId.optional(),
    ...scopeFields,
    status: statusSchema.optional(),
    page,
    page_size: numeric(z.int().min(1)).default(20).describe("Lowered to 100"),
  }),
  output: z.object({ total: z.int(), page: z.int(), page_size: z.int(), items: z.array(taskSchema) }),
  reach: () => ({ filtered: true }),

  async run(input, { grant, services: { database, settings } }) {
    const { session_id, status } = input;
    const page_size = Math.min(input.page_size, 100);
    let tasks = database.sql.selectFrom("runs").where("task_type", "is not", null).where(runsWithin(grant));
    if (session_id) tasks = tasks.where("session", "=", sessionKey(sessionOf({ ...input, session_id })));
    if (status) tasks = tasks.where("status", "in", RUN_STATUSES[status]);
    const { total } = await tasks.select(({ fn }) => fn.countAll<number>().as("total")).executeTakeFirstOrThrow();
    const offset = (input.page - 1) * page_size;
    const runs = offset < total
      ? await tasks.selectAll().orderBy("seq", "desc").limit(page_size).offset(offset).execute()
      : [];
    return { total, page: input.page, page_size, items: runs.map((run) => taskView(run, settings.memory.timezone)) };
  },
});

function taskView(run: RunRecord, zone: string): z.output<typeof taskSchema> {
  const status = statusSchema.options.find((name) => RUN_STATUSES[name].some((shown) => shown === run.status))!;
  const error = status === "failed" ? run.error : null;
  return {
    id: run.id,
    status,
    task_type: run.task_type!,
    error,
    error_code: error?.split(":")[0] ?? null,
    created_at: formatTime(run.created_at, zone),
    finished_at: run.finished_at === null ? null : formatTime(run.finished_at, zone),
  };
}
