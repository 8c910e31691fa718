import { cellClosed, cellGrew, type PromptOverrides } from "../memory/events.ts";
import { type Owner, ownerIn, ownerKey, type Session, sessionKey } from "../memory/owner.ts";
import { textLeftOf } from "../memory/redaction.ts";
import { noteExpiries } from "../store/catalogue/expiries.ts";
import { holdersOfSession, usersOfLastCell } from "../store/catalogue/holders.ts";
import { Identities } from "../store/catalogue/identities.ts";
import { addTombstones, barWordings } from "../store/catalogue/tombstones.ts";
import {
  bufferMessages,
  cellsInSession,
  dropCell,
  dropMessage,
  hideCell,
  messagesIn,
  rewordMessage,
  showCell,
} from "../store/cells.ts";
import { deleteSession, lockSession, readSession, saveSession } from "../store/sessions.ts";
import type { Sql, Transaction } from "../store/sql/database.ts";
import type { Clock } from "../support/clock.ts";
import { EverkeepError } from "../support/errors.ts";
import type { EventType } from "../support/events.ts";
import { randomHex } from "../support/hash.ts";
import {
  type Arrival,
  close,
  cut,
  type Decision,
  flush,
  type Holders,
  holdersOf,
  idleDeadline,
  isWorthJudging,
  leave,
  type Limits,
  NEW_SESSION,
  receive,
  type SessionState,
} from "./boundaries.ts";
import type { Add, Closed, Cut, Erase, Flush, Replies, ReplyTo, SessionMessage } from "./messages.ts";
import { unseenAmong } from "./resends.ts";

export interface ActorParts {
  clock: Clock;
  limits: Limits;
  emit<Payload>(tx: Transaction, type: EventType<Payload>, payload: Payload, urgent: boolean): Promise<string[]>;
}

/** A session for the length of one message. It asks `boundaries.ts` what to do, and does that in the journal. */
export class SessionActor {
  readonly #key: string;
  readonly #sql: Sql;
  readonly #closed: Closed = { runIds: [] };
  #state = NEW_SESSION;
  /** When the open cell closes by itself. */
  #dueAt: number | null = null;

  private constructor(
    private readonly parts: ActorParts,
    private readonly tx: Transaction,
    private readonly session: Session,
  ) {
    this.#key = sessionKey(session);
    this.#sql = tx.sql;
  }

  static handle<Message extends SessionMessage>(
    parts: ActorParts,
    tx: Transaction,
    session: Session,
    message: Message,
  ): Promise<ReplyTo<Message>> {
    return new SessionActor(parts, tx, session).#handle(message) as Promise<ReplyTo<Message>>;
  }

  #handle(message: SessionMessage): Promise<ReplyTo<SessionMessage>> {
    switch (message.type) {
      case "add":
        return this.#add(message);
      case "flush":
        return this.#flush(message);
      case "idle":
        return this.#idle();
      case "cut":
        return this.#cut(message);
      case "erase":
        return this.#erase(message);
      case "end":
        return this.#end();
    }
  }

  async #add(add: Add): Promise<Closed> {
    const { clock, limits, emit } = this.parts;
    const { caller, claimant = caller, deferred, urgent, restore } = add;
    await this.#lock(caller);
    if (claimant?.track === "user" && this.#holders().length === 0) {
      await this.#become({ ...this.#state, previousUsers: [claimant.id] });
    }
    const { head, cell: before } = this.#state;
    const identities = new Identities(this.#sql, this.#key);
    await barWordings(this.#sql, identities.session, add.reworded ?? [], clock.now());
    const unseen = await unseenAmong(this.#sql, identities, add.messages, { head, restore, now: clock.now() });
    const messages = await identities.admit(unseen);
    if (messages.length > 0) {
      await noteExpiries(this.#sql, this.session, messages);
      const arrival = this.#arrival(deferred);
      const hash = messages.at(-1)!.historyHash ?? "";
      const isOpening = !head || (head.isOpening && messages.every(({ role }) => role !== "user"));
      const decision = receive({ ...this.#state, head: { hash, at: clock.now(), isOpening } }, messages, arrival);
      const { cell } = decision.state;
      const countBefore = before?.id === cell?.id ? before?.count ?? 0 : 0;
      if (cell && !deferred && (limits.detector === "model" || isWorthJudging(countBefore, cell.count))) {
        await emit(this.tx, cellGrew, { session: this.session, cellId: cell.id }, false);
      }
      this.#dueAt = idleDeadline(decision.state, arrival, clock.now());
      await this.#carryOut(decision, { urgent });
    }
    return add.flush ? await this.#flush({ type: "flush" }) : this.#closed;
  }

  async #flush({ caller, prompts }: Flush): Promise<Closed> {
    // Flushing a session that was never used leaves no row.
    if (!caller && !await readSession(this.#sql, this.#key)) return this.#closed;
    await this.#lock(caller);
    this.#dueAt = null;
    return await this.#carryOut(flush(this.#state), { urgent: true, prompts });
  }

  async #idle(): Promise<Closed> {
    await this.#lock();
    if (this.#dueAt === null || this.#dueAt > this.parts.clock.now()) return this.#closed;
    this.#dueAt = null;
    return await this.#carryOut(close(this.#state));
  }

  async #cut({ cellId, count }: Cut): Promise<Closed> {
    await this.#lock();
    if (this.#state.cell?.id !== cellId) return this.#closed;
    const decision = cut(this.#state, await messagesIn(this.#sql, cellId), count, this.#arrival(true));
    if (!decision) return this.#closed;
    await dropCell(this.#sql, cellId, this.#holders().map(ownerKey));
    return await this.#carryOut(decision);
  }

  async #erase({ owner, cellIds, messages }: Erase): Promise<Replies["erase"]> {
    await this.#lock();
    const erased = { cells: 0, messages: 0 };
    for (const [cell, holders] of await cellsInSession(this.#sql, this.#key)) {
      const leaving = holders.filter((holder) => !owner || holder === ownerKey(owner));
      const isShared = leaving.length < holders.length;
      if (leaving.length === 0 || cellIds?.includes(cell) === false || (messages && isShared)) continue;
      const count = isShared
        ? await this.#takeCellFrom(leaving, cell)
        : await this.#takeMessages(cell, holders, messages);
      erased.messages += leaving.length * count;
      if (!messages) erased.cells += leaving.length;
    }
    // Words that were erased and are said again are no retry.
    await this.#become({ ...cellIds || messages ? this.#state : leave(this.#state, owner), head: undefined });
    return erased;
  }

  /** The other holders keep it. Returns how many messages it has. */
  async #takeCellFrom(leaving: string[], cell: string): Promise<number> {
    // While it is open, the next message would show it to all of its users again.
    if (this.#state.cell?.id === cell) await this.#carryOut(close(this.#state));
    for (const holder of leaving) await hideCell(this.#sql, cell, holder);
    return (await messagesIn(this.#sql, cell)).length;
  }

  /** These, or all. Returns how many it took or reworded. */
  async #takeMessages(cell: string, holders: string[], messages: Erase["messages"]): Promise<number> {
    const all = await messagesIn(this.#sql, cell);
    const changed = all.map((message) => ({ message, text: messages ? textLeftOf(message, messages) : null }))
      .filter(({ message, text }) => text !== message.text);
    const taken = changed.filter(({ text }) => text === null).map(({ message }) => message);
    await addTombstones(this.#sql, this.#key, this.parts.clock.now(), taken);
    if (taken.length === all.length) {
      await dropCell(this.#sql, cell, holders);
      if (this.#state.cell?.id === cell) await this.#become({ ...this.#state, cell: null });
    } else if (changed.length > 0) {
      for (const { message, text } of changed) {
        await (text === null ? dropMessage(this.#sql, cell, message) : rewordMessage(this.#sql, cell, message, text));
      }
      for (const holder of holders) await showCell(this.#sql, cell, this.#key, holder, changed.length - taken.length);
    }
    return changed.length;
  }

  async #end(): Promise<Replies["end"]> {
    await this.#lock();
    if ((await holdersOfSession(this.#sql, this.session)).length > 0) return { ended: false };
    // Tool results may have been waiting for a holder.
    if (this.#state.cell) await dropCell(this.#sql, this.#state.cell.id, []);
    await deleteSession(this.#sql, this.#key);
    await addTombstones(this.#sql, this.#key, this.parts.clock.now());
    return { ended: true };
  }

  /** Each node has its own mailboxes, so it is this lock that orders messages on different nodes. */
  async #lock(caller?: Owner | null): Promise<void> {
    const { state, dueAt } = await lockSession<SessionState>(this.#sql, this.#key);
    this.#state = state ?? await this.#initialState();
    this.#dueAt = dueAt;
    const holders = caller ? this.#holders().map(ownerKey) : [];
    if (holders.length === 0 || holders.includes(ownerKey(caller!))) return;
    throw new EverkeepError("FORBIDDEN", "This key is limited to one owner, and the session is another's");
  }

  /** A session without a row is new, or older than the journal: then the files say whose it was. */
  async #initialState(): Promise<SessionState> {
    const { userId: owner } = this.session;
    if (owner) return { ...NEW_SESSION, owner };
    return { ...NEW_SESSION, previousUsers: await usersOfLastCell(this.#sql, this.session) };
  }

  #holders(): Owner[] {
    const { cell, previousUsers } = this.#state;
    return ownersIn(this.session, cell ? holdersOf(this.#state, cell) : { track: "user", ids: previousUsers });
  }

  #arrival(deferred: boolean): Arrival {
    return { limits: this.parts.limits, deferred, newCellId: () => `mc_${randomHex(12)}` };
  }

  async #carryOut(
    { state, cells }: Decision,
    { urgent = false, prompts }: { urgent?: boolean; prompts?: PromptOverrides } = {},
  ): Promise<Closed> {
    const { session, tx } = this;
    for (const { id, from, added, holders, closed } of cells) {
      await bufferMessages(tx.sql, id, from, added);
      const owners = ownersIn(session, holders);
      const keys = owners.map(ownerKey);
      const formerKeys = this.#state.cell?.id === id ? this.#holders().map(ownerKey) : [];
      // Owners are locked in one order, or two chats among the same people would deadlock.
      for (const owner of [...new Set([...formerKeys, ...keys])].sort()) {
        if (!keys.includes(owner)) await hideCell(tx.sql, id, owner);
        else if (added.length > 0) await showCell(tx.sql, id, this.#key, owner, added.length);
      }
      if (!closed) continue;
      const event = { session, cellId: id, owners, prompts };
      this.#closed.runIds.push(...await this.parts.emit(tx, cellClosed, event, urgent));
    }
    await this.#become(state);
    return this.#closed;
  }

  #become(state: SessionState): Promise<void> {
    this.#state = state;
    return saveSession(this.#sql, this.#key, state, state.cell && this.#dueAt);
  }
}

export function ownersIn(session: Session, { track, ids }: Holders): Owner[] {
  return ids.map((id) => ownerIn(session, track, id));
}
