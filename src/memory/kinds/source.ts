import type { Message, ToolCall } from "../message.ts";
import { choice, jsonSection, nullable, orElse, section, text, time } from "./columns.ts";
import type { LogKind, LogRecord } from "./kind.ts";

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
  columns: {
    messageId: text("message_id"),
    sessionId: text("session_id"),
    timestamp: time("timestamp"),
    parentId: text("parent_id"),
    role: choice("role", ["user", "assistant", "tool"]),
    senderId: text("sender_id"),
    senderName: nullable(text("sender_name")),
    toolCallId: nullable(text("tool_call_id")),
    fingerprint: orElse(text("fingerprint"), ""),
    text: orElse(section("Content"), ""),
    toolCalls: nullable(jsonSection<ToolCall[]>("ToolCalls")),
  },
};
