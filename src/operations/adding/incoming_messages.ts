// What an add does to messages before their session sees them: identities, attachments and masking.

import { readInstant } from "../../memory/filter.ts";
import { EARLIEST_TIMESTAMP, type Metadata, type Role, type ToolCall } from "../../memory/message.ts";
import { type Session, sessionKey } from "../../memory/owner.ts";
import { maskedJson, maskerFor } from "../../memory/secrets.ts";
import { withoutRecalledContext } from "../../memory/text.ts";
import { LATEST_TIMESTAMP } from "../../memory/time.ts";
import { contentHashOf } from "../../sessions/history.ts";
import { hasSeen, type IncomingMessage } from "../../store/catalogue/identities.ts";
import { EverkeepError } from "../../support/errors.ts";
import { digest, randomHex } from "../../support/hash.ts";
import type { Call } from "../operation.ts";
import { type ContentItem, hasFiles, readContent } from "./content.ts";

/** A message to add, whichever form it came in. */
export interface NewMessage {
  role: Role;
  senderId: string;
  senderName?: string | null;
  content: string | ContentItem[];
  toolCalls?: ToolCall[] | null;
  toolCallId?: string | null;
  /** Unique in the session, so that other content under it is a conflict. */
  messageId?: string | null;
  /** The id that it gets unless another message has it. */
  preferredId?: string;
  /** Milliseconds. Without one it is dated on arrival. */
  timestamp?: number;
  metadata?: Metadata;
  expiresAt?: number;
  /** Where its content is in the request, for errors. */
  field?: string;
}

/** Gives a batch its identities, then reads and masks it. Chat mode drops tool traffic here. */
export async function prepareMessages(
  { services, grant }: Pick<Call, "services" | "grant">,
  session: Session,
  all: readonly NewMessage[],
  restore = false,
  onLeftOut?: (part: string) => void,
): Promise<IncomingMessage[]> {
  const { settings, database, sessions, clock } = services;
  const key = sessionKey(session);
  const mask = maskerFor(settings.memory);
  const isKept = ({ role, toolCalls }: NewMessage): boolean =>
    settings.memorize.mode !== "chat" || (role !== "tool" && !toolCalls?.length);
  const [now, repeats] = [clock.now(), new Map<string, number>()];
  const batch = all.filter(isKept);
  const incoming = all.flatMap((sent, at) => isKept(sent) ? identified(sent, session, at, now, repeats) : []);

  // A resend must succeed even when its file has gone since, and should not pay to read it again.
  const unseen = batch.some(({ content }) => hasFiles(content))
    ? await sessions.unseen(session, incoming, restore)
    : [];
  const fingerprints = new Set(unseen.map(({ message }) => message.fingerprint));
  const isResent = async (fingerprint: string): Promise<boolean> =>
    !fingerprints.has(fingerprint) || await hasSeen(database.sql, key, fingerprint);

  for (const [at, { message }] of incoming.entries()) {
    const { content, field = `messages.${at}.content` } = batch[at];
    const isSkipped = hasFiles(content) && await isResent(message.fingerprint);
    const { leftOut, ...read } = await readContent(services, isSkipped ? message.text : content, field, {
      grant,
      users: [key],
    });
    Object.assign(message, read);
    for (const part of leftOut) onLeftOut?.(part);
    message.toolCalls &&= message.toolCalls.map((call) => ({
      ...call,
      function: { ...call.function, arguments: mask(withoutRecalledContext(call.function.arguments)) },
    }));
    message.metadata &&= maskedJson(message.metadata, mask);
  }
  return incoming;
}

/** A message as it was sent, with the hashes by which a resend is known. `repeats` counts those of its batch. */
function identified(
  sent: NewMessage,
  session: Session,
  position: number,
  now: number,
  repeats: Map<string, number>,
): IncomingMessage {
  const { messageId, preferredId, senderId, role, content, timestamp, metadata, expiresAt } = sent;
  const toolCalls = sent.toolCalls?.length ? sent.toolCalls : null;
  const toolCallId = sent.toolCallId || null;
  // Text is the same however it is split into items, which EverOS does not keep.
  const text = typeof content === "string" ? content : content.map(({ text }) => text).join("\n");
  const said = hasFiles(content) ? content : text;

  // A client that names its messages may stamp a retry afresh, so their time is no part of what they are.
  const mark = messageId ?? timestamp ?? preferredId;
  const hash = mark === undefined
    ? randomHex(20)
    : digest(JSON.stringify([senderId, role, said, toolCalls, toolCallId, mark]), 20);
  const repeat = messageId ? 0 : repeats.get(hash) ?? 0;
  repeats.set(hash, repeat + 1);

  // An app that sends a message back may have trimmed it, taken our context out, or written its arguments anew.
  const gist = typeof said === "string" ? digest(withoutRecalledContext(said).trim()) : said;
  const calls = toolCalls?.map((call) => [call.id, call.function.name]);
  return {
    named: Boolean(messageId),
    dated: timestamp !== undefined,
    contentHash: messageId ? undefined : contentHashOf([role === "user" ? senderId : role, gist, calls, toolCallId]),
    message: {
      messageId: messageId ?? preferredId ?? generatedId(session, timestamp ?? now, position),
      fingerprint: repeat === 0 ? hash : digest(hash + repeat, 20),
      sessionId: session.id,
      ownSession: session.userId ? true : undefined,
      senderId,
      senderName: sent.senderName ?? null,
      role,
      timestamp: timestamp ?? now,
      text,
      toolCalls,
      toolCallId,
      metadata,
      expiresAt,
    },
  };
}

/** In milliseconds. Throws unless a file can hold it. */
export function checkedTime(value: unknown, zone: string, field: string): number {
  const ms = readInstant(value, zone);
  if (ms !== null && ms >= EARLIEST_TIMESTAMP && ms <= LATEST_TIMESTAMP) return ms;
  throw new EverkeepError("INVALID_INPUT", `Input should be epoch milliseconds or an ISO 8601 time: ${field}`);
}

/** In EverOS's form. */
export function generatedId(session: Pick<Session, "id">, timestamp: number, position: number): string {
  return `m_${session.id}_${timestamp}_${String(position).padStart(3, "0")}`;
}
