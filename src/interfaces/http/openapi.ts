import { z } from "zod";
import type { AnyOperation } from "../../operations/operation.ts";
import { ERROR_STATUS } from "../../support/errors.ts";
import { VERSION } from "../../support/version.ts";
import { EXAMPLES } from "./examples.ts";

const INTRODUCTION = [
  "Send each turn to `add`, and put the `context` that `recall` answers with into the next prompt. " +
  "Every `/api/v2` route is also under `/api/v1`.",
  "An answer is `{request_id, data}`, and a failure is `{request_id, error: {code, message}}`.",
  "On a server with keys, send one as `Authorization: Bearer <key>`. `everkeep keys create` makes one.",
].join("\n\n");

const errorSchema = z.object({
  request_id: z.string(),
  error: z.object({
    code: z.enum(Object.keys(ERROR_STATUS)),
    message: z.string(),
    timestamp: z.string(),
    path: z.string(),
  }),
});

export function takesBody({ method }: AnyOperation): boolean {
  return method !== "GET" && method !== "DELETE";
}

/** Made from the schemas that validate requests, so the two cannot differ. */
export function openApiDocument(operations: Record<string, AnyOperation>): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [operationId, operation] of Object.entries(operations)) {
    const path = operation.unprefixed ? operation.path : `/api/v2${operation.path}`;
    paths[path] = {
      ...paths[path],
      [operation.method.toLowerCase()]: { operationId, ...describe(operationId, operation) },
    };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Everkeep", version: VERSION, description: INTRODUCTION },
    paths,
    // The empty alternative is a server that has no keys.
    security: [{ key: [] }, {}],
    components: {
      schemas: { Error: jsonSchema(errorSchema) },
      securitySchemes: { key: { type: "http", scheme: "bearer", description: "From `everkeep keys create`" } },
    },
  };
}

function describe(id: string, operation: AnyOperation): object {
  const input = jsonSchema(operation.input);
  const fields = Object.entries(input.properties ?? {});
  const isInPath = (name: string): boolean => operation.path.includes(`{${name}}`);
  const isInBody = (name: string): boolean =>
    takesBody(operation) && !isInPath(name) && (operation.body !== "stream" || name === "file");
  const parameters = fields.filter(([name]) => !isInBody(name)).map(([name, schema]) => ({
    name,
    in: isInPath(name) ? "path" : "query",
    required: input.required?.includes(name) ?? false,
    schema,
  }));
  const body = {
    ...input,
    properties: Object.fromEntries(fields.filter(([name]) => isInBody(name))),
    required: input.required?.filter(isInBody),
  };
  const output = operation.bare ? operation.output : z.object({ request_id: z.string(), data: operation.output });
  const mediaType = operation.body ? "multipart/form-data" : "application/json";
  const examples = Object.entries(EXAMPLES[id as keyof typeof EXAMPLES] ?? {})
    .map(([name, value]) => [name, { value }]);
  const content = { schema: body, examples: examples.length > 0 ? Object.fromEntries(examples) : undefined };
  const success = { description: "Success", ...asJson(jsonSchema(output)) };
  const statuses = [operation.status ?? 200, ...Object.keys(operation.statuses ?? {}).map(Number)];
  return {
    summary: operation.summary,
    description: operation.access === "public" ? "Needs no key." : `Needs ${operation.access} access.`,
    security: operation.access === "public" ? [] : undefined,
    parameters,
    requestBody: takesBody(operation) ? { required: true, content: { [mediaType]: content } } : undefined,
    responses: {
      ...Object.fromEntries(
        statuses.map((status) => [status, status === 204 ? { description: "Success" } : success]),
      ),
      default: { description: "Failure", ...asJson({ $ref: "#/components/schemas/Error" }) },
    },
  };
}

function asJson(schema: object): object {
  return { content: { "application/json": { schema } } };
}

function jsonSchema(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  return rest;
}
