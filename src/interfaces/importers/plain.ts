import { z } from "zod";
import { EverkeepError } from "../../support/errors.ts";
import { digest } from "../../support/hash.ts";
import { readPart } from "../dialects/message_parts.ts";
import { instant } from "./dates.ts";
import {
  blocks,
  type Format,
  type ImportContext,
  type Message,
  NO_TEXT,
  sessionIdOf,
  type Stretch,
  textOf,
} from "./format.ts";

const ROLES = {
  user: "user",
  human: "user",
  assistant: "assistant",
  ai: "assistant",
  model: "assistant",
  tool: "tool",
  function: "function",
  system: null,
  developer: null,
} as const;

const id = z.union([z.string(), z.number()]).transform(String).nullish();

/** Only what the import itself needs is read here. `add` converts the rest, as it does for any app. */
const messageSchema = z.looseObject({
  role: z.string().trim().toLowerCase().pipe(z.enum(Object.keys(ROLES) as (keyof typeof ROLES)[])).optional(),
  content: z.union([z.string(), z.number().transform(String), blocks]).nullish(),
  parts: blocks.nullish(),
  timestamp: instant,
  created_at: instant,
  createdAt: instant,
  session_id: id,
  conversation_id: id,
  message_id: id,
  sender_id: id,
  tool_calls: z.array(z.looseObject({})).nullish(),
});

/** What of a tool call goes into its message's id. */
const namingCall = z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) });

/** An export's other keys are its own, and `add` might take them for misspellings. */
const PASSED_ON = ["sender_id", "sender_name", "name", "tool_calls", "tool_call_id", "function_call"];

type PlainMessage = z.output<typeof messageSchema>;

const listSchema = z.object({ session_id: id, messages: z.array(messageSchema) });

/** One `{role, content}` a record. The file is one session, but for records that name theirs. */
export const plainMessages: Format = {
  recognises: (record) => "role" in record,

  reader: (context) => {
    const conversation = new Conversation(context);
    return (record) => conversation.read(messageSchema.parse(record));
  },
};

/** One `{messages: [{role, content}]}` a record, each a session. */
export const messageLists: Format = {
  recognises: (record) => "messages" in record,

  reader: (context) => (record) => {
    const { session_id, messages } = listSchema.parse(record);
    const conversation = new Conversation(context);
    return {
      sessionId: session_id ||
        sessionIdOf("import", digest(JSON.stringify(messages.map(namingFields))), context.userId),
      messages: messages.flatMap((message) => conversation.read(message).messages),
      hasNoIds: !messages.some(({ message_id }) => message_id),
    };
  },
};

/** What of a message goes into the ids that are made up for it and its session. Changing this would double imports. */
function namingFields(record: PlainMessage): Record<string, unknown> {
  const { role, timestamp, created_at, session_id, conversation_id, message_id, sender_id, sender_name } = record;
  const given = record.parts ?? record.content;
  return {
    role,
    content: Array.isArray(given) ? textOf(given) : given,
    ...{ timestamp, created_at, session_id, conversation_id, message_id, sender_id, sender_name },
    tool_calls: record.tool_calls && record.tool_calls.map((call) => namingCall.safeParse(call).data ?? call),
    tool_call_id: record.tool_call_id,
  };
}

/**
 * Names sessions and messages by what is said, never by the file's name or date, so that a copy of the file
 * adds nothing and a longer version adds only its end.
 */
class Conversation {
  #sessionId: string | undefined;
  #timestamp: number;
  /** For each session, a hash of its undated messages so far, which tells a repeated "yes" from the first. */
  readonly #chains = new Map<string, string>();

  constructor(private readonly context: ImportContext) {
    this.#timestamp = context.modifiedAt;
  }

  read(record: PlainMessage): Stretch {
    const { tally, userId } = this.context;
    const role = record.role && ROLES[record.role];
    const given = record.parts ?? record.content ?? "";
    const { content: words, tool_calls } = namingFields(record);
    const text = String(words ?? "");
    const content = typeof given === "string" ? given : given.flatMap((part) => this.#readable(part));
    const hasWords = text.trim() !== "" || Boolean(record.tool_calls?.length) || role === "tool";
    // An item of OpenAI's Responses API has a type in place of a role.
    const isItem = role === undefined && typeof record.type === "string" && this.#readable(record).length > 0;
    const hasMore = isItem || record.function_call || typeof content !== "string" && content.length > 0;
    if (role === null || role === undefined && !isItem || !hasWords && !hasMore) {
      tally.skip(role === null ? "system prompt" : NO_TEXT);
      return { sessionId: "", messages: [] };
    }
    const date = record.timestamp ?? record.created_at ?? record.createdAt;
    const said = JSON.stringify([role, text, date, record.sender_id, tool_calls, record.tool_call_id]);
    const sessionId = record.session_id || record.conversation_id ||
      (this.#sessionId ??= sessionIdOf("import", digest(said), userId));
    // One without words stays out of the chain, so that the others keep the ids of an earlier import.
    const message_id = record.message_id ||
      (hasWords
        ? this.#name(sessionId, said, date)
        : digest(userId + this.#chains.get(sessionId) + JSON.stringify(record), 24));
    const timestamp = this.#timestamp = date ?? this.#timestamp;
    const fields = isItem
      ? record
      : { ...Object.fromEntries(PASSED_ON.map((key) => [key, record[key]])), role, content };
    return { sessionId, messages: [{ ...fields, message_id, timestamp } as Message], hasNoIds: !record.message_id };
  }

  /** Nothing, of reasoning and of a part that `add` does not know, which must not cost its message. */
  #readable(given: string | Record<string, unknown>): object[] {
    const part = typeof given === "string" ? { type: null, text: given } : given;
    const { type, text } = part;
    if ((type ?? "text") === "text") return typeof text === "string" && text.trim() ? [{ type: "text", text }] : [];
    try {
      const whole = { ...part, type: String(type) };
      const pieces = readPart(whole, [], true);
      if (pieces) return pieces.length > 0 ? [whole] : [];
    } catch (error) {
      if (!(error instanceof EverkeepError)) throw error;
    }
    this.context.tally.skip("a part of a message, of an unknown kind");
    return [];
  }

  /** A date sets a message apart from all but those that share it, so the chain starts afresh at each new one. */
  #name(sessionId: string, said: string, date: number | null): string {
    const before = date === null || date === this.#timestamp ? this.#chains.get(sessionId) ?? "" : "";
    const name = digest(this.context.userId + before + said, 24);
    this.#chains.set(sessionId, name);
    return name;
  }
}
