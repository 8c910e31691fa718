import type { z } from "zod";
import type { Access, Grant } from "../memory/grant.ts";
import type { Owner, Scope } from "../memory/owner.ts";
import type { EverkeepError } from "../support/errors.ts";
import type { Services } from "./services.ts";

/** What a call reads or changes, as far as its input says. */
export interface Reach {
  /** Absent: the whole server. */
  scope?: Scope;
  /** Absent: everything in the scope. */
  owners?: Owner[];
  /** Agents who speak in it. One agent serves many users, so only a key limited to an agent is held to these. */
  agents?: Owner[];
  /** The input does not say, so the operation keeps to `call.grant` itself, and treats the rest as not found. */
  filtered?: boolean;
}

/** One call of an operation, whichever interface it came through. */
export interface Call {
  services: Services;
  requestId: string;
  userAgent: string;
  grant: Grant;
  /** The scheme and host at which the caller reached us, if that was over HTTP. */
  origin?(): string;
}

/** A use case with its contract. HTTP routes, the OpenAPI document and access control are all made from these. */
export interface Operation<Input = unknown, Output = unknown> {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Under `/api/v2` and `/api/v1`, unless `unprefixed`. Parameters are written `{name}`. */
  path: string;
  unprefixed?: boolean;
  summary: string;
  access: Access;
  /** Answered in place of a refusal, to callers whose key does not cover the whole server. */
  withoutAccess?: object;
  /** Path parameters, with the query string (GET, DELETE) or the JSON body (the rest). */
  input: z.ZodType<Input>;
  /** Multipart in place of JSON. A `form` has its `file` whole; a `stream` has the query string, and `file` in chunks. */
  body?: "form" | "stream";
  output: z.ZodType<Output>;
  /** Answers without the `{request_id, data}` envelope. */
  bare?: boolean;
  /** Of a success. Default 200. */
  status?: number;
  /** Other statuses, each with the outputs that get it. */
  statuses?: Record<number, (output: NoInfer<Output>) => boolean>;
  /** Answered in place of the usual error, to input that is not valid. */
  invalid?(error: EverkeepError, call: Call): NoInfer<Output>;
  /** What keys are checked against, in `access/gate.ts`. Without it, the whole server. */
  reach?(input: NoInfer<Input>): Reach;
  run(input: NoInfer<Input>, call: Call): Promise<NoInfer<Output>>;
}

// deno-lint-ignore no-explicit-any
export type AnyOperation = Operation<any, any>;

/** Keeps the schemas' own types, so that a typed client can be derived from the result. */
export function defineOperation<In extends z.ZodType, Out extends z.ZodType>(
  operation: Operation<z.output<In>, z.output<Out>> & { input: In; output: Out },
): Operation<z.output<In>, z.output<Out>> & { input: In; output: Out } {
  return operation;
}
