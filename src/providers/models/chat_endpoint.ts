import type { z } from "zod";
import { type Question as SharedQuestion, type RemoteSchema, strictSchemaOf } from "../../support/chat.ts";
import { asModelCall } from "../../support/model_calls.ts";
import { untilAborted } from "../../support/pacing.ts";
import { answerIn, mayDropTurns, type Reply } from "./chat_reply.ts";
import { exchange, type Provider, ProviderError } from "./provider.ts";

export interface ChatSettings extends Omit<Provider, "section"> {
  /** Where these settings are, for messages. `llm` unless it is given. */
  section?: string;
  max_concurrent?: number;
  stall_seconds?: number;
  extra: Record<string, unknown>;
}

export type ContentPart =
  | { type: "text"; text: string }
  | { type: "image_url"; image_url: { url: string } }
  | { type: "input_audio"; input_audio: { data: string; format: string } };

export interface Question<Answer> extends Omit<SharedQuestion<Answer>, "schema" | "user"> {
  schema: z.ZodType<Answer> | RemoteSchema;
  user: string | ContentPart[];
}

/** Ways of asking for JSON, best first. None works everywhere. */
export const FORMATS = ["json_schema", "json_object", "prompt"] as const;
export type Format = typeof FORMATS[number];

/** The reason for an abort after which the same question is about to be asked again, by someone with more time. */
export const HANDOVER = Symbol("handover");
const HANDOVER_MS = 10_000;

/** Settings that some models reject, and what they take instead. */
const OPTIONAL_KEYS: Record<string, string | null> = {
  max_tokens: "max_completion_tokens",
  temperature: null,
  reasoning_effort: null,
};

interface Turn {
  role: "system" | "user" | "assistant";
  content: Question<unknown>["user"];
}

interface Request {
  reply: Promise<unknown>;
  abort(): void;
}

/** Sends single requests to a server with OpenAI's chat protocol. Every failure but an abort is a `ProviderError`. */
export class ChatEndpoint {
  /** How many requests it has replied to, with an answer or an error. */
  replies = 0;
  #extra: Record<string, unknown>;
  /** The context then goes in the last turn, where it cannot be lost unnoticed. */
  #dropsTurns = false;
  #open = 0;
  #silentSince: number | null = null;
  #timedOutAt = 0;
  /** By their bodies. */
  readonly #handedOver = new Map<string, Request>();

  constructor(private readonly provider: Provider, { model, extra }: ChatSettings) {
    // The default model reasons unless it is told not to, which would slow every flush.
    const reasonsUnasked = /(^|\/)gpt-6-luna$/.test(model) && !("reasoning" in extra);
    this.#extra = { ...reasonsUnasked && { reasoning_effort: "none" }, ...extra };
  }

  /** For how long requests have been waiting with no reply to any. */
  get silentMs(): number {
    return this.#open > 0 && this.#silentSince !== null ? performance.now() - this.#silentSince : 0;
  }

  request<Answer>(question: Question<Answer>, format: Format): Promise<Answer> {
    const { model } = this.provider;
    const schema = "fits" in question.schema ? question.schema.json : strictSchemaOf(question.schema);
    const response_format = {
      json_schema: { type: "json_schema", json_schema: { name: question.name, strict: true, schema } },
      json_object: { type: "json_object" },
      prompt: undefined,
    }[format];
    return asModelCall({ kind: "chat", name: question.name, model }, async (tokens) => {
      while (true) {
        const messages = turnsOf(
          this.#dropsTurns ? inOneTurn(question) : question,
          format === "json_schema" ? null : schema,
        );
        const reply = await this.#post({ model, messages, response_format }, question.signal) as Reply;
        tokens.inputTokens += reply.usage?.prompt_tokens ?? 0;
        tokens.outputTokens += reply.usage?.completion_tokens ?? 0;
        this.#dropsTurns ||= mayDropTurns(reply);
        if (this.#dropsTurns && messages.length > 2) continue;
        const prompt = messages.map(({ content }) => typeof content === "string" ? content : "").join("");
        return await answerIn(reply, question.schema, prompt);
      }
    });
  }

  async #post(fields: object, signal = new AbortController().signal): Promise<unknown> {
    signal.throwIfAborted();
    const extra = this.#extra;
    const body = JSON.stringify({ ...fields, ...extra });
    const request = this.#handedOver.get(body) ?? this.#send(body);
    this.#handedOver.delete(body);
    try {
      return await untilAborted(signal, request.reply);
    } catch (error) {
      if (error === HANDOVER) this.#handOver(body, request);
      else request.abort();
      const accepted = error instanceof ProviderError && withoutRejected(extra, error);
      if (!accepted) throw error;
      this.#extra = accepted;
      return await this.#post(fields, signal);
    }
  }

  #send(body: string): Request {
    const aborter = new AbortController();
    const now = performance.now();
    // A silence outlasts a timeout only if the next request follows at once.
    if (this.#open++ === 0 && now - this.#timedOutAt > 1000) this.#silentSince = null;
    this.#silentSince ??= now;
    const ended = (failure?: unknown): void => {
      this.#open--;
      if (failure instanceof ProviderError && failure.kind === "timeout") {
        this.#timedOutAt = performance.now();
        return;
      }
      if (!aborter.signal.aborted) this.replies++;
      if (this.#open === 0) this.#silentSince = null;
      else if (!aborter.signal.aborted) this.#silentSince = performance.now();
    };
    const reply = exchange(this.provider, "/chat/completions", body, aborter.signal);
    reply.then(() => ended(), ended);
    return { reply, abort: () => aborter.abort() };
  }

  /** A slow model has done much of the work by now, so the request goes on for a moment in case it is claimed. */
  #handOver(body: string, request: Request): void {
    this.#handedOver.get(body)?.abort();
    this.#handedOver.set(body, request);
    Deno.unrefTimer(setTimeout(() => {
      if (this.#handedOver.get(body) !== request) return;
      this.#handedOver.delete(body);
      request.abort();
    }, HANDOVER_MS));
  }
}

/** Null if the complaint is not about one of those settings. */
function withoutRejected(extra: Record<string, unknown>, error: ProviderError): Record<string, unknown> | null {
  const rejected = Object.keys(OPTIONAL_KEYS).find((key) => key in extra && error.mentions(key));
  if (!rejected || !error.mentions(/unsupported|not support|unrecognized|not permitted/i)) return null;
  const { [rejected]: value, ...rest } = extra;
  return OPTIONAL_KEYS[rejected] ? { ...rest, [OPTIONAL_KEYS[rejected]]: value } : rest;
}

function turnsOf({ system, context, user }: Question<unknown>, schema: object | null): Turn[] {
  const shape = schema
    ? `\n\nAnswer with one JSON object and nothing else. Its schema:\n${JSON.stringify(schema)}`
    : "";
  return [
    { role: "system", content: system + shape },
    // Some chat templates refuse two user turns in a row.
    ...context ? [{ role: "user", content: context } as const, { role: "assistant", content: "Noted." } as const] : [],
    { role: "user", content: user },
  ];
}

function inOneTurn({ context, user, ...question }: Question<unknown>): Question<unknown> {
  if (!context) return { ...question, user };
  const text = { type: "text", text: context } as const;
  return { ...question, user: typeof user === "string" ? `${context}\n\n${user}` : [text, ...user] };
}
