import type { HonoRequest } from "hono";
import { z } from "zod";
import type { AnyOperation, Call } from "../../operations/operation.ts";
import { refuseNearMisses, validate } from "../../support/validation.ts";
import type { RequestBody } from "./body.ts";
import { readForm, streamFile } from "./form.ts";
import { takesBody } from "./openapi.ts";

export interface HttpCall extends Call {
  body: RequestBody;
  /** The client's port, if it came over TCP. */
  peerPort(): number | undefined;
}

/** An operation's input, gathered from a request's path, query and body, and validated. */
export async function inputOf(operation: AnyOperation, request: HonoRequest, call: HttpCall): Promise<unknown> {
  const inPath = operation.path.includes("{") ? request.param() : null;
  const given = takesBody(operation) ? await bodyOf(operation, request, call) : queryOf(operation, request);
  const input = inPath ? { ...given as object, ...inPath } : given;
  const path = takesBody(operation) ? [] : ["query"];
  if (operation.input instanceof z.ZodObject) refuseNearMisses(Object.keys(operation.input.shape), input, path);
  return validate(operation.input, input, path);
}

async function bodyOf(operation: AnyOperation, request: HonoRequest, { body, services }: HttpCall): Promise<unknown> {
  if (operation.body === "form") return await readForm(body, services.settings.knowledge.max_upload_bytes);
  if (operation.body === "stream") return { ...request.query(), file: streamFile(body) };
  return await body.json(services.settings.api.max_body_bytes);
}

/** A list is given by repeating its key. */
function queryOf({ input }: AnyOperation, request: HonoRequest): object {
  const fields = input instanceof z.ZodObject ? input.shape : {};
  return Object.fromEntries(
    Object.entries(request.queries()).map(([name, values]) => [name, isList(fields[name]) ? values : values?.[0]]),
  );
}

function isList(field: unknown): boolean {
  return field instanceof z.ZodArray || (field instanceof z.ZodDefault && isList(field.unwrap()));
}
