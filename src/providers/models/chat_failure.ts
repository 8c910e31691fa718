// Why a request to a chat model failed. A provider's own words may quote users' text, so none are passed on.

import type { APIError } from "openai";
import { ChatError } from "../../support/chat.ts";

export { ChatError };

export const TIMED_OUT = "did not answer in time: see timeout_seconds";

const OUTAGES: Record<number, string> = {
  401: "refuses the key (401): check api_key",
  402: "is out of credit (402)",
  404: "was not found (404): check model and base_url",
  429: "is over its rate limit or quota (429)",
};
const OVERSIZED = /context[ _](length|window|size)|too (long|large|many tokens)|maximum context/i;
const FILTERED = /content[ _](filter|management|policy)|moderation|flagged/i;
const FORMAT = /response_format|json_schema|json_object|structured output/i;

/** Reads an error status, or an error in the body of a 200. */
export function failureOf(status: number, words: string, retryAfter?: string | null): ChatError {
  if (status === 413 || OVERSIZED.test(words)) return new ChatError("oversized", "found the prompt too long");
  if (status in OUTAGES) return new ChatError("outage", OUTAGES[status], Number(retryAfter) * 1000 || undefined);
  if (FILTERED.test(words)) return new ChatError("refused", "filtered the prompt");
  if (status < 500 && FORMAT.test(words)) return new ChatError("format", "takes no response format that we know");
  return new ChatError("unclear", `answered with error ${status}`);
}

/** Reads what the client library throws. */
export function failureOfThrown(error: unknown, timedOut: boolean): ChatError {
  if (timedOut) return new ChatError("unclear", TIMED_OUT);
  if (error instanceof SyntaxError) return new ChatError("unclear", "sent a reply that is not JSON");
  const { status, code, message, headers } = error as APIError;
  if (status === undefined) return new ChatError("outage", "cannot be reached: check base_url");
  return failureOf(status, `${code} ${message}`, headers?.get("retry-after"));
}
