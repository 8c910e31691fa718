// Adding and flushing, for every interface. Both change the session's buffer before they answer, queued or not, so
// nothing can overtake and everything acknowledged is searchable. What a task waits for is the episodes.

import type { PromptOverrides } from "../../memory/events.ts";
import { soleOwner } from "../../memory/grant.ts";
import { type Owner, ownerIn, type Session, sessionKey } from "../../memory/owner.ts";
import type { Add } from "../../sessions/messages.ts";
import { bufferingSessions } from "../../store/catalogue/holders.ts";
import { mapConcurrently } from "../../support/batches.ts";
import { EverkeepError } from "../../support/errors.ts";
import type { Call } from "../operation.ts";
import { type NewMessage, prepareMessages } from "./incoming_messages.ts";
import { rewordedAmong } from "./rewordings.ts";
import { SessionChange } from "./session_change.ts";

const FLUSHES_AT_ONCE = 8;
const LARGE_ADD_CHARACTERS = 2 ** 23;

export interface Addition {
  session: Session;
  messages: readonly NewMessage[];
  /** Only a flush, a hard limit or a long silence closes the cell. */
  deferred?: boolean;
  /** Gets a task, and does not wait for the episodes of the cells that it closes. */
  queued?: boolean;
  /** Also stores messages that were lately erased. */
  restore?: boolean;
  /** Is told of each part of a file that could not be read. */
  onLeftOut?(part: string): void;
}

export interface Flush {
  session: Session;
  /** Which sessions go with it: all that have its id, or all of its user's own. */
  along: "same id" | "same user";
  prompts?: PromptOverrides;
  /** Whether it may answer with a task when the episodes are held up. */
  mayQueue: boolean;
}

export type Outcome =
  | { status: "buffered" }
  | { status: "extracted"; verbatim: boolean }
  | { status: "queued"; pending: number };

export async function addMessages(call: Call, addition: Addition): Promise<Outcome> {
  const { session, messages, deferred = false, queued = false, restore, onLeftOut } = addition;
  const { services } = call;
  const { backfill, cascade } = services;
  if (!restore) refuseLargeGroup(addition, services.settings.boundary_detection.max_group_size);
  const size = messages.reduce((sum, { content }) => sum + (typeof content === "string" ? content.length : 0), 0);
  using _ = size > LARGE_ADD_CHARACTERS ? backfill.postponeForLargeAdd(usersOf(addition)) : null;
  const caller = soleOwner(call.grant);
  const change = new SessionChange(call, session, "memory_add");
  const prepare = async (): Promise<Add> => {
    await backfill.admit(messages.length);
    // Whether a key may join a shared session depends on everybody's files.
    await cascade.recallMessagesOf(() => !session.userId && caller ? [] : usersOf(addition));
    const incoming = await prepareMessages(call, session, messages, restore, onLeftOut);
    const reworded = restore ? [] : await rewordedAmong(services, session, incoming);
    return { type: "add", messages: incoming, reworded, caller, deferred, urgent: !queued, restore };
  };
  await change.send(prepare, queued ? "always" : "behind others", { deferred });
  if (!deferred) await change.waitOrQueue();
  return await outcomeOf(change, deferred ? [] : [change]);
}

/** Each user gets a copy of what the others say, so the cost of a group is its size times its messages. */
function refuseLargeGroup(addition: Addition, limit: number): void {
  const size = new Set(usersOf(addition).map(({ id }) => id)).size;
  if (size <= limit) return;
  throw new EverkeepError(
    "INVALID_INPUT",
    `${size} users speak in these messages, and a group may have ${limit}: give user_id to keep them as one user's ` +
      "memory, or raise boundary_detection.max_group_size",
  );
}

export async function flushSession(call: Call, request: Flush): Promise<Outcome> {
  const flushed: SessionChange[] = [];
  const flush = async (session: Session, mayQueue: boolean): Promise<void> => {
    const change = new SessionChange(call, session, "memory_flush");
    flushed.push(change);
    const message = { type: "flush", caller: soleOwner(call.grant), prompts: request.prompts } as const;
    await change.send(message, mayQueue ? "behind others" : "never");
    await (mayQueue ? change.waitOrQueue() : change.waitForAll());
  };
  await flush(request.session, request.mayQueue);
  // A call has only one task, so the others are waited for.
  await mapConcurrently(await othersToFlush(call, request), FLUSHES_AT_ONCE, (other) => flush(other, false));
  return await outcomeOf(flushed[0], flushed);
}

/** The users whose files may hold these messages already. */
function usersOf({ session, messages }: Addition): Owner[] {
  const ids = session.userId
    ? [session.userId]
    : messages.flatMap(({ role, senderId }) => role === "user" ? senderId : []);
  return ids.map((id) => ownerIn(session, "user", id));
}

async function othersToFlush({ services, grant }: Call, { session, along }: Flush): Promise<Session[]> {
  const holder = session.userId ? ownerIn(session, "user", session.userId) : soleOwner(grant);
  const buffering = await bufferingSessions(services.database.sql, along === "same id" ? session : null, holder);
  return buffering.filter((other) =>
    sessionKey(other) !== sessionKey(session) && (along === "same id" || other.userId)
  );
}

async function outcomeOf({ pending }: SessionChange, awaited: SessionChange[]): Promise<Outcome> {
  if (pending !== null) return { status: "queued", pending };
  const closing = awaited.filter(({ closedCells }) => closedCells);
  if (closing.length === 0) return { status: "buffered" };
  return {
    status: "extracted",
    verbatim: (await Promise.all(closing.map((one) => one.leftVerbatim()))).includes(true),
  };
}
