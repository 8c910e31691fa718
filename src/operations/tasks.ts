// A task is a run that a caller can follow by the request id of its 202.

import type { SelectQueryBuilder } from "kysely";
import { soleOwner } from "../access/grant.ts";
import { ownerKey, scopeKey, type Session, sessionKey } from "../memory/owner.ts";
import { unfinishedWithKey } from "../ome/run_keys.ts";
import type { Strategy } from "../ome/strategy.ts";
import type { Services } from "../services.ts";
import type { Settings } from "../settings/schema.ts";
import type { Sql, Transaction } from "../store/database.ts";
import { prepared } from "../store/prepared.ts";
import type { Tables } from "../store/tables.ts";
import { EverkeepError } from "../support/errors.ts";
import type { Call } from "./operation.ts";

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
export async function lastUnfinishedTask(sql: Sql, session: Session): Promise<string[]> {
  const tasks = await sql.selectFrom("runs").select("id").where("key", "=", taskKey(session))
    .where("finished_at", "is", null).orderBy("seq", "desc").limit(1).execute();
  return tasks.map(({ id }) => id);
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
    if (!await hasRoom(tx.sql, settings)) refuse(`The queue has ${max_pending_total} unfinished tasks`);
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

/** For each server, how many more tasks it may queue before it counts them again. */
const allowances = new WeakMap<Settings, number>();

/** Counting takes time in proportion to the queue, so one count serves many tasks while the limit is far off. */
async function hasRoom(sql: Sql, settings: Settings): Promise<boolean> {
  let allowance = allowances.get(settings) ?? 0;
  if (allowance <= 0) {
    const [{ pending }] = await countPending(sql, {});
    allowance = Math.ceil((settings.memorize.async_queue.max_pending_total - pending) / 100);
  }
  allowances.set(settings, allowance - 1);
  return allowance > 0;
}

export function queueState(sql: Sql): Promise<{ pending: number; oldest: number | null }> {
  return pendingTasks(sql)
    .select(({ fn }) => [fn.countAll<number>().as("pending"), fn.min<number | null>("created_at").as("oldest")])
    .executeTakeFirstOrThrow();
}
