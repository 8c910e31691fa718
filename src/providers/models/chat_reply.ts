import type { z } from "zod";
import { estimateTokens } from "../../memory/text.ts";
import type { RemoteSchema } from "../../support/chat.ts";
import { jsonIn } from "../../support/json.ts";
import { wellFormed } from "../../support/lenient.ts";
import { ProviderError } from "./provider.ts";

/** Below this, a count is too rough to tell a cut by, and no context is so small. */
const MIN_JUDGED_TOKENS = 1024;
/** No tokenizer packs ordinary text tighter than this, in any script. */
const MAX_CHARACTERS_PER_TOKEN = 7;
/** The tokens from the start of a prompt that Ollama keeps beside its last half. */
const MAX_KEPT_TOKENS = 8;

/** A chat completion as providers really send it: anything may be missing. */
export interface Reply {
  system_fingerprint?: string | null;
  choices?: {
    finish_reason?: string | null;
    message?: { content?: unknown; refusal?: unknown; reasoning?: unknown; reasoning_content?: unknown };
  }[];
  usage?: { prompt_tokens?: number; completion_tokens?: number } | null;
}

/** The answer in a reply. A refusal, a cut-off and a misfit all throw: none of them means "nothing found". */
export async function answerIn<Answer>(
  reply: Reply,
  schema: z.ZodType<Answer> | RemoteSchema,
  prompt: string,
): Promise<Answer> {
  const choice = reply.choices?.[0];
  if (choice?.message?.refusal || choice?.finish_reason === "content_filter") {
    throw new ProviderError("refused", "refused to answer");
  }
  if (choice?.finish_reason === "length") throw new ProviderError("oversized", "cut its answer off");
  if (wasTruncated(reply.usage?.prompt_tokens ?? 0, prompt)) {
    throw new ProviderError("oversized", "read only part of the prompt");
  }
  const { content, reasoning_content, reasoning } = choice?.message ?? {};
  const text = [content, reasoning_content, reasoning].map(textOf).find((field) => field.trim());
  for (const value of objectsIn(text ?? "")) {
    const { success, data } = "fits" in schema
      ? { success: await schema.fits(value), data: value }
      : schema.safeParse(value);
    if (success) return data as Answer;
  }
  throw new ProviderError("unclear", "gave an answer that does not fit the schema");
}

/** When Mistral's models reason, their content is a list of `thinking` and `text` chunks. */
function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.map((chunk) => chunk?.type === "text" ? textOf(chunk.text) : "").join("");
  return typeof content === "string" ? content : "";
}

/**
 * Ollama cuts a prompt that overflows its context without saying so: to half the context, or in old releases to all of
 * it. Contexts are nearly always a power of two. Our estimate errs high, in some scripts severalfold, so it can only
 * confirm a count of such a size.
 */
function wasTruncated(read: number, prompt: string): boolean {
  if (read < MIN_JUDGED_TOKENS) return false;
  if (prompt.length > read * MAX_CHARACTERS_PER_TOKEN) return true;
  const excess = read - 2 ** Math.floor(Math.log2(read));
  return excess <= MAX_KEPT_TOKENS && estimateTokens(prompt) > (excess === 0 ? read : 2 * read);
}

/** Ollama's first resort for a long prompt is to drop earlier turns whole, which no count shows for sure. */
export function mayDropTurns({ system_fingerprint }: Reply): boolean {
  return system_fingerprint === "fp_ollama";
}

/** The JSON objects in a text, past any thinking, fences or prose. */
function* objectsIn(whole: string): Generator<unknown> {
  const text = /^\s*\{/.test(whole) ? whole : whole.replace(/^[^]*?<\/think>/, "");
  let depth = 0;
  let start = 0;
  let inString = false;
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (inString) {
      if (character === "\\") at++;
      else inString = character !== '"';
    } else if (character === '"') inString = depth > 0;
    else if (character === "{" && depth++ === 0) start = at;
    else if (character === "}" && depth > 0 && --depth === 0) yield jsonIn(text.slice(start, at + 1), wellFormed);
  }
}
