import { z } from "zod";
import { digest } from "../../support/hash.ts";
import {
  blocks,
  type Format,
  instant,
  type Message,
  NO_TEXT,
  type Reading,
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
  system: null,
  developer: null,
} as const;

const id = z.union([z.string(), z.number()]).transform(String).nullish();

const messageSchema = z.object({
  role: z.string().trim().toLowerCase().pipe(z.enum(Object.keys(ROLES) as (keyof typeof ROLES)[])),
  content: z.union([z.string(), z.number().transform(String), blocks.transform(textOf)]).nullish(),
  timestamp: instant,
  created_at: instant,
  session_id: id,
  conversation_id: id,
  message_id: id,
  sender_id: id,
  sender_name: z.string().nullish(),
  tool_calls: z.array(z.object({ id: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }))
    .nullish(),
  tool_call_id: z.string().nullish(),
});

const listSchema = z.object({ session_id: id, messages: z.array(messageSchema) });

/** One `{role, content}` a record. The file is one session, but for records that name theirs. */
export const plainMessages: Format = {
  recognises: (record) => "role" in record,

  reader: (reading) => {
    const conversation = new Conversation(reading);
    return (record) => conversation.read(messageSchema.parse(record));
  },
};

/** One `{messages: [{role, content}]}` a record, each a session. */
export const messageLists: Format = {
  recognises: (record) => "messages" in record,

  reader: (reading) => (record) => {
    const { session_id, messages } = listSchema.parse(record);
    const conversation = new Conversation(reading);
    return {
      sessionId: session_id || sessionIdOf("import", digest(JSON.stringify(messages)), reading.userId),
      messages: messages.flatMap((message) => conversation.read(message).messages),
    };
  },
};

/**
 * Names sessions and messages by what is said, never by the file's name or date, so that a copy of the file
 * adds nothing and a longer version adds only its end.
 */
class Conversation {
  #sessionId: string | undefined;
  #timestamp: number;
  /** For each session, a hash of its undated messages so far, which tells a repeated "yes" from the first. */
  readonly #chains = new Map<string, string>();

  constructor(private readonly reading: Reading) {
    this.#timestamp = reading.modifiedAt;
  }

  read(record: z.output<typeof messageSchema>): Stretch {
    const { sender_id, sender_name, tool_calls, tool_call_id } = record;
    const role = ROLES[record.role];
    const content = record.content ?? "";
    if (!role || (content.trim() === "" && !tool_calls?.length && role !== "tool")) {
      this.reading.tally.skip(role ? NO_TEXT : "system prompt");
      return { sessionId: "", messages: [] };
    }
    const date = record.timestamp ?? record.created_at;
    const said = JSON.stringify([role, content, date, sender_id, tool_calls, tool_call_id]);
    const sessionId = record.session_id || record.conversation_id ||
      (this.#sessionId ??= sessionIdOf("import", digest(said), this.reading.userId));
    const message_id = record.message_id || this.#name(sessionId, said, date);
    const timestamp = this.#timestamp = date ?? this.#timestamp;
    const message: Message = { message_id, role, content, timestamp, sender_id, sender_name, tool_calls, tool_call_id };
    return { sessionId, messages: [message] };
  }

  /** A date sets a message apart from all but those that share it, so the chain starts afresh at each new one. */
  #name(sessionId: string, said: string, date: number | null): string {
    const before = date === null || date === this.#timestamp ? this.#chains.get(sessionId) ?? "" : "";
    const name = digest(this.reading.userId + before + said, 24);
    this.#chains.set(sessionId, name);
    return name;
  }
}
