import { authorizeSession } from "../access/gate.ts";
import { soleOwner } from "../../memory/grant.ts";
import type { CellClosed } from "../../memory/events.ts";
import { episodeKind } from "../../memory/kinds/mod.ts";
import { type Session, sessionKey } from "../../memory/owner.ts";
import type { Transaction } from "../../store/sql/database.ts";
import { EverkeepError } from "../../support/errors.ts";
import type { Call } from "../operation.ts";
import { lastUnfinishedTask, queueTask, type TaskType, unfinishedTasks } from "../work/tasks.ts";
import { RUNS } from "./backlog.ts";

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

  /** Makes the change and, in the same transaction, any task for it. `change` returns the runs that it queued. */
  commit(tasking: Tasking, change: (tx: Transaction) => Promise<string[]>): Promise<void> {
    return this.call.services.database.write(async (tx) => {
      await this.#authorize(tx);
      this.#runIds = await change(tx);
      this.closedCells = this.#runIds.length > 0;
      if (this.closedCells) await RUNS.admit(tx.sql, this.call.services.settings);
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

  async #authorize(tx: Transaction): Promise<void> {
    const { grant, services: { sessions } } = this.call;
    const caller = soleOwner(grant);
    if (!caller) return;
    authorizeSession(grant, await sessions.claim(tx, this.session, this.type === "memory_add" ? caller : null));
  }

  /** A flush that finds the buffer empty, as a retry does, still answers only once the session is on disk. */
  async #episodesUnderWay({ sql }: Transaction): Promise<string[]> {
    const runs = await sql.selectFrom("runs").select("id").where("session", "=", sessionKey(this.session))
      .where("strategy", "=", "extract_episode").where("finished_at", "is", null).orderBy("seq", "desc").limit(1)
      .execute();
    return runs.map(({ id }) => id);
  }

  /** Read in the transaction that queued the runs, since a finished run keeps no payload. */
  async #cellsToTell({ sql }: Transaction): Promise<CellClosed[]> {
    if (!this.call.services.chat || !this.closedCells) return [];
    const runs = await sql.selectFrom("runs").select("payload").where("id", "in", this.#runIds)
      .where("strategy", "=", "extract_episode").execute();
    return runs.map(({ payload }) => JSON.parse(payload));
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
