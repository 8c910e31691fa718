import type OpenAI from "openai";
import { strictSchemaOf } from "../../support/chat.ts";
import { messageOf } from "../../support/errors.ts";
import { asModelCall } from "../../support/model_calls.ts";
import type { ChatSettings, Question } from "./chat.ts";
import { failureOfThrown } from "./chat_failure.ts";
import { answerIn, type Reply } from "./chat_reply.ts";

/** Ways of asking for JSON, best first. None works everywhere. */
export const FORMATS = ["json_schema", "json_object", "prompt"] as const;
export type Format = typeof FORMATS[number];

/** Sends single requests to a server with OpenAI's chat protocol. Every failure but an abort is a `ChatError`. */
export class ChatEndpoint {
  #client: Promise<OpenAI> | undefined;
  #extra: Record<string, unknown>;

  constructor(private readonly settings: ChatSettings) {
    this.#extra = settings.extra;
  }

  request<Answer>(question: Question<Answer>, format: Format): Promise<Answer> {
    const { model } = this.settings;
    const schema = "fits" in question.schema ? question.schema.json : strictSchemaOf(question.schema);
    const messages = messagesOf(question, format === "json_schema" ? null : schema);
    const response_format = {
      json_schema: { type: "json_schema" as const, json_schema: { name: question.name, strict: true, schema } },
      json_object: { type: "json_object" as const },
      prompt: undefined,
    }[format];
    return asModelCall({ kind: "chat", name: question.name, model }, async (tokens) => {
      const reply: Reply = await this.#post({ model, messages, response_format }, question.signal) ?? {};
      tokens.inputTokens = reply.usage?.prompt_tokens ?? 0;
      tokens.outputTokens = reply.usage?.completion_tokens ?? 0;
      const length = messages.reduce((sum, { content }) => sum + (typeof content === "string" ? content.length : 0), 0);
      return await answerIn(reply, question.schema, length);
    });
  }

  async #post(body: OpenAI.ChatCompletionCreateParamsNonStreaming, signal?: AbortSignal): Promise<Reply | null> {
    const { api_key, base_url, timeout_seconds } = this.settings;
    const client = await (this.#client ??= import("openai").then(({ OpenAI }) =>
      // The nulls keep OPENAI_* variables, which are meant for one provider, from reaching another.
      new OpenAI({
        apiKey: api_key || "none",
        baseURL: base_url,
        organization: null,
        project: null,
        maxRetries: 0,
        logLevel: "off",
      })
    ));
    // The library's own timeout ends with the headers, and a body can stall too.
    const ms = Math.ceil(timeout_seconds * 1000);
    const deadline = AbortSignal.timeout(ms);
    const extra = this.#extra;
    try {
      const options = { signal: AbortSignal.any([deadline, ...signal ? [signal] : []]), timeout: 2 * ms };
      return await client.chat.completions.create({ ...body, ...extra }, options);
    } catch (error) {
      signal?.throwIfAborted();
      const accepted = withoutRejected(extra, messageOf(error));
      if (!accepted) throw failureOfThrown(error, deadline.aborted);
      this.#extra = accepted;
      return await this.#post(body, signal);
    }
  }
}

/** Reasoning models reject two common settings. Null if that is not the complaint. */
function withoutRejected(extra: Record<string, unknown>, complaint: string): Record<string, unknown> | null {
  const rejected = ["max_tokens", "temperature"].find((key) => key in extra && complaint.includes(key));
  if (!rejected || !/unsupported|not support/i.test(complaint)) return null;
  const { [rejected]: value, ...rest } = extra;
  return rejected === "max_tokens" ? { ...rest, max_completion_tokens: value } : rest;
}

function messagesOf(
  { system, context, user }: Question<unknown>,
  schema: object | null,
): OpenAI.ChatCompletionMessageParam[] {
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
