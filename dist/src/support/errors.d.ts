/** The stable codes that callers see, each with its HTTP status. */
export declare const ERROR_STATUS: {
    readonly BAD_REQUEST: 400;
    readonly UNAUTHORIZED: 401;
    readonly FORBIDDEN: 403;
    readonly NOT_FOUND: 404;
    readonly CONFLICT: 409;
    readonly PAYLOAD_TOO_LARGE: 413;
    readonly UNSUPPORTED_FORMAT: 415;
    readonly INVALID_INPUT: 422;
    readonly QUEUE_SATURATED: 429;
    readonly RATE_LIMITED: 429;
    readonly CONFIGURATION_ERROR: 500;
    readonly INTERNAL_ERROR: 500;
    readonly EXTERNAL_SERVICE_UNAVAILABLE: 503;
    readonly CAPABILITY_UNAVAILABLE: 503;
    readonly STORAGE_UNAVAILABLE: 503;
};
export type ErrorCode = keyof typeof ERROR_STATUS;
export interface EverkeepErrorOptions extends ErrorOptions {
    /** Set when the cause passes by itself. Callers get `Retry-After`; a run waits without spending a retry. */
    retryAfterMs?: number;
}
/** A failure whose message names the cause and is safe to show to the caller. */
export declare class EverkeepError extends Error {
    readonly code: ErrorCode;
    readonly name: string;
    readonly retryAfterMs?: number;
    constructor(code: ErrorCode, message: string, options?: EverkeepErrorOptions);
}
export declare function saturated(cause: string): EverkeepError;
/** Storage trouble that passes by itself, or once a person has seen to it. */
export declare function unavailable(message: string, cause?: unknown): EverkeepError;
export declare function messageOf(error: unknown): string;
