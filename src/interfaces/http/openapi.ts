import { z } from "zod";
import { ERROR_STATUS } from "../../support/errors.ts";
import { VERSION } from "../../support/version.ts";
import { EXAMPLES } from "./examples.ts";
import { type Route, takesBody } from "./route.ts";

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

/**
 * Made from the schemas that validate requests, so the two cannot differ. `@hono/zod-openapi` would refuse a body
 * that does not say it is JSON, as `curl -d` sends, and cannot describe `z.file()`.
 */
export function openApiDocument(routes: Record<string, Route>): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const [operationId, route] of Object.entries(routes)) {
    (paths[route.path] ??= {})[route.method.toLowerCase()] = { operationId, ...describe(operationId, route) };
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

function describe(id: string, route: Route): object {
  const input = jsonSchema(route.input);
  const fields = Object.entries(input.properties ?? {});
  const isInPath = (name: string): boolean => route.path.includes(`{${name}}`);
  const isInBody = (name: string): boolean =>
    takesBody(route) && !isInPath(name) && (route.body !== "stream" || name === "file");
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
  const output = route.bare ? route.output : z.object({ request_id: z.string(), data: route.output });
  const mediaType = route.body ? "multipart/form-data" : "application/json";
  const examples = Object.entries(EXAMPLES[id as keyof typeof EXAMPLES] ?? {})
    .map(([name, value]) => [name, { value }]);
  const content = { schema: body, examples: examples.length > 0 ? Object.fromEntries(examples) : undefined };
  const success = { description: "Success", ...asJson(jsonSchema(output)) };
  const statuses = [route.status ?? 200, ...route.statusIf ? [route.statusIf[0]] : []];
  return {
    summary: route.summary,
    description: route.access === "public" ? "Needs no key." : `Needs ${route.access} access.`,
    security: route.access === "public" ? [] : undefined,
    parameters,
    requestBody: takesBody(route) ? { required: true, content: { [mediaType]: content } } : undefined,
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
  const { $schema: _, ...rest } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
    // zod leaves out the default of whatever it converts first, as it does a number in a string.
    override({ zodSchema, jsonSchema }): void {
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default ??= zodSchema.def.defaultValue;
    },
  });
  return rest;
}
