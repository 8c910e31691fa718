import type { CellClosed } from "../../memory/events.ts";
import { episodeKind } from "../../memory/kinds/mod.ts";
import { type Session, sessionKey } from "../../memory/owner.ts";
import type { Add, Flush } from "../../sessions/messages.ts";
import { lastUnfinished, payloadsOf } from "../../store/runs/queue.ts";
import type { Transaction } from "../../store/sql/database.ts";
import { EverkeepError } from "../../support/errors.ts";
import type { Call } from "../operation.ts";
import { lastUnfinishedTask, queueTask, type TaskType, unfinishedTasks } from "../work/tasks.ts";
import { CLOSED_CELLS, RUNS } from "./backlog.ts";

/** When a change gets a task at once, so that its caller does not wait for the episodes. */
type Tasking = "always" | "behind others" | "never";

/** One add or flush, from its commit to the episodes of the cells that it closed. */
export class SessionChange {
  /** Set once it has a task: the session's unfinished tasks, this one included. */
  pending: number | null = null;
  closedCells = false;
  /** The runs that write the episodes which it waits for. */
  #runIds: string[] = [];
  #cells: CellClosed[] = [];

  constructor(private readonly call: Call, private readonly session: Session, private readonly type: TaskType) {}

  /** Sends the change and, in its transaction, queues any task for it. */
  async send(message: Flush | (() => Promise<Add>), tasking: Tasking, { deferred = false } = {}): Promise<void> {
    const { sessions, settings, retention } = this.call.services;
    let sent: Add | Flush;
    const make = async (): Promise<Add | Flush> => sent = typeof message === "function" ? await message() : message;
    await sessions.send(this.session, make, async (tx, { runIds }) => {
      if (sent.type === "add") await retention.noteAdded(tx.sql, this.session, sent.messages);
      this.#runIds = runIds;
      this.closedCells = this.#runIds.length > 0;
      // Any other add is held back by waiting for its episodes, or by its task.
      if (this.closedCells && deferred) await CLOSED_CELLS.admit(tx.sql, settings);
      if (this.closedCells) await RUNS.admit(tx.sql, settings);
      else if (this.type === "memory_flush") this.#runIds = await this.#episodesUnderWay(tx);
      this.#cells = await this.#cellsToTell(tx);
      const ahead = await unfinishedTasks(tx.sql, this.session);
      const getsTask = tasking === "always" || (tasking === "behind others" && ahead > 0);
      this.pending = getsTask ? await this.#queueTask(tx, ahead, true) : null;
    });
  }

  /** Waits for the episodes, unless it has a task. If they are held up, it gets one. */
  async waitOrQueue(): Promise<void> {
    if (this.pending !== null || await this.#succeed(this.#runIds)) return;
    this.pending = await this.call.services.database.write(async (tx) =>
      await this.#queueTask(tx, await unfinishedTasks(tx.sql, this.session), false)
    );
  }

  /** Waits for the episodes, and for those of the session's queued adds. */
  async waitForAll(): Promise<void> {
    const earlier = await lastUnfinishedTask(this.call.services.database.sql, this.session);
    if (await this.#succeed([...this.#runIds, ...earlier])) return;
    throw new EverkeepError(
      "STORAGE_UNAVAILABLE",
      "The messages are kept, and their episodes are delayed; see /health",
      {
        retryAfterMs: 1000,
      },
    );
  }

  async leftVerbatim(): Promise<boolean> {
    const { chat, reader } = this.call.services;
    for (const { owners: [owner], cellId } of this.#cells) {
      if ((await reader.open(owner)).childrenOf(episodeKind, cellId)[0]?.verbatim) return true;
    }
    return chat === null;
  }

  /** A flush that finds the buffer empty, as a retry does, still answers only once the session is on disk. */
  #episodesUnderWay({ sql }: Transaction): Promise<string[]> {
    return lastUnfinished(sql, { session: sessionKey(this.session), strategy: "extract_episode" });
  }

  /** Read in the transaction that queued the runs, since a finished run keeps no payload. */
  async #cellsToTell({ sql }: Transaction): Promise<CellClosed[]> {
    if (!this.call.services.chat || !this.closedCells) return [];
    return await payloadsOf(sql, "extract_episode", this.#runIds) as CellClosed[];
  }

  async #queueTask(tx: Transaction, ahead: number, mayRefuse: boolean): Promise<number> {
    await queueTask(tx, this.call, this.type, { session: this.session, runIds: this.#runIds }, { ahead, mayRefuse });
    return ahead + 1;
  }

  async #succeed(runIds: string[]): Promise<boolean> {
    const { scheduler, settings } = this.call.services;
    return await scheduler.outcomeOf(runIds, settings.memorize.session_lock_timeout_seconds * 1000) === "success";
  }
}
