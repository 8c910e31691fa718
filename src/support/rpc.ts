// Calls between threads and processes. Arguments and results are copied, so they have to be plain data.

import { type BirpcReturn, createBirpc } from "birpc";
import { type ErrorCode, EverkeepError, messageOf } from "./errors.ts";

/** The other side's functions, each returning a promise. `$close(error)` rejects the calls under way. */
export type Remote<Functions extends object> = BirpcReturn<Functions, object>;

/** Carries messages both ways. */
export interface Channel {
  post(message: unknown): void;
  on(receive: (message: unknown) => void): void;
}

interface SentError {
  name: string;
  message: string;
  stack?: string;
  code?: ErrorCode;
  retryAfterMs?: number;
}

/** Offers the methods of `local` to the other side, and returns theirs. An `EverkeepError` arrives as one. */
export function connect<Functions extends object>(local: object, channel: Channel): Remote<Functions> {
  return createBirpc<Functions, object>(local, {
    post: (message) => channel.post(message),
    // birpc would await a result before the first call, which then misses a `$close` in between and never ends.
    on: (receive) => void channel.on(receive),
    bind: "functions",
    timeout: -1,
    serialize: (message) => message.e ? { ...message, e: sent(message.e) } : message,
    deserialize: (message) => message.e ? { ...message, e: received(message.e) } : message,
  });
}

/** The channel of a `Worker` or a `MessagePort`. By default, that of this worker to its parent. */
export function channelOf(port: Worker | MessagePort = self as unknown as Worker): Channel {
  return {
    post: (message) => port.postMessage(message),
    on: (receive) => port.onmessage = ({ data }: MessageEvent) => receive(data),
  };
}

/** Copying an error keeps only its message, and fails on a cause that is not plain data. */
function sent(error: unknown): SentError {
  const { name = "Error", stack } = error as Partial<Error>;
  const known = error instanceof EverkeepError && { code: error.code, retryAfterMs: error.retryAfterMs };
  return { name, message: messageOf(error), stack, ...known };
}

function received({ name, message, stack, code, retryAfterMs }: SentError): Error {
  return Object.assign(code ? new EverkeepError(code, message, { retryAfterMs }) : new Error(message), { name, stack });
}
