// Every step here is safe to repeat, so a start that is cut short just carries over again.

import { z } from "zod";
import { UNLIMITED } from "../../../memory/grant.ts";
import { episodeKind, sourceKind } from "../../../memory/kinds/mod.ts";
import { type Owner, ownerIn, ownerKey, type Session, sessionKey } from "../../../memory/owner.ts";
import { filesChangedSince } from "../../../store/catalogue/catalogue.ts";
import { type IncomingMessage, noteIdentity } from "../../../store/catalogue/identities.ts";
import { mapConcurrently } from "../../../support/batches.ts";
import { EverkeepError } from "../../../support/errors.ts";
import { log } from "../../../support/log.ts";
import { validate } from "../../../support/validation.ts";
import { contentItemSchema } from "../../adding/content.ts";
import { checkedTime, generatedId, type NewMessage, prepareMessages } from "../../adding/incoming_messages.ts";
import type { Services } from "../../services.ts";
import { replay } from "../replay.ts";
import type { EverosMessage, Memcell, QueuedBatch, Stored, SystemDb } from "./system_db.ts";

const CELLS_AT_ONCE = 500;
const OWNERS_AT_ONCE = 16;

const contentSchema = z.union([z.string(), z.array(z.object(contentItemSchema.shape))]);

interface Cell {
  id: string;
  messages: IncomingMessage[];
}

/** Brings EverOS's source messages into markdown, and its buffers and queue into the journal. */
export class CarryOver {
  readonly tally = { sources: 0, unfinished: 0, buffered: 0, queued: 0 };
  readonly #queue: QueuedBatch[];
  /** For each session with queued work, the ids of the messages that EverOS had taken in. */
  readonly #delivered: Map<string, Set<string>>;

  constructor(private readonly services: Services, private readonly database: SystemDb) {
    this.#queue = database.queue();
    this.#delivered = new Map(this.#queue.map(({ session }) => [sessionKey(session), new Set()]));
  }

  async run(): Promise<void> {
    const unfinished: Memcell[] = [];
    const memcells = this.database.memcells();
    for (let some; (some = nextOf(memcells, CELLS_AT_ONCE)).length > 0;) {
      unfinished.push(...await this.#carryCells(some));
    }
    for (const cell of unfinished) this.tally.unfinished += await this.#buffer(cell, true);
    for (const buffer of this.database.buffers()) this.tally.buffered += await this.#buffer(buffer, false);
    for (const batch of this.#queue) await this.#deliver(batch);
  }

  /** Returns the cells whose episodes EverOS never wrote. */
  async #carryCells(memcells: Memcell[]): Promise<Memcell[]> {
    const unfinished: Memcell[] = [];
    const byOwner = new Map<string, { owner: Owner; cells: Cell[] }>();
    for (const memcell of memcells) {
      const holders = await this.#holdersOf(memcell);
      if (holders.length === 0 && await this.#isUnfinished(memcell)) {
        unfinished.push(memcell);
        continue;
      }
      const cell = { id: memcell.id, messages: await this.#prepare(memcell) };
      for (const owner of holders) byOwner.getOrInsert(ownerKey(owner), { owner, cells: [] }).cells.push(cell);
    }
    await mapConcurrently(byOwner.values(), OWNERS_AT_ONCE, ({ owner, cells }) => this.#writeSources(owner, cells));
    return unfinished;
  }

  /** The speakers who have the cell's episode. */
  async #holdersOf(memcell: Memcell): Promise<Owner[]> {
    const holders: Owner[] = [];
    for (const user of usersIn(memcell)) {
      if ((await this.services.reader.open(user)).childrenOf(episodeKind, memcell.id).length > 0) holders.push(user);
    }
    return holders;
  }

  /** A cell lacks its episode because EverOS failed, or because a person removed it, and that must not come back. */
  async #isUnfinished(memcell: Memcell): Promise<boolean> {
    if (this.#queue.some(({ begun, session }) => begun && sessionKey(session) === sessionKey(memcell.session))) {
      return true;
    }
    const users = usersIn(memcell);
    for (const user of users) if (await this.#hasRemovedEpisodes(user)) return false;
    return users.length > 0;
  }

  async #hasRemovedEpisodes(user: Owner): Promise<boolean> {
    const { database, reader } = this.services;
    const files = await filesChangedSince(database.sql, { owner: ownerKey(user), version: -1 });
    const memory = await reader.open(user);
    return files.some(({ kind, mark, records }) => kind === episodeKind.name && mark > records) ||
      this.database.clusteredEpisodes(user).some((id) => !memory.get(episodeKind, id));
  }

  async #writeSources(owner: Owner, cells: Cell[]): Promise<void> {
    const { database, writer } = this.services;
    await writer.commit(owner, async (draft) => {
      const memory = await draft.memory();
      for (const { id, messages } of cells.filter(({ id }) => memory.childrenOf(sourceKind, id).length === 0)) {
        for (const { message } of messages) await draft.add(sourceKind, { ...message, parentId: id });
        this.tally.sources += messages.length;
      }
    });
    await database.write(async ({ sql }) => {
      for (const { message } of cells.flatMap(({ messages }) => messages)) await noteIdentity(sql, owner, message);
    });
  }

  async #buffer(stored: Stored, flush: boolean): Promise<number> {
    const messages = await this.#prepare(stored);
    await replay(this.services, { session: stored.session, messages, deferred: true, flush });
    return messages.length;
  }

  async #deliver({ session, messages: sent, deferred, flush, begun }: QueuedBatch): Promise<void> {
    const prepared = await this.#incoming(session, sent).catch((error) => {
      if (!(error instanceof EverkeepError)) throw error;
      log.warn`A batch that EverOS had queued is carried over without its attachments: ${error.message}`;
      return this.#incoming(session, sent.map(withoutAttachments));
    });
    const delivered = this.#delivered.get(sessionKey(session))!;
    const messages = prepared.filter(({ message }) => !begun || !delivered.has(message.messageId));
    await replay(this.services, { session, messages, deferred, flush });
    this.tally.queued += messages.length;
  }

  /** Fingerprints messages as `add` would have, so that a resend after the move is still one. */
  async #prepare({ session, messages, ids }: Stored): Promise<IncomingMessage[]> {
    for (const id of ids) this.#delivered.get(sessionKey(session))?.add(id);
    const prepared = await this.#incoming(session, messages);
    if (prepared.length !== ids.length) return prepared;
    return prepared.map((incoming, at) => ({ ...incoming, message: { ...incoming.message, messageId: ids[at] } }));
  }

  async #incoming(session: Session, sent: EverosMessage[]): Promise<IncomingMessage[]> {
    const messages = sent.map((message, position) => newMessage(session, message, position));
    return await prepareMessages({ services: this.services, grant: UNLIMITED }, session, messages);
  }
}

function newMessage(session: Session, sent: EverosMessage, position: number): NewMessage {
  const { role, sender_id, sender_name, timestamp, content, tool_calls, tool_call_id } = sent;
  return {
    role,
    senderId: sender_id,
    senderName: sender_name,
    timestamp: checkedTime(timestamp, "UTC", `messages.${position}.timestamp`),
    preferredId: generatedId(session, timestamp, position),
    content: content?.length ? validate(contentSchema, content) : "",
    // The order of the keys is part of the fingerprint.
    toolCalls: tool_calls?.map(({ id, type = "function", function: { name, arguments: given } }) => (
      { id, type, function: { name, arguments: given.toWellFormed() } }
    )),
    toolCallId: tool_call_id,
  };
}

function usersIn({ session, messages }: Stored): Owner[] {
  const ids = new Set(messages.filter(({ role }) => role === "user").map(({ sender_id }) => sender_id));
  return [...ids].map((id) => ownerIn(session, "user", id));
}

function withoutAttachments(message: EverosMessage): EverosMessage {
  const { content } = message;
  if (!Array.isArray(content)) return message;
  return { ...message, content: content.map(({ text, name, type }) => text ?? `[${name ?? type}]`).join("\n") };
}

/** Unlike `take`, leaves the iterator open. */
function nextOf<T>(items: Iterator<T>, count: number): T[] {
  const taken: T[] = [];
  for (let next; taken.length < count && !(next = items.next()).done;) taken.push(next.value);
  return taken;
}
