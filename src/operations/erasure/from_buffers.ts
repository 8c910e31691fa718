// Takes messages out of the cells that are still in the journal.

import { type Owner, ownerKey, type Session, sessionKey } from "../../memory/owner.ts";
import type { Services } from "../services.ts";
import { close, type Decision, type SessionState } from "../../sessions/boundaries.ts";
import { bury } from "../../sessions/tombstones.ts";
import { cellsInSession, dropCell, dropMessage, hideCell, messagesIn, showCell } from "../../store/cells.ts";
import type { Transaction } from "../../store/sql/database.ts";
import { type Counts, sumOf } from "./counts.ts";
import { takesWholeSessions, type Target } from "./target.ts";

export class BufferErasure {
  readonly #key: string;

  constructor(
    private readonly services: Services,
    private readonly tx: Transaction,
    private readonly session: Session,
  ) {
    this.#key = sessionKey(session);
  }

  async erase(target: Target): Promise<Counts> {
    await this.services.sessions.lock(this.tx, this.session);
    const counts: Partial<Counts>[] = [];
    for (const [cell, holders] of await cellsInSession(this.tx.sql, this.#key)) {
      const leaving = holders.filter((holder) => !target.owner || holder === ownerKey(target.owner));
      if (leaving.length === 0 || (target.what === "records" && !target.ids.includes(cell))) continue;
      if (target.what !== "message") counts.push(await this.#takeCellFrom(leaving, cell, holders));
      else if (leaving.length === holders.length) counts.push(await this.#takeMessage(target.messageId, cell, holders));
    }
    // Words that were erased and are said again are no retry.
    await this.#change((state) => ({
      ...takesWholeSessions(target) ? left(state, target.owner) : state,
      head: undefined,
    }));
    await this.services.scheduler.rewind(this.tx, { session: this.#key });
    return sumOf(counts);
  }

  async #takeCellFrom(leaving: string[], cell: string, holders: string[]): Promise<Partial<Counts>> {
    const { sql } = this.tx;
    const messages = await messagesIn(sql, cell);
    if (leaving.length === holders.length) {
      await bury(sql, this.#key, this.services.clock.now(), messages);
      await this.#drop(cell, holders);
    } else {
      // While it is open, the next message would show it to all of its users again.
      await this.#decide((state) => state.cell?.id === cell ? close(state) : { state, cells: [] });
      for (const holder of leaving) await hideCell(sql, cell, holder);
    }
    return { episodes: leaving.length, messages: leaving.length * messages.length };
  }

  async #takeMessage(messageId: string, cell: string, holders: string[]): Promise<Partial<Counts>> {
    const { sql } = this.tx;
    const messages = await messagesIn(sql, cell);
    const message = messages.find((one) => one.messageId === messageId);
    if (!message) return {};
    await bury(sql, this.#key, this.services.clock.now(), [message]);
    await dropMessage(sql, cell, message);
    if (messages.length === 1) await this.#drop(cell, holders);
    else for (const holder of holders) await showCell(sql, cell, this.#key, holder, 0);
    return { messages: holders.length };
  }

  async #drop(cell: string, holders: string[]): Promise<void> {
    await dropCell(this.tx.sql, cell, holders);
    await this.#change((state) => state.cell?.id === cell ? { ...state, cell: null } : state);
  }

  #change(change: (state: SessionState) => SessionState): Promise<unknown> {
    return this.#decide((state) => ({ state: change(state), cells: [] }));
  }

  #decide(decide: (state: SessionState) => Decision): Promise<unknown> {
    return this.services.sessions.decide(this.tx, this.session, decide);
  }
}

/** The session once an owner, or everyone, has left it: later cells are not theirs unless they speak again. */
function left(state: SessionState, owner: Owner | null): SessionState {
  const stays = (user: string): boolean => owner !== null && (owner.track !== "user" || user !== owner.id);
  return {
    ...state,
    circles: state.circles.map((circle) => circle.filter(stays)).filter((circle) => circle.length > 1),
    previousUsers: state.previousUsers.filter(stays),
  };
}
