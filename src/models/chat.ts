import type OpenAI from "openai";
import { z } from "zod";
import { HOSTED_CHAT_URL } from "../settings/schema.ts";
import { EverkeepError } from "../support/errors.ts";

export interface ChatSettings {
  model: string;
  api_key: string;
  base_url: string;
  timeout_seconds: number;
  extra: Record<string, unknown>;
}

export interface Question<Answer> {
  /** Names the answer's schema, for the provider and in metrics. */
  name: string;
  schema: z.ZodType<Answer>;
  /** Our instructions. Users' text never goes here. */
  system: string;
  /** The data to work on. */
  user: string | OpenAI.ChatCompletionContentPart[];
  signal?: AbortSignal;
}

export interface ChatModel {
  /** Rejects on a refusal, a cut-off or an answer that does not fit the schema. */
  ask<Answer>(question: Question<Answer>): Promise<Answer>;
}

/** Null until a key or another URL is set. */
export function createChatModel(settings: ChatSettings): ChatModel | null {
  const { model, api_key, base_url, timeout_seconds, extra } = settings;
  if (api_key === "" && [HOSTED_CHAT_URL, ""].includes(base_url)) return null;
  let client: Promise<OpenAI> | undefined;
  return {
    async ask({ name, schema, system, user, signal }) {
      client ??= import("openai").then(({ OpenAI }) =>
        new OpenAI({ apiKey: api_key || "none", baseURL: base_url, timeout: timeout_seconds * 1000, maxRetries: 0 })
      );
      try {
        const { choices } = await (await client).chat.completions.create({
          model,
          messages: [{ role: "system", content: system }, { role: "user", content: user }],
          response_format: { type: "json_schema", json_schema: { name, strict: true, schema: z.toJSONSchema(schema) } },
          ...extra,
        }, { signal });
        return schema.parse(JSON.parse(choices[0].message.content ?? ""));
      } catch (cause) {
        throw new EverkeepError("EXTERNAL_SERVICE_UNAVAILABLE", `The chat model gave no usable ${name}`, { cause });
      }
    },
  };
}
