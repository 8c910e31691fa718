// What the chat model's client shares with the strategies that ask it from a worker.

import { z } from "zod";
import { EverkeepError } from "./errors.ts";

/**
 * - `outage`: no request would do better just now.
 * - `format`: the provider does not take this way of asking for JSON.
 * - `oversized`: the question or its answer does not fit; a smaller one may.
 * - `refused`: the provider will not answer this question.
 * - `unclear`: it could be the provider or the question.
 */
export type Fault = "outage" | "format" | "oversized" | "refused" | "unclear";

export class ChatError extends EverkeepError {
  override readonly name = "ChatError";

  constructor(readonly fault: Fault, readonly reason: string, retryAfterMs?: number) {
    super("EXTERNAL_SERVICE_UNAVAILABLE", `The chat model ${reason}`, { retryAfterMs });
  }
}

/** A schema whose code is in a worker. The answer is then the value that fits, for the worker to parse. */
export interface RemoteSchema {
  json: Record<string, unknown>;
  fits(value: unknown): Promise<boolean>;
}

/** JSON Schema without the keywords that strict modes refuse, or that only swell a grammar. */
export function strictSchemaOf(schema: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...root } = z.toJSONSchema(schema, {
    override({ jsonSchema }) {
      delete jsonSchema.default;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return root;
}

export interface Question<Answer> {
  /** Names the answer's schema, for the provider and in metrics. */
  name: string;
  schema: z.ZodType<Answer>;
  /** The instructions. Users' text never goes here. */
  system: string;
  /** Data to bear in mind, sent in a turn of its own before `user`. */
  context?: string;
  /** The data to work on, as text or as OpenAI's content parts. */
  user: string | object[];
  /** Someone is waiting. It goes ahead of other questions, and is rejected as in an outage once the model stalls. */
  urgent?: boolean;
  signal?: AbortSignal;
}
