import { sql as raw } from "kysely";
import { cellClosed, cellGrew, type PromptOverrides } from "../memory/events.ts";
import type { BufferedMessage } from "../memory/message.ts";
import { type Owner, ownerIn, ownerKey, type Session, sessionKey, sessionOfKey } from "../memory/owner.ts";
import { bufferMessage, dropCell, hideCell, messagesIn, showCell } from "../store/cells.ts";
import type { Database, Sql, Transaction } from "../store/sql/database.ts";
import { prepared } from "../store/sql/prepared.ts";
import type { Tables } from "../store/sql/tables.ts";
import type { Clock } from "../support/clock.ts";
import type { EventType } from "../support/events.ts";
import { randomHex } from "../support/hash.ts";
import { KeyedQueue } from "../support/keyed_queue.ts";
import { Routine } from "../support/routine.ts";
import {
  type Arrival,
  close,
  type Decision,
  flush,
  type Holders,
  holdersOf,
  idleDeadline,
  type Limits,
  NEW_SESSION,
  receive,
  type SessionState,
} from "./boundaries.ts";
import { isWorthJudging } from "./drift.ts";
import { usersOfLastCell } from "../store/catalogue/holders.ts";
import { admit, historyHashesAmong, historyHashesFrom, type IncomingMessage } from "../store/catalogue/identities.ts";
import { type Head, type History, withoutHistory } from "./history.ts";
import { erasedAmong, unburied } from "./tombstones.ts";

const IDLE_BATCH = 100;

export interface SessionsParts {
  database: Database;
  clock: Clock;
  limits: Limits;
  emit<Payload>(tx: Transaction, type: EventType<Payload>, payload: Payload, urgent: boolean): Promise<string[]>;
}

/** How a decision is carried out. */
interface Terms {
  /** When the cell that stays open closes by itself. */
  dueAt: number | null;
  /** A caller is waiting for the episodes. */
  urgent?: boolean;
  prompts?: PromptOverrides;
}

/** An update even when nothing changes, so that the row is locked until the transaction ends. */
const lockSession = prepared((sql, { key }: { key: string }) =>
  sql.insertInto("sessions").values({ key, state: "null", due_at: null })
    .onConflict((conflict) => conflict.column("key").doUpdateSet({ state: raw`sessions.state` }))
    .returning(["state", "due_at"])
);

const saveSession = prepared((sql, { key, state, due_at }: Tables["sessions"]) =>
  sql.updateTable("sessions").set({ state, due_at }).where("key", "=", key)
);

/**
 * The session actors. Each is a serial mailbox over one journal row, so a sleeping session costs no memory and
 * no timer. Methods that close cells return the ids of the runs that write their episodes.
 */
export class Sessions {
  readonly #mailboxes = new KeyedQueue();
  readonly idleSweep: Routine;

  constructor(private readonly parts: SessionsParts) {
    this.idleSweep = new Routine("Closing idle cells", parts.clock, 1000, () => this.#closeIdle());
  }

  /** Runs `turn` when the session's earlier calls have ended. */
  send<T>(session: Session, turn: () => Promise<T>): Promise<T> {
    return this.#mailboxes.run(sessionKey(session), turn);
  }

  async add(
    tx: Transaction,
    session: Session,
    incoming: readonly IncomingMessage[],
    { deferred, urgent, restore }: { deferred: boolean; urgent: boolean; restore?: boolean },
  ): Promise<string[]> {
    const { state } = await this.lock(tx, session);
    const key = sessionKey(session);
    const messages = await admit(tx.sql, key, await this.#unseen(tx.sql, key, state.head, incoming, restore));
    if (messages.length === 0) return [];
    const hash = messages.at(-1)!.historyHash ?? "";
    const arrival = this.#arrival(deferred);
    const decision = receive({ ...state, head: { hash, at: this.parts.clock.now() } }, messages, arrival);
    const { cell } = decision.state;
    const countBefore = state.cell?.id === cell?.id ? state.cell?.count ?? 0 : 0;
    if (cell && !deferred && (this.parts.limits.detector === "model" || isWorthJudging(countBefore, cell.count))) {
      await this.parts.emit(tx, cellGrew, { session, cellId: cell.id }, false);
    }
    const dueAt = idleDeadline(decision.state, arrival, this.parts.clock.now());
    return await this.#carryOut(tx, session, state, decision, { dueAt, urgent });
  }

  /** What `add` would not take for a resent history or for erased. It spares reading the others' attachments. */
  async unseen(
    session: Session,
    incoming: readonly IncomingMessage[],
    restore: boolean,
  ): Promise<readonly IncomingMessage[]> {
    const { sql } = this.parts.database;
    return await this.#unseen(sql, sessionKey(session), (await this.#stateOf(sql, session))?.head, incoming, restore);
  }

  async #unseen(
    sql: Sql,
    key: string,
    head: Head | undefined,
    incoming: readonly IncomingMessage[],
    restore = false,
  ): Promise<readonly IncomingMessage[]> {
    const history: History = {
      known: async (hashes) =>
        new Set([...await historyHashesAmong(sql, key, hashes), ...restore ? [] : await erasedAmong(sql, key, hashes)]),
      saying: (contentHash) => historyHashesFrom(sql, key, contentHash),
    };
    const fresh = await withoutHistory(incoming, history, head, this.parts.clock.now());
    return restore ? fresh : await unburied(sql, key, fresh);
  }

  /**
   * Locks a session and returns who holds it. If nobody does, a `newcomer` user takes it, so that even a cell
   * in which only the assistant speaks is theirs.
   */
  async claim(tx: Transaction, session: Session, newcomer: Owner | null): Promise<Owner[]> {
    const { state, dueAt } = await this.lock(tx, session);
    const holders = ownersIn(
      session,
      state.cell ? holdersOf(state, state.cell) : { track: "user", ids: state.previousUsers },
    );
    if (holders.length === 0 && newcomer?.track === "user") {
      const taken = { ...state, previousUsers: [newcomer.id] };
      await this.#carryOut(tx, session, state, { state: taken, cells: [] }, { dueAt });
    }
    return holders;
  }

  async flush(tx: Transaction, session: Session, prompts?: PromptOverrides): Promise<string[]> {
    if (!await this.#stateOf(tx.sql, session)) return [];
    const { state } = await this.lock(tx, session);
    return await this.#carryOut(tx, session, state, flush(state), { dueAt: null, urgent: true, prompts });
  }

  /** Locks a session and carries out a decision about it. */
  async decide(tx: Transaction, session: Session, decide: (state: SessionState) => Decision): Promise<string[]> {
    const { state, dueAt } = await this.lock(tx, session);
    const decision = decide(state);
    return await this.#carryOut(tx, session, state, decision, { dueAt: decision.state.cell && dueAt });
  }

  /** Forgets a session that nobody holds, with any tool results that were waiting for a holder. */
  async end(tx: Transaction, session: Session): Promise<void> {
    const { state } = await this.lock(tx, session);
    if (state.cell) await dropCell(tx.sql, state.cell.id, []);
    await tx.sql.deleteFrom("sessions").where("key", "=", sessionKey(session)).execute();
  }

  /** Closes the first `count` messages of an open cell; the rest stay buffered. Does nothing if it has closed. */
  async cut(tx: Transaction, session: Session, cellId: string, count: number): Promise<string[]> {
    const { state, dueAt } = await this.lock(tx, session);
    if (state.cell?.id !== cellId || count <= 0 || count >= state.cell.count) return [];
    const messages = await messagesIn(tx.sql, cellId);
    const emptied = { ...state, cell: null };
    const head = receive(emptied, messages.slice(0, count), this.#arrival(true));
    if (!head.state.cell?.users.length || head.state.cell.working || head.state.cell.openCalls.length > 0) return [];
    const closed = close(head.state);
    const tail = receive(closed.state, messages.slice(count), this.#arrival(true));
    await dropCell(tx.sql, cellId, ownersIn(session, holdersOf(state, state.cell)).map(ownerKey));
    const cells = [...head.cells.map((change) => ({ ...change, closed: true })), ...tail.cells];
    return await this.#carryOut(tx, session, emptied, { state: tail.state, cells }, { dueAt });
  }

  /** The open cell, with the owners who hold it and the agents who speak in it. */
  async openCell(session: Session): Promise<{ id: string; participants: Owner[]; messages: BufferedMessage[] } | null> {
    const { sql } = this.parts.database;
    const state = await this.#stateOf(sql, session);
    if (!state?.cell) return null;
    const { id, agents } = state.cell;
    const participants = [holdersOf(state, state.cell), { track: "agent" as const, ids: agents }]
      .flatMap((holders) => ownersIn(session, holders));
    return { id, participants, messages: await messagesIn(sql, id) };
  }

  async #stateOf(sql: Database["sql"], session: Session): Promise<SessionState | undefined> {
    const row = await sql.selectFrom("sessions").select("state").where("key", "=", sessionKey(session))
      .executeTakeFirst();
    return (row && JSON.parse(row.state)) ?? undefined;
  }

  /** Keeps the session, and so its cells, as they are until the transaction ends. */
  async lock(tx: Transaction, session: Session): Promise<{ state: SessionState; dueAt: number | null }> {
    const [row] = await lockSession(tx.sql, { key: sessionKey(session) });
    return { state: JSON.parse(row.state) ?? await initialState(tx.sql, session), dueAt: row.due_at };
  }

  #arrival(deferred: boolean): Arrival {
    return { limits: this.parts.limits, deferred, newCellId: () => `mc_${randomHex(12)}` };
  }

  async #carryOut(
    tx: Transaction,
    session: Session,
    before: SessionState,
    { state, cells }: Decision,
    { dueAt, urgent = false, prompts }: Terms,
  ): Promise<string[]> {
    const key = sessionKey(session);
    const runIds: string[] = [];
    for (const { id, from, added, holders, closed } of cells) {
      for (const [offset, message] of added.entries()) await bufferMessage(tx.sql, id, from + offset, message);
      const owners = ownersIn(session, holders);
      const keys = owners.map(ownerKey);
      const formerKeys = before.cell?.id === id ? ownersIn(session, holdersOf(before, before.cell)).map(ownerKey) : [];
      // Owners are locked in one order, or two chats among the same people would deadlock.
      for (const owner of [...new Set([...formerKeys, ...keys])].sort()) {
        if (!keys.includes(owner)) await hideCell(tx.sql, id, owner);
        else if (added.length > 0) await showCell(tx.sql, id, key, owner, added.length);
      }
      if (closed) {
        runIds.push(...await this.parts.emit(tx, cellClosed, { session, cellId: id, owners, prompts }, urgent));
      }
    }
    await saveSession(tx.sql, { key, state: JSON.stringify(state), due_at: dueAt });
    return runIds;
  }

  async #closeIdle(): Promise<void> {
    const { database, clock } = this.parts;
    const due = await database.sql.selectFrom("sessions").select("key").where("due_at", "<=", clock.now())
      .limit(IDLE_BATCH).execute();
    await Promise.all(due.map(({ key }) =>
      database.write(async (tx) => {
        const session = sessionOfKey(key);
        const { state, dueAt } = await this.lock(tx, session);
        if (dueAt !== null && dueAt <= clock.now()) {
          await this.#carryOut(tx, session, state, close(state), { dueAt: null });
        }
      })
    ));
    if (due.length === IDLE_BATCH) this.idleSweep.wake();
  }
}

/** A session without a row is new, or older than the journal: then the files say whose it was. */
async function initialState(sql: Sql, session: Session): Promise<SessionState> {
  const { userId: owner } = session;
  return owner ? { ...NEW_SESSION, owner } : { ...NEW_SESSION, previousUsers: await usersOfLastCell(sql, session) };
}

function ownersIn(session: Session, { track, ids }: Holders): Owner[] {
  return ids.map((id) => ownerIn(session, track, id));
}
