// `add` and `flush`: what apps send, as `add_messages.ts` takes it, and its outcomes in EverOS's words.

import { Buffer } from "node:buffer";
import { z } from "zod";
import type { Owner } from "../../memory/owner.ts";
import { clip } from "../../memory/text.ts";
import { addMessages, flushSession } from "../../operations/adding/add_messages.ts";
import { leftOutField, leftOutView } from "../../operations/adding/content.ts";
import {
  checkedOwner,
  ownerId,
  ownerOf,
  promptsField,
  scopeFields,
  scopeOf,
  sessionFor,
  sessionId,
} from "../../operations/fields.ts";
import { defineOperation } from "../../operations/operation.ts";
import { EverkeepError } from "../../support/errors.ts";
import { truth } from "../../support/lenient.ts";
import { Conversion, instant, MAX_HISTORY, messageSchema, metadataField } from "./message_formats.ts";

const MAX_BATCH = 500;
const MAX_IGNORED_NAMES = 50;

const sessionFields = {
  user_id: ownerId.nullish().describe("Makes the session this user's own"),
  session_id: sessionId.nullish().describe("Required without user_id"),
  ...scopeFields,
};

const NAMES_A_SESSION = z.refine<{ user_id?: string | null; session_id?: string | null }>(
  ({ user_id, session_id }) => Boolean(user_id || session_id),
  { error: "Field required", path: ["session_id"] },
);

const queuedSchema = z.object({
  status: z.literal("queued"),
  message_count: z.int(),
  pending: z.int().describe("The session's unfinished tasks, this one included"),
});

const verbatimField = z.boolean().optional()
  .describe("With `extracted`: an episode is the dated transcript, since no chat model has narrated it");

const ignoredField = z.array(z.string()).optional().describe("The fields and parts that were not kept, if any");

const addSchema = z.looseObject({
  ...sessionFields,
  agent_id: ownerId.nullish().describe("The sender of assistant messages that name none"),
  messages: z.array(messageSchema).min(1).max(MAX_HISTORY)
    .describe(`Without user_id, at most ${MAX_BATCH}`),
  metadata: metadataField,
  expires_at: instant.nullish().describe("From then on the messages are not served, and are erased"),
  defer_extraction: truth.default(false),
  async_mode: truth.default(false),
  restore: truth.default(false).describe("For a deliberate import: also stores messages that were lately erased"),
}).check(NAMES_A_SESSION).refine(({ user_id, messages }) => user_id || messages.length <= MAX_BATCH, {
  error: `List should have at most ${MAX_BATCH} items`,
  path: ["messages"],
});

type AddInput = z.output<typeof addSchema>;

export const add = defineOperation({
  summary: "Add messages to a session",
  access: "write",
  input: addSchema,
  output: z.union([
    z.object({
      message_count: z.int(),
      status: z.enum(["accumulated", "extracted"]),
      verbatim: verbatimField,
      ignored: ignoredField,
      left_out: leftOutField,
    }),
    queuedSchema.extend({ ignored: ignoredField, left_out: leftOutField }),
  ]),
  reach: (input) => ({
    scope: scopeOf(input),
    owners: input.user_id ? [ownerOf(input)] : sendersIn(input, "user"),
    agents: [...sendersIn(input, "assistant"), ...input.agent_id ? [ownerOf({ ...input, user_id: null })] : []],
  }),

  async run(input, call) {
    const { memorize: { async_queue }, memory } = call.services.settings;
    const queued = input.async_mode && async_queue.enabled;
    if (queued) checkQueuedSize(input, async_queue.max_payload_bytes);
    const session = sessionFor(input);
    const conversion = new Conversion({ ...input, session_id: session.id }, { zone: memory.timezone });
    const messages = input.messages.flatMap((message, position) => conversion.convert(message, position));
    const { defer_extraction: deferred, restore } = input;
    const leftOut: string[] = [];
    const onLeftOut = (part: string): void => void leftOut.push(part);
    const outcome = await addMessages(call, { session, messages, deferred, queued, restore, onLeftOut });
    const ignored = [
      ...Object.keys(input).filter((name) => !Object.hasOwn(addSchema.shape, name)),
      ...conversion.ignored,
    ]
      .slice(0, MAX_IGNORED_NAMES).map((name) => clip(name, 200));
    const counted = {
      message_count: input.messages.length,
      ...ignored.length > 0 && { ignored },
      ...leftOutView(leftOut),
    };
    return outcome.status === "buffered" ? { ...counted, status: "accumulated" as const } : { ...counted, ...outcome };
  },
});

export const flush = defineOperation({
  summary: "Turn a session's buffered messages into memory now",
  access: "write",
  input: z.object({ ...sessionFields, prompts: promptsField }).check(NAMES_A_SESSION),
  output: z.union([
    z.object({ status: z.enum(["extracted", "no_extraction"]), verbatim: verbatimField }),
    queuedSchema,
  ]),
  reach: (input) => ({ scope: scopeOf(input), owners: input.user_id ? [ownerOf(input)] : [] }),

  async run(input, call) {
    const outcome = await flushSession(call, {
      session: sessionFor(input),
      along: input.session_id ? "same id" : "same user",
      prompts: input.prompts,
      mayQueue: !call.conventions.flushWaits,
    });
    if (outcome.status === "buffered") return { status: "no_extraction" as const };
    return outcome.status === "queued" ? { ...outcome, message_count: 0 } : outcome;
  },
});

function sendersIn(input: AddInput, role: "user" | "assistant"): Owner[] {
  const track = role === "user" ? "user" : "agent";
  return input.messages.flatMap(({ role: own = "assistant", sender_id }, position) =>
    own === role && sender_id ? checkedOwner(scopeOf(input), track, sender_id, `messages.${position}.sender_id`) : []
  );
}

function checkQueuedSize({ messages }: AddInput, limit: number): void {
  if (Buffer.byteLength(JSON.stringify(messages)) <= limit) return;
  throw new EverkeepError("PAYLOAD_TOO_LARGE", `A queued batch may have at most ${limit} bytes: messages`);
}
