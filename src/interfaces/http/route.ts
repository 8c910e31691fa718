// How one operation is put on the wire.

import type { HonoRequest } from "hono";
import { z } from "zod";
import { isUnconfined } from "../../memory/grant.ts";
import { perform } from "../../operations/access/gate.ts";
import type { Call, Operation } from "../../operations/operation.ts";
import { EverkeepError } from "../../support/errors.ts";
import { refuseNearMisses, validate } from "../../support/validation.ts";
import type { RequestBody } from "./body.ts";
import { readForm, streamFile } from "./form.ts";
import { jsonResponse } from "./responses.ts";

export interface HttpCall extends Call {
  body: RequestBody;
  /** The scheme and host at which the caller reached us. */
  origin(): string;
  /** The client's port, if it came over TCP. */
  peerPort(): number | undefined;
}

export type Routing = { Bindings: HttpCall };

/** Where a route departs from the usual: JSON in, and 200 with `{request_id, data}` out. */
export interface Wire<Output> {
  /** Multipart in place of JSON. A `form` has its `file` whole; a `stream` has the query string, and `file` in chunks. */
  body?: "form" | "stream";
  status?: number;
  /** Another status, and the outputs that get it. */
  statusIf?: [status: number, applies: (output: Output) => boolean];
  /** Answers without the envelope. */
  bare?: boolean;
  /** Answered in place of a refusal, to callers whose key does not cover the whole server. */
  withoutAccess?: object;
  /** Answered in place of the usual error, to input that is not valid. */
  invalid?(error: EverkeepError, call: Call): object;
}

/** The operation's input is the path's parameters, with the query string (GET, DELETE) or the body (the rest). */
export interface Route extends Operation, Wire<unknown> {
  method: string;
  /** Parameters are written `{name}`. */
  path: string;
}

export function route<Input, Output>(
  request: `${"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} ${string}`,
  operation: Operation<Input, Output>,
  wire?: NoInfer<Wire<Output>>,
): Route {
  const [method, path] = request.split(" ");
  return { method, path, ...operation, ...wire as Wire<unknown> };
}

export function takesBody({ method }: Route): boolean {
  return method !== "GET" && method !== "DELETE";
}

export async function answer(route: Route, request: HonoRequest, call: HttpCall): Promise<Response> {
  const { withoutAccess, invalid, bare, status, statusIf } = route;
  if (withoutAccess && !isUnconfined(call.grant)) return jsonResponse(call, withoutAccess);
  let input: unknown;
  try {
    input = await inputOf(route, request, call);
  } catch (error) {
    if (invalid && error instanceof EverkeepError) return jsonResponse(call, invalid(error, call));
    throw error;
  }
  const output = await perform(route, input, call);
  const body = bare ? output : { request_id: call.requestId, data: output };
  return jsonResponse(call, body, statusIf?.[1](output) ? statusIf[0] : status);
}

async function inputOf(route: Route, request: HonoRequest, call: HttpCall): Promise<unknown> {
  const inPath = route.path.includes("{") ? request.param() : null;
  const given = takesBody(route) ? await bodyOf(route, request, call) : queryOf(route, request);
  const input = inPath ? { ...given as object, ...inPath } : given;
  const path = takesBody(route) ? [] : ["query"];
  if (route.input instanceof z.ZodObject) refuseNearMisses(Object.keys(route.input.shape), input, path);
  return validate(route.input, input, path);
}

async function bodyOf(route: Route, request: HonoRequest, { body, services }: HttpCall): Promise<unknown> {
  if (route.body === "form") return await readForm(body, services.settings.knowledge.max_upload_bytes);
  if (route.body === "stream") return { ...request.query(), file: streamFile(body) };
  return await body.json(services.settings.api.max_body_bytes);
}

/** A list is given by repeating its key. */
function queryOf({ input }: Route, request: HonoRequest): object {
  const fields = input instanceof z.ZodObject ? input.shape : {};
  return Object.fromEntries(
    Object.entries(request.queries()).map(([name, values]) => [name, isList(fields[name]) ? values : values?.[0]]),
  );
}

function isList(field: unknown): boolean {
  return field instanceof z.ZodArray || (field instanceof z.ZodDefault && isList(field.unwrap()));
}
