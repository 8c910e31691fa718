import type { z } from "zod";
import type { Reach } from "../access/gate.ts";
import type { Access, Grant } from "../access/grant.ts";
import type { Services } from "../services.ts";

/** One call of an operation, whichever interface it came through. */
export interface Call {
  services: Services;
  requestId: string;
  userAgent: string;
  grant: Grant;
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
  output: z.ZodType<Output>;
  /** Answers without the `{request_id, data}` envelope. */
  bare?: boolean;
  /** Statuses other than 200, each with the outputs that get it. */
  statuses?: Record<number, (output: NoInfer<Output>) => boolean>;
  /** What keys are checked against, in `access/gate.ts`. */
  reach(input: NoInfer<Input>): Reach;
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
