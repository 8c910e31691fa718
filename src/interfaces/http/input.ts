import type { HonoRequest } from "hono";
import { z } from "zod";
import type { AnyOperation } from "../../operations/operation.ts";
import type { Settings } from "../../support/settings/schema.ts";
import { parseJson, readBody } from "./body.ts";
import { readForm, streamFile } from "./form.ts";
import { takesBody } from "./openapi.ts";
import { validate } from "./validation.ts";

/** An operation's input, gathered from a request's path, query and body, and validated. */
export async function inputOf(operation: AnyOperation, request: HonoRequest, settings: Settings): Promise<unknown> {
  const inPath = operation.path.includes("{") ? request.param() : null;
  const given = takesBody(operation) ? await bodyOf(operation, request, settings) : queryOf(operation, request);
  return validate(
    operation.input,
    inPath ? { ...given as object, ...inPath } : given,
    takesBody(operation) ? [] : ["query"],
  );
}

async function bodyOf({ body }: AnyOperation, request: HonoRequest, settings: Settings): Promise<unknown> {
  if (body === "form") return await readForm(request.raw, settings.knowledge.max_upload_bytes);
  if (body === "stream") return { ...request.query(), file: streamFile(request.raw) };
  return parseJson(await readBody(request.raw, settings.api.max_body_bytes));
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
