// Messages as apps have them, and their one conversion to ours. A message may become several, since some APIs put
// tool results in a user's or an assistant's turn, or none, since instructions and reasoning are not remembered.

import { z } from "zod";
import type { Metadata, Role } from "../../memory/message.ts";
import { LATEST_TIMESTAMP } from "../../memory/time.ts";
import { type ContentItem, hasFiles, ITEM_TYPES, MAX_MESSAGE_CHARACTERS } from "../../operations/adding/content.ts";
import { checkedTime, generatedId, type NewMessage } from "../../operations/adding/incoming_messages.ts";
import { ownerId } from "../../operations/fields.ts";
import { EverkeepError } from "../../support/errors.ts";
import { isMap } from "../../support/json.ts";
import { numeric } from "../../support/lenient.ts";
import { refuseNearMisses, validate } from "../../support/validation.ts";
import { type Piece, readPart, said, toolCall } from "./message_parts.ts";

/** An app may send its whole conversation each time. */
export const MAX_HISTORY = 5000;
const MAX_METADATA_KEYS = 32;
/** The year 2001. Any earlier, it was meant as a duration, and would erase its messages at once. */
const EARLIEST_EXPIRY = 1e12;
const DEFAULT_ASSISTANT = "assistant";

export const instant = z.union([numeric(z.number().positive().max(LATEST_TIMESTAMP)), z.string().max(64)])
  .describe("ISO 8601, or epoch milliseconds; below 10^11, seconds");

const metadataValue = z.union([z.string().max(1024), z.number(), z.boolean(), z.null()], {
  error: "Input should be a string, a number or a boolean",
});

export const metadataField = z.record(z.string().min(1).max(64), metadataValue)
  .refine((labels) => Object.keys(labels).length <= MAX_METADATA_KEYS, `Value error, at most ${MAX_METADATA_KEYS} keys`)
  .nullish().describe("A flat object, returned with the memory and filtered on as `metadata.<key>`");

const name = z.string().max(256);
const long = z.string().max(MAX_MESSAGE_CHARACTERS);
const functionSchema = z.object({ name, arguments: long });
const partsSchema = z.array(z.looseObject({ type: z.string() })).max(1000);

const toolCallSchema = z.union([
  z.object({ id: name, type: z.string().max(64).default("function"), function: functionSchema }),
  z.object({ id: name, type: z.literal("custom"), custom: z.object({ name, input: long }) }),
]);

export const messageSchema = z.looseObject({
  role: z.enum(["user", "assistant", "tool", "function", "system", "developer"]).optional()
    .describe("System and developer turns are not remembered"),
  content: z.union([long, partsSchema]).nullish()
    .describe("Text, or a list of EverOS's items or of OpenAI's, Anthropic's or the Vercel AI SDK's parts"),
  parts: partsSchema.optional().describe("In place of content, as in the Vercel AI SDK's UI messages"),
  type: z.string().nullish().describe("In place of role, for an item of OpenAI's Responses API"),
  message_id: z.string().min(1).max(128).nullish().describe("Unique in the session. A resend with it is stored once"),
  id: z.union([z.string(), z.number()]).nullish().describe("Becomes its message_id, unless another message has that"),
  sender_id: ownerId.nullish().describe("Required without user_id"),
  sender_name: name.nullish(),
  name: name.nullish().describe("In place of sender_name"),
  timestamp: instant.nullish().describe(`${instant.description}. Required without user_id`),
  tool_calls: z.array(toolCallSchema).max(500).nullish(),
  tool_call_id: name.nullish(),
  metadata: z.unknown().optional().describe("As on the request, whose keys these override"),
  expires_at: instant.nullish(),
});

/** Rarer fields, which are read as they are needed. */
const rareFieldsSchema = z.object({
  refusal: long.nullish(),
  audio: z.object({ transcript: long.nullish() }).nullish(),
  function_call: functionSchema.nullish(),
  createdAt: instant.nullish(),
  created_at: instant.nullish(),
});

const FIELDS = new Set([...Object.keys(messageSchema.shape), ...Object.keys(rareFieldsSchema.shape)]);
const REASONING = ["reasoning", "reasoning_content", "reasoning_details"];

type MessageInput = z.output<typeof messageSchema>;

/** What a request says for all of its messages. */
export interface Defaults {
  session_id: string;
  user_id?: string | null;
  agent_id?: string | null;
  metadata?: z.output<typeof metadataField>;
  expires_at?: MessageInput["expires_at"];
}

export interface ConversionOptions {
  /** That of times without an offset. */
  zone: string;
  /** The messages were not written for us, so a key that we do not know is no mistake. */
  tolerant?: boolean;
}

/** Converts the messages of one request. */
export class Conversion {
  /** The paths of the fields and parts that were not kept. */
  readonly ignored: string[] = [];
  readonly #expiresAt: number | undefined;

  constructor(private readonly defaults: Defaults, private readonly options: ConversionOptions) {
    this.#expiresAt = this.#expiry(defaults.expires_at, "expires_at");
  }

  convert(sent: MessageInput, position: number): NewMessage[] {
    const { user_id, agent_id, session_id } = this.defaults;
    const path = ["messages", String(position)];
    const field = path.join(".");
    if (sent.role === "system" || sent.role === "developer") return [];
    if (!sent.role && (!sent.type || sent.type === "message")) throw invalid(`Field required: ${field}.role`);
    const rare = this.#rareFields(sent, path);
    const time = sent.timestamp ?? rare.createdAt ?? rare.created_at;
    if (!user_id && !sent.sender_id) throw invalid(`Field required: ${field}.sender_id`);
    if (!user_id && !time) throw invalid(`Field required: ${field}.timestamp`);

    const role = sent.role === "function" ? "tool" : sent.role ?? "assistant";
    const senders = { user: user_id!, assistant: agent_id ?? DEFAULT_ASSISTANT, tool: "tool" };
    const speaker = { role, senderId: sent.sender_id ?? senders[role], senderName: sent.sender_name ?? sent.name };
    const toolCallId = sent.tool_call_id || (sent.role === "function" ? sent.name : null);
    const shared = {
      timestamp: this.#time(time, `${field}.timestamp`),
      metadata: this.#metadata(sent, path),
      expiresAt: this.#expiry(sent.expires_at, `${field}.expires_at`) ?? this.#expiresAt,
      field: `${field}.${sent.parts ? "parts" : "content"}`,
    };
    // EverOS names a message by its time as it was sent, in seconds or milliseconds.
    const preferredId = sent.id
      ? String(sent.id).slice(0, 128).toWellFormed()
      : Number.isInteger(time)
      ? generatedId({ id: session_id }, time as number, position)
      : undefined;

    return turnsOf(this.#pieces(sent, rare, path), { ...speaker, toolCallId }).map((turn, at) => {
      if (turn.role === "tool" && !turn.toolCallId) {
        throw invalid(`Value error, tool_call_id is required when role is 'tool': ${field}`);
      }
      const numbered = (id?: string | null): string | undefined => id ? at === 0 ? id : `${id}#${at}` : undefined;
      return { ...turn, ...shared, messageId: numbered(sent.message_id), preferredId: numbered(preferredId) };
    });
  }

  #pieces(sent: MessageInput, rare: z.output<typeof rareFieldsSchema>, path: string[]): Piece[] {
    if (!sent.role) {
      const item = { ...sent, type: sent.type! };
      // Such as LangChain's {type: "human"}. Passing over those would acknowledge a conversation and keep none of it.
      if (sent.content && !readPart(item, path, true)) throw invalid(`Field required: ${path.join(".")}.role`);
      return this.#part(item, path);
    }
    const calls = [
      ...sent.tool_calls?.map((call) =>
        "custom" in call
          ? toolCall(call.id, call.custom.name, call.custom.input, call.type)
          : toolCall(call.id, call.function.name, call.function.arguments, call.type)
      ) ?? [],
      // The form before `tool_calls` has no ids: a result names its function.
      ...rare.function_call
        ? [toolCall(rare.function_call.name, rare.function_call.name, rare.function_call.arguments)]
        : [],
    ];
    const content = sent.parts ?? sent.content ?? rare.refusal ?? rare.audio?.transcript;
    if (content === undefined || content === null) {
      const isComplete = calls.length > 0 || rare.audio || sent.role === "function" ||
        REASONING.some((key) => sent[key]);
      if (isComplete) return sent.role === "function" ? [said("")] : calls;
      throw invalid(
        `${sent.content === null ? "Input should be a valid string" : "Field required"}: ${path.join(".")}.content`,
      );
    }
    if (typeof content === "string" || content.length === 0) return [said(content.toString()), ...calls];
    const within = [...path, sent.parts ? "parts" : "content"];
    return [...content.flatMap((part, at) => this.#part(part, [...within, String(at)])), ...calls];
  }

  #part(part: { type: string }, path: string[]): Piece[] {
    const pieces = readPart(part, path, this.options.tolerant);
    if (pieces) return pieces;
    // SDKs gain new types all the time, and one of those must not cost an app its conversation.
    if (!this.defaults.user_id && !this.options.tolerant) {
      throw new EverkeepError(
        "UNSUPPORTED_FORMAT",
        `An item's type must be one of ${ITEM_TYPES.join(", ")}, or that of an SDK's part: ${path.join(".")}`,
      );
    }
    this.ignored.push(path.join("."));
    return [];
  }

  /** Also refuses the fields that are misspelled, and notes the others that are unknown. */
  #rareFields(sent: MessageInput, path: string[]): z.output<typeof rareFieldsSchema> {
    const others = Object.keys(sent).filter((key) => !(key in messageSchema.shape) && sent[key] !== null);
    if (others.length === 0 || !sent.role) return {};
    if (!this.options.tolerant) refuseNearMisses([...FIELDS], sent, path);
    const isIgnored = (key: string): boolean => !FIELDS.has(key) && !REASONING.includes(key);
    for (const key of others.filter(isIgnored)) this.ignored.push([...path, key].join("."));
    return validate(rareFieldsSchema, sent, path);
  }

  /** A message's keys win, and a null takes a key away. */
  #metadata({ metadata, parts }: MessageInput, path: string[]): Metadata | undefined {
    if (metadata === undefined && !this.defaults.metadata) return undefined;
    const within = [...path, "metadata"];
    const own = validate(
      metadataField,
      parts || this.options.tolerant ? this.#flatPart(metadata, within) : metadata,
      within,
    );
    const entries = Object.entries({ ...this.defaults.metadata, ...own }).filter(([, value]) => value !== null);
    return entries.length > 0 ? Object.fromEntries(entries) as Metadata : undefined;
  }

  /** A UI message's metadata is the app's own, and can be anything. */
  #flatPart(metadata: unknown, path: string[]): object {
    const entries = isMap(metadata) ? Object.entries(metadata) : [];
    if (!isMap(metadata) && metadata !== undefined && metadata !== null) this.ignored.push(path.join("."));
    return Object.fromEntries(entries.filter(([key, value], at) => {
      const fits = at < MAX_METADATA_KEYS && metadataField.safeParse({ [key]: value }).success;
      if (!fits) this.ignored.push([...path, key].join("."));
      return fits;
    }));
  }

  #expiry(value: unknown, field: string): number | undefined {
    const ms = this.#time(value, field);
    if (ms === undefined || ms >= EARLIEST_EXPIRY) return ms;
    throw invalid(`Input should be the time at which it expires, not a duration: ${field}`);
  }

  #time(value: unknown, field: string): number | undefined {
    return value === null || value === undefined ? undefined : checkedTime(value, this.options.zone, field);
  }
}

type Speaker = Pick<NewMessage, "senderId" | "senderName" | "toolCallId"> & { role: Role };

/** Each tool result is a message of its own, and what lies between results is one of the speaker's. */
function turnsOf(pieces: Piece[], speaker: Speaker): NewMessage[] {
  const turns: NewMessage[] = [];
  let open: (NewMessage & { content: ContentItem[] }) | undefined;
  for (const piece of pieces) {
    if ("result" in piece) {
      const { id, name, text } = piece.result;
      const senderId = speaker.role === "tool" ? speaker.senderId : "tool";
      turns.push({ role: "tool", senderId, senderName: name, toolCallId: id, content: text });
      open = undefined;
      continue;
    }
    if (!open) turns.push(open = { ...speaker, content: [] });
    if ("item" in piece) open.content.push(piece.item);
    else (open.toolCalls ??= []).push(piece.call);
  }
  return turns.map((turn) => ({ ...turn, content: simplest(turn.content) }));
}

function simplest(content: NewMessage["content"]): NewMessage["content"] {
  if (typeof content === "string" || content.length > 1 || hasFiles(content)) return content;
  return content.length === 0 ? "" : content[0].type === "text" ? content[0].text ?? content : content;
}

function invalid(message: string): EverkeepError {
  return new EverkeepError("INVALID_INPUT", message);
}
