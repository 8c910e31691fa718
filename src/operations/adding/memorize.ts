// `add` and `flush`. Both change the session's buffer before they answer, queued or not, so nothing can overtake
// and everything acknowledged is searchable. What a task waits for is the episodes.

import { Buffer } from "node:buffer";
import { z } from "zod";
import type { Owner } from "../../memory/owner.ts";
import { EverkeepError } from "../../support/errors.ts";
import { truth } from "../../support/lenient.ts";
import { isSdkRequest } from "../dialect.ts";
import { checkedOwner, promptsField, scopeFields, scopeOf, sessionId, sessionOf } from "../fields.ts";
import { defineOperation } from "../operation.ts";
import { CLOSED_CELLS } from "./backlog.ts";
import { type MessageInput, messageSchema, prepareMessages } from "./incoming_messages.ts";
import { queuedSchema, SessionChange, verbatimField } from "./session_change.ts";

const addSchema = z.object({
  session_id: sessionId,
  ...scopeFields,
  messages: z.array(messageSchema).min(1).max(500),
  defer_extraction: truth.default(false),
  async_mode: truth.default(false),
  restore: truth.default(false).describe("For a deliberate import: also stores messages that were lately erased"),
});

export const add = defineOperation({
  method: "POST",
  path: "/memory/add",
  summary: "Add messages to a session",
  access: "write",
  input: addSchema,
  output: z.union([
    z.object({ message_count: z.int(), status: z.enum(["accumulated", "extracted"]), verbatim: verbatimField }),
    queuedSchema,
  ]),
  statuses: { 202: ({ status }) => status === "queued" },
  reach: (input) => ({
    scope: scopeOf(input),
    owners: sendersIn(input, "user"),
    agents: sendersIn(input, "assistant"),
  }),

  async run(input, call) {
    const { services } = call;
    const { sessions, settings, backfill, cascade } = services;
    const { defer_extraction: deferred, restore } = input;
    const queued = input.async_mode && settings.memorize.async_queue.enabled;
    if (queued) checkQueuedSize(input.messages, settings.memorize.async_queue.max_payload_bytes);
    const session = sessionOf(input);
    const change = new SessionChange(call, session, "memory_add");
    backfill.noteWrite();
    await sessions.send(session, async () => {
      await cascade.recallMessagesOf(() => sendersIn(input, "user"));
      const incoming = await prepareMessages(services, session, input.messages);
      await change.commit(queued ? "always" : "behind others", async (tx) => {
        const runIds = await sessions.add(tx, session, incoming, { deferred, urgent: !queued, restore });
        // Any other add is held back by waiting for its episodes, or by its task.
        if (deferred && runIds.length > 0) await CLOSED_CELLS.admit(tx.sql, settings);
        return runIds;
      });
    });
    if (!deferred) await change.waitOrQueue();

    const message_count = input.messages.length;
    if (change.pending !== null) return { status: "queued" as const, message_count, pending: change.pending };
    if (deferred || !change.closedCells) return { message_count, status: "accumulated" as const };
    return { message_count, status: "extracted" as const, verbatim: await change.leftVerbatim() };
  },
});

export const flush = defineOperation({
  method: "POST",
  path: "/memory/flush",
  summary: "Turn a session's buffered messages into memory now",
  access: "write",
  input: z.object({ session_id: sessionId, ...scopeFields, prompts: promptsField }),
  output: z.union([
    z.object({ status: z.enum(["extracted", "no_extraction"]), verbatim: verbatimField }),
    queuedSchema,
  ]),
  statuses: { 202: ({ status }) => status === "queued" },
  reach: (input) => ({ scope: scopeOf(input), owners: [] }),

  async run(input, call) {
    const { sessions } = call.services;
    const session = sessionOf(input);
    const change = new SessionChange(call, session, "memory_flush");
    // The SDK cannot read a 202 here.
    const mayQueue = !isSdkRequest(call);
    await sessions.send(
      session,
      () => change.commit(mayQueue ? "behind others" : "never", (tx) => sessions.flush(tx, session, input.prompts)),
    );
    await (mayQueue ? change.waitOrQueue() : change.waitForAll());

    if (change.pending !== null) return { status: "queued" as const, message_count: 0, pending: change.pending };
    if (!change.closedCells) return { status: "no_extraction" as const };
    return { status: "extracted" as const, verbatim: await change.leftVerbatim() };
  },
});

function sendersIn(input: z.output<typeof addSchema>, role: "user" | "assistant"): Owner[] {
  const track = role === "user" ? "user" : "agent";
  return input.messages.flatMap((message, position) =>
    message.role === role
      ? checkedOwner(scopeOf(input), track, message.sender_id, `messages.${position}.sender_id`)
      : []
  );
}

function checkQueuedSize(messages: MessageInput[], limit: number): void {
  if (Buffer.byteLength(JSON.stringify(messages)) <= limit) return;
  throw new EverkeepError("PAYLOAD_TOO_LARGE", `A queued batch may have at most ${limit} bytes: messages`);
}
