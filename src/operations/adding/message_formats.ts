// Messages as callers send them, and their conversion to ours.

import { z } from "zod";
import { readInstant } from "../../memory/filter.ts";
import { EARLIEST_TIMESTAMP, type Metadata } from "../../memory/message.ts";
import { LATEST_TIMESTAMP } from "../../memory/time.ts";
import { EverkeepError } from "../../support/errors.ts";
import { numeric } from "../../support/lenient.ts";
import { ownerId } from "../fields.ts";
import { contentItemSchema, MAX_MESSAGE_CHARACTERS } from "./content.ts";
import { generatedId, type NewMessage } from "./incoming_messages.ts";

const MAX_METADATA_KEYS = 32;

export const instant = z.union([numeric(z.number().positive().max(LATEST_TIMESTAMP)), z.string().max(64)])
  .describe("ISO 8601, or epoch milliseconds; below 10^11, seconds");

export const metadataField = z.record(
  z.string().min(1).max(64),
  z.union([z.string().max(1024), z.number(), z.boolean(), z.null()]),
)
  .refine((labels) => Object.keys(labels).length <= MAX_METADATA_KEYS, `Value error, at most ${MAX_METADATA_KEYS} keys`)
  .nullish().describe("A flat object, returned with the memory and filtered on as `metadata.<key>`");

const toolCallSchema = z.object({
  id: z.string().max(256),
  type: z.string().max(64).default("function"),
  function: z.object({ name: z.string().max(256), arguments: z.string().max(MAX_MESSAGE_CHARACTERS) }),
});

export const messageSchema = z.object({
  message_id: z.string().min(1).max(128).nullish().describe("Unique in the session. A resend with it is stored once"),
  sender_id: ownerId.nullish(),
  sender_name: z.string().max(256).nullish(),
  role: z.enum(["user", "assistant", "tool"]),
  timestamp: instant.nullish(),
  content: z.union([z.string().max(MAX_MESSAGE_CHARACTERS), z.array(contentItemSchema).max(100)]),
  tool_calls: z.array(toolCallSchema).max(500).nullish(),
  tool_call_id: z.string().max(256).nullish(),
  metadata: metadataField,
  expires_at: instant.nullish(),
}).refine((message) => message.role !== "tool" || Boolean(message.tool_call_id), {
  error: "Value error, tool_call_id is required when role is 'tool'",
});

export type MessageInput = z.output<typeof messageSchema>;

/** What a request says for all of its messages. */
export interface Defaults {
  session_id: string;
  user_id?: string | null;
  agent_id?: string | null;
  metadata?: MessageInput["metadata"];
  expires_at?: MessageInput["expires_at"];
}

/** `zone` is that of times without an offset. */
export function convertMessages(sent: readonly MessageInput[], defaults: Defaults, zone: string): NewMessage[] {
  const expiresAt = readTime(defaults.expires_at, zone, "expires_at");
  return sent.map((message, at) => {
    const field = `messages.${at}`;
    const { role, timestamp } = message;
    if (!defaults.user_id) {
      for (const name of ["sender_id", "timestamp"] as const) {
        if (!message[name]) throw invalid(`Field required: ${field}.${name}`);
      }
    }
    return {
      role,
      senderId: message.sender_id ??
        { user: defaults.user_id!, assistant: defaults.agent_id ?? "assistant", tool: "tool" }[role],
      senderName: message.sender_name,
      content: message.content,
      toolCalls: message.tool_calls,
      toolCallId: message.tool_call_id,
      messageId: message.message_id,
      preferredId: Number.isInteger(timestamp)
        ? generatedId({ id: defaults.session_id }, timestamp as number, at)
        : undefined,
      timestamp: readTime(timestamp, zone, `${field}.timestamp`),
      metadata: merged(defaults.metadata, message.metadata),
      expiresAt: readTime(message.expires_at, zone, `${field}.expires_at`) ?? expiresAt,
      field: `${field}.content`,
    };
  });
}

function readTime(value: string | number | null | undefined, zone: string, field: string): number | undefined {
  if (value === null || value === undefined) return undefined;
  const ms = readInstant(value, zone);
  if (ms !== null && ms >= EARLIEST_TIMESTAMP && ms <= LATEST_TIMESTAMP) return ms;
  throw invalid(`Input should be epoch milliseconds or an ISO 8601 time: ${field}`);
}

/** A message's keys win, and a null takes a key away. */
function merged(ofAll: MessageInput["metadata"], own: MessageInput["metadata"]): Metadata | undefined {
  const entries = Object.entries({ ...ofAll, ...own }).filter(([, value]) => value !== null);
  return entries.length > 0 ? Object.fromEntries(entries) as Metadata : undefined;
}

function invalid(message: string): EverkeepError {
  return new EverkeepError("INVALID_INPUT", message);
}
