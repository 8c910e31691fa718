import { clip } from "../../memory/text.ts";
import { formatTime } from "../../memory/time.ts";
import type { Call } from "../../operations/operation.ts";
import { ERROR_STATUS, EverkeepError } from "../../support/errors.ts";
import { encodeJson } from "../../support/json.ts";
import { log } from "../../support/log.ts";
import { explainStorage } from "../../support/storage_failure.ts";

/** A message may quote a key of the request, which can be of any length. */
const MAX_MESSAGE_LENGTH = 4000;

export function jsonResponse({ requestId }: Call, body: unknown, status = 200): Response {
  return new Response(status === 204 ? null : encodeJson(body), {
    status,
    headers: { "content-type": "application/json", "x-request-id": requestId },
  });
}

/** The one place where a failure becomes HTTP. Only an `EverkeepError` shows its message. */
export function errorResponse(call: Call, path: string, failure: unknown, status?: number): Response {
  const cause = explainStorage(failure);
  const { requestId, services: { clock, settings } } = call;
  const isExpected = cause instanceof EverkeepError;
  if (!isExpected) {
    log.with({ request_id: requestId }).error`A request failed: ${cause instanceof Error ? cause.stack : cause}`;
  }
  const { code, message, retryAfterMs } = isExpected
    ? cause
    : new EverkeepError("INTERNAL_ERROR", "Internal server error");
  const timestamp = formatTime(clock.now(), settings.memory.timezone, "+00:00");
  const error = { code, message: clip(message, MAX_MESSAGE_LENGTH), timestamp, path };
  const response = jsonResponse(call, { request_id: requestId, error }, status ?? ERROR_STATUS[code]);
  if (code === "UNAUTHORIZED") response.headers.set("www-authenticate", "Bearer");
  if (retryAfterMs !== undefined) response.headers.set("retry-after", String(Math.ceil(retryAfterMs / 1000)));
  return response;
}
