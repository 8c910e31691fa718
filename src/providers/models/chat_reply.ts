import type { z } from "zod";
import { ChatError, type RemoteSchema } from "../../support/chat.ts";
import { wellFormed } from "../../support/lenient.ts";
import { failureOf } from "./chat_failure.ts";

interface BodyError {
  code?: unknown;
  message?: unknown;
}

/** A chat completion as providers really send it: anything may be missing. */
export interface Reply {
  error?: BodyError;
  choices?: {
    error?: BodyError;
    finish_reason?: string | null;
    message?: { content?: unknown; refusal?: unknown; reasoning?: unknown; reasoning_content?: unknown };
  }[];
  usage?: { prompt_tokens?: number; completion_tokens?: number } | null;
}

/** The answer in a reply. A refusal, a cut-off and a misfit all throw: none of them means "nothing found". */
export async function answerIn<Answer>(
  reply: Reply,
  schema: z.ZodType<Answer> | RemoteSchema,
  promptLength: number,
): Promise<Answer> {
  const [choice] = reply.choices ?? [];
  const error = reply.error ?? choice?.error;
  if (error) throw failureOf(Number(error.code) || 500, `${error.code} ${error.message}`);
  if (choice?.message?.refusal || choice?.finish_reason === "content_filter") {
    throw new ChatError("refused", "refused to answer");
  }
  if (choice?.finish_reason === "length") throw new ChatError("oversized", "cut its answer off");
  if (wasTruncated(reply.usage?.prompt_tokens ?? 0, promptLength)) {
    throw new ChatError("oversized", "read only part of the prompt");
  }
  const { content, reasoning_content, reasoning } = choice?.message ?? {};
  const text = [content, reasoning_content, reasoning].find((field) => typeof field === "string" && field.trim());
  for (const value of objectsIn(String(text ?? ""))) {
    const { success, data } = "fits" in schema
      ? { success: await schema.fits(value), data: value }
      : schema.safeParse(value);
    if (success) return data as Answer;
  }
  throw new ChatError("unclear", "gave an answer that does not fit the schema");
}

/** Ollama cuts a prompt to its context without saying so. The count is then that size, or far too low. */
function wasTruncated(tokens: number, promptLength: number): boolean {
  const isContextSize = Number.isInteger(Math.log2(tokens));
  return tokens >= 1024 && promptLength > tokens * (isContextSize ? 2 : 7);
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
    else if (character === "}" && depth > 0 && --depth === 0) yield parsed(text.slice(start, at + 1));
  }
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json, wellFormed);
  } catch {
    return undefined;
  }
}
