import type { Message, Metadata, ToolCall } from "../message.ts";
import { type Owner, ownSession, type Session } from "../owner.ts";
import { choice, flag, jsonSection, nullable, optional, orElse, section, text, time } from "./columns.ts";
import { type LogKind, type LogRecord, type MemoryRecord, sessionIdOf } from "./kind.ts";

/** An owner's copy of one message of a closed cell. */
export interface Source extends LogRecord, Message {
  /** Its cell. */
  parentId: string;
}

export const sourceKind: LogKind<Source> = {
  layout: "log",
  name: "source",
  tracks: ["user", "agent"],
  folder: ".sources",
  idPrefix: "sm",
  inputs: ({ parentId }) => ({ partOf: parentId }),
  columns: {
    messageId: text("message_id"),
    sessionId: text("session_id"),
    ownSession: optional(flag("own_session")),
    timestamp: time("timestamp"),
    expiresAt: optional(time("expires_at")),
    parentId: text("parent_id"),
    role: choice("role", ["user", "assistant", "tool"]),
    senderId: text("sender_id"),
    senderName: nullable(text("sender_name")),
    toolCallId: nullable(text("tool_call_id")),
    fingerprint: orElse(text("fingerprint"), ""),
    historyHash: optional(text("history_hash")),
    text: orElse(section("Content"), ""),
    toolCalls: nullable(jsonSection<ToolCall[]>("ToolCalls")),
    metadata: optional(jsonSection<Metadata>("Metadata")),
  },
};

export function isSource(record: MemoryRecord | null): record is Source {
  return record !== null && "fingerprint" in record;
}

/** The session of a message that `holder` has, on disk or buffered. */
export function sessionOfSource(holder: Owner, message: Pick<Message, "sessionId" | "ownSession">): Session {
  const { appId, projectId } = holder;
  return message.ownSession ? ownSession(holder, message.sessionId) : { appId, projectId, id: message.sessionId };
}

/** The sessions that an owner's records came from. Those without a source among the records count as shared. */
export function sessionsOf(holder: Owner, records: readonly (MemoryRecord | null)[]): Session[] {
  return [...Map.groupBy(records, sessionIdOf)].flatMap(([sessionId, fromIt]) => {
    if (sessionId === null) return [];
    const ways = new Set(fromIt.filter(isSource).map(({ ownSession }) => ownSession === true));
    return [...ways.size > 0 ? ways : [false]].map((ownSession) => sessionOfSource(holder, { sessionId, ownSession }));
  });
}
