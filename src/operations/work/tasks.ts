// A task is a run that a caller can follow by the request id of its 202.

import { soleOwner, UNLIMITED } from "../../memory/grant.ts";
import { ownerKey, scopeKey, type Session, sessionKey } from "../../memory/owner.ts";
import { unfinishedWithKey } from "../../store/runs/keys.ts";
import type { Strategy } from "../../ome/strategy.ts";
import type { Services } from "../services.ts";
import { countByStatus } from "../../store/runs/listing.ts";
import { lastUnfinished } from "../../store/runs/queue.ts";
import type { Sql, Transaction } from "../../store/sql/database.ts";
import { saturated } from "../../support/errors.ts";
import { TASKS } from "../adding/backlog.ts";
import type { Call } from "../operation.ts";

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
