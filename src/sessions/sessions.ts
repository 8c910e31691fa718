import type { BufferedMessage } from "../memory/message.ts";
import { type Owner, type Session, sessionKey, sessionOfKey } from "../memory/owner.ts";
import { Identities, type IncomingMessage } from "../store/catalogue/identities.ts";
import { messagesIn } from "../store/cells.ts";
import { idleSessions, readSession } from "../store/sessions.ts";
import type { Database, Transaction } from "../store/sql/database.ts";
import { KeyedQueue } from "../support/keyed_queue.ts";
import { Routine } from "../support/routine.ts";
import { type ActorParts, ownersIn, SessionActor } from "./actor.ts";
import { holdersOf, type SessionState } from "./boundaries.ts";
import type { ReplyTo, SessionMessage } from "./messages.ts";
import { unseenAmong } from "./resends.ts";

const IDLE_BATCH = 100;

export interface SessionsParts extends ActorParts {
  database: Database;
}

/**
 * The sessions' mailboxes. `send` is the only way to change a session. An actor's state is one journal row, so a
 * sleeping session costs no memory and no timer.
 */
export class Sessions {
  readonly #mailboxes = new KeyedQueue();
  readonly idleSweep: Routine;

  constructor(private readonly parts: SessionsParts) {
    this.idleSweep = new Routine("Closing idle cells", parts.clock, 1000, () => this.#closeIdle());
  }

  /**
   * Resolves with the reply, once the session's earlier messages and this one are committed.
   *
   * @param message A function keeps the message's place while it is being made, as when attachments are read.
   * @param alongside Shares its transaction, to queue a task or save a step. If it throws, the message has no effect.
   */
  send<Message extends SessionMessage>(
    session: Session,
    message: Message | (() => Promise<Message>),
    alongside?: (tx: Transaction, reply: ReplyTo<Message>) => Promise<unknown>,
  ): Promise<ReplyTo<Message>> {
    return this.#mailboxes.run(sessionKey(session), async () => {
      const made = typeof message === "function" ? await message() : message;
      return await this.parts.database.write(async (tx) => {
        const reply = await SessionActor.handle(this.parts, tx, session, made);
        await alongside?.(tx, reply);
        return reply;
      });
    });
  }

  /** What an add would not take for a resent history or for erased. It spares reading the others' attachments. */
  async unseen(
    session: Session,
    incoming: readonly IncomingMessage[],
    restore: boolean,
  ): Promise<readonly IncomingMessage[]> {
    const { database: { sql }, clock } = this.parts;
    const state = await readSession<SessionState>(sql, sessionKey(session));
    const identities = new Identities(sql, sessionKey(session));
    return await unseenAmong(sql, identities, incoming, { head: state?.head, restore, now: clock.now() });
  }

  /** The open cell, with the owners who hold it and the agents who speak in it. */
  async openCell(session: Session): Promise<{ id: string; participants: Owner[]; messages: BufferedMessage[] } | null> {
    const { sql } = this.parts.database;
    const state = await readSession<SessionState>(sql, sessionKey(session));
    if (!state?.cell) return null;
    const { id, agents } = state.cell;
    const participants = [holdersOf(state, state.cell), { track: "agent" as const, ids: agents }]
      .flatMap((holders) => ownersIn(session, holders));
    return { id, participants, messages: await messagesIn(sql, id) };
  }

  /** A session with mail is left for the next sweep, so that one slow add holds up no other session's deadline. */
  async #closeIdle(): Promise<void> {
    const due = await idleSessions(this.parts.database.sql, this.parts.clock.now(), IDLE_BATCH);
    const quiet = due.filter((key) => !this.#mailboxes.isBusy(key));
    await Promise.all(quiet.map((key) => this.send(sessionOfKey(key), { type: "idle" })));
    if (due.length === IDLE_BATCH && quiet.length > 0) this.idleSweep.wake();
  }
}
