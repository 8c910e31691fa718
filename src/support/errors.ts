/** The stable codes that callers see, each with its HTTP status. */
export const ERROR_STATUS = {
  BAD_REQUEST: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  CONFLICT: 409,
  PAYLOAD_TOO_LARGE: 413,
  UNSUPPORTED_FORMAT: 415,
  INVALID_INPUT: 422,
  QUEUE_SATURATED: 429,
  RATE_LIMITED: 429,
  CONFIGURATION_ERROR: 500,
  INTERNAL_ERROR: 500,
  EXTERNAL_SERVICE_UNAVAILABLE: 503,
  CAPABILITY_UNAVAILABLE: 503,
  STORAGE_UNAVAILABLE: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

export interface EverkeepErrorOptions extends ErrorOptions {
  /** Set when the cause passes by itself. Callers get `Retry-After`; a run waits without spending a retry. */
  retryAfterMs?: number;
}

/** A failure whose message names the cause and is safe to show to the caller. */
export class EverkeepError extends Error {
  override readonly name: string = "EverkeepError";
  readonly retryAfterMs?: number;

  constructor(readonly code: ErrorCode, message: string, options: EverkeepErrorOptions = {}) {
    super(message, options);
    this.retryAfterMs = options.retryAfterMs;
  }
}

export function saturated(cause: string): EverkeepError {
  return new EverkeepError("QUEUE_SATURATED", `${cause}; nothing was stored, so send it again shortly`, {
    retryAfterMs: 1000,
  });
}

/** Storage trouble that passes by itself, or once a person has seen to it. */
export function unavailable(message: string, cause?: unknown): EverkeepError {
  return new EverkeepError("STORAGE_UNAVAILABLE", message, { retryAfterMs: 1000, cause });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
