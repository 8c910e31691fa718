import { z } from "zod";
import { type Session, sessionKey } from "../../memory/owner.ts";
import { maskerFor } from "../../memory/secrets.ts";
import { epochToMs, LATEST_TIMESTAMP } from "../../memory/time.ts";
import type { Services } from "../services.ts";
import { hasSeen, type IncomingMessage } from "../../store/catalogue/identities.ts";
import { digest } from "../../support/hash.ts";
import { numeric } from "../../support/lenient.ts";
import { ownerId } from "../fields.ts";
import { contentItemSchema, hasFiles, MAX_MESSAGE_CHARACTERS, readContent } from "./content.ts";

const toolCallSchema = z.object({
  id: z.string().max(256),
  type: z.string().max(64).default("function"),
  function: z.object({ name: z.string().max(256), arguments: z.string().max(MAX_MESSAGE_CHARACTERS) }),
});

export const messageSchema = z.object({
  message_id: z.string().min(1).max(128).nullish().describe("Unique in the session. A resend with it is stored once"),
  sender_id: ownerId,
  sender_name: z.string().max(256).nullish(),
  role: z.enum(["user", "assistant", "tool"]),
  timestamp: numeric(z.int().positive().max(LATEST_TIMESTAMP)).describe("Epoch milliseconds; below 10^11, seconds"),
  content: z.union([z.string().max(MAX_MESSAGE_CHARACTERS), z.array(contentItemSchema).max(100)]),
  tool_calls: z.array(toolCallSchema).max(500).nullish(),
  tool_call_id: z.string().max(256).nullish(),
}).refine((message) => message.role !== "tool" || Boolean(message.tool_call_id), {
  error: "Value error, tool_call_id is required when role is 'tool'",
});

export type MessageInput = z.output<typeof messageSchema>;

/** Gives a batch its identities, then reads and masks it. Chat mode drops tool traffic here. */
export async function prepareMessages(
  services: Services,
  session: Session,
  batch: readonly MessageInput[],
): Promise<IncomingMessage[]> {
  const { settings, database } = services;
  const [sessionId, key] = [session.id, sessionKey(session)];
  const mask = maskerFor(settings.memory);
  const repeats = new Map<string, number>();
  const incoming: IncomingMessage[] = [];
  for (const [position, sent] of batch.entries()) {
    const { message_id, sender_id, role, content } = sent;
    const toolCalls = sent.tool_calls?.length ? sent.tool_calls : null;
    const toolCallId = sent.tool_call_id || null;
    if (settings.memorize.mode === "chat" && (role === "tool" || toolCalls)) continue;

    const timestamp = epochToMs(sent.timestamp);
    // Text is the same however it is split into items, which EverOS does not keep.
    const said = typeof content === "string" || hasFiles(content)
      ? content
      : content.map(({ text }) => text).join("\n");
    // A client that names its messages may stamp a retry afresh, so their time is no part of what they are.
    const hash = digest(JSON.stringify([sender_id, role, said, toolCalls, toolCallId, message_id ?? timestamp]), 20);
    const repeat = message_id ? 0 : repeats.get(hash) ?? 0;
    repeats.set(hash, repeat + 1);
    const fingerprint = repeat === 0 ? hash : digest(hash + repeat, 20);
    // A resend must succeed even when its file has gone since, and should not pay to read it again.
    if (hasFiles(content) && await hasSeen(database.sql, key, fingerprint)) continue;
    incoming.push({
      named: Boolean(message_id),
      message: {
        messageId: message_id ?? `m_${sessionId}_${sent.timestamp}_${String(position).padStart(3, "0")}`,
        fingerprint,
        sessionId,
        senderId: sender_id,
        senderName: sent.sender_name ?? null,
        role,
        timestamp,
        ...await readContent(services, content, `messages.${position}.content`, key),
        toolCalls: toolCalls?.map((call) => ({
          ...call,
          function: { ...call.function, arguments: mask(call.function.arguments) },
        })) ?? null,
        toolCallId,
      },
    });
  }
  return incoming;
}
