// `add` and `flush`. Both change the session's buffer before they answer, queued or not, so nothing can overtake
// and everything acknowledged is searchable. What a task waits for is the episodes.

import { Buffer } from "node:buffer";
import { z } from "zod";
import { authorizeSession } from "../access/gate.ts";
import { soleOwner } from "../access/grant.ts";
import type { CellClosed } from "../memory/events.ts";
import type { Owner, Session } from "../memory/owner.ts";
import type { Transaction } from "../store/database.ts";
import { EverkeepError } from "../support/errors.ts";
import { truth } from "../support/lenient.ts";
import { CLOSED_CELLS, RUNS } from "./backlog.ts";
import { isSdkRequest } from "./dialect.ts";
import { cellsToTell, leftVerbatim, promptsField, verbatimField } from "./chat_state.ts";
import { checkedOwner, scopeFields, scopeOf, sessionId, sessionOf } from "./fields.ts";
import { messageSchema, prepareMessages } from "./incoming_messages.ts";
import { type Call, defineOperation } from "./operation.ts";
import { lastUnfinishedTask, queueTask, type TaskType, unfinishedTasks } from "./tasks.ts";

const queuedSchema = z.object({
  status: z.literal("queued"),
  message_count: z.int(),
  pending: z.int().describe("The session's unfinished tasks, this one included"),
});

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
    const { sessions, settings, backfill } = call.services;
    const { enabled, max_payload_bytes } = settings.memorize.async_queue;
    const queued = input.async_mode && enabled;
    const deferred = input.defer_extraction;
    if (queued && Buffer.byteLength(JSON.stringify(input.messages)) > max_payload_bytes) {
      throw new EverkeepError(
        "PAYLOAD_TOO_LARGE",
        `A queued batch may have at most ${max_payload_bytes} bytes: messages`,
      );
    }
    const session = sessionOf(input);
    backfill.noteWrite();
    const applied = await sessions.send(session, async () => {
      await call.services.cascade.recallMessagesOf(() => sendersIn(input, "user"));
      const incoming = await prepareMessages(call.services, session, input.messages);
      return await apply(
        call,
        session,
        "memory_add",
        queued ? "always" : "behind others",
        async (tx) => {
          const runIds = await sessions.add(tx, session, incoming, {
            deferred,
            urgent: !queued,
            restore: input.restore,
          });
          // Any other add is held back by waiting for its episodes, or by its task.
          if (deferred && runIds.length > 0) await CLOSED_CELLS.admit(tx.sql, settings);
          return runIds;
        },
      );
    });
    const message_count = input.messages.length;
    const pending = applied.pending ??
      (deferred ? null : await waitOrQueue(call, session, "memory_add", applied.runIds));
    if (pending !== null) return { status: "queued" as const, message_count, pending };
    if (applied.runIds.length === 0 || deferred) return { message_count, status: "accumulated" as const };
    return { message_count, status: "extracted" as const, verbatim: await leftVerbatim(call.services, applied.cells) };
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
    // The SDK cannot read a 202 here.
    const tasking = isSdkRequest(call) ? "never" : "behind others";
    const applied = await sessions.send(
      session,
      () => apply(call, session, "memory_flush", tasking, (tx) => sessions.flush(tx, session, input.prompts)),
    );
    const pending = tasking === "never"
      ? await waitForAll(call, session, applied.runIds)
      : applied.pending ?? await waitOrQueue(call, session, "memory_flush", applied.runIds);
    if (pending !== null) return { status: "queued" as const, message_count: 0, pending };
    if (applied.runIds.length === 0) return { status: "no_extraction" as const };
    return { status: "extracted" as const, verbatim: await leftVerbatim(call.services, applied.cells) };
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

/** Changes the session and, in the same transaction, makes a task when `tasking` says so. */
function apply(
  call: Call,
  session: Session,
  type: TaskType,
  tasking: "always" | "behind others" | "never",
  change: (tx: Transaction) => Promise<string[]>,
): Promise<{ runIds: string[]; cells: CellClosed[]; pending: number | null }> {
  return call.services.database.write(async (tx) => {
    const caller = soleOwner(call.grant);
    if (caller) {
      authorizeSession(
        call.grant,
        await call.services.sessions.claim(tx, session, type === "memory_add" ? caller : null),
      );
    }
    const runIds = await change(tx);
    if (runIds.length > 0) await RUNS.admit(tx.sql, call.services.settings);
    const cells = await cellsToTell(call.services, tx, runIds);
    const ahead = await unfinishedTasks(tx.sql, session);
    if (tasking === "never" || (tasking === "behind others" && ahead === 0)) return { runIds, cells, pending: null };
    await queueTask(tx, call, type, { session, runIds }, { ahead, mayRefuse: true });
    return { runIds, cells, pending: ahead + 1 };
  });
}

/** Waits for the episodes, and for those of the session's queued adds. */
async function waitForAll({ services }: Call, session: Session, runIds: string[]): Promise<null> {
  const { scheduler, database, settings } = services;
  const awaited = [...runIds, ...await lastUnfinishedTask(database.sql, session)];
  const outcome = await scheduler.outcomeOf(awaited, settings.memorize.session_lock_timeout_seconds * 1000);
  if (outcome === "success") return null;
  throw new EverkeepError("STORAGE_UNAVAILABLE", "The messages are kept, and their episodes are delayed; see /health", {
    retryAfterMs: 1000,
  });
}

/** Waits for the episodes. If they are held up, the caller gets a task to follow instead: returns its `pending`. */
async function waitOrQueue(call: Call, session: Session, type: TaskType, runIds: string[]): Promise<number | null> {
  const { scheduler, database, settings } = call.services;
  if (await scheduler.outcomeOf(runIds, settings.memorize.session_lock_timeout_seconds * 1000) === "success") {
    return null;
  }
  return await database.write(async (tx) => {
    const ahead = await unfinishedTasks(tx.sql, session);
    await queueTask(tx, call, type, { session, runIds }, { ahead, mayRefuse: false });
    return ahead + 1;
  });
}
