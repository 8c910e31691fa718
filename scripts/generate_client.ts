// Writes src/client/api.ts from the route table, so that the client needs none of the server to run.

import openapiTS, { astToString, type SchemaObject } from "openapi-typescript";
import ts from "typescript";
import { z } from "zod";
import type { Route } from "../src/interfaces/http/route.ts";
import { ROUTES } from "../src/interfaces/http/routes.ts";

export const API_FILE = new URL("../src/client/api.ts", import.meta.url);

export async function apiSource(): Promise<string> {
  // A streamed upload goes to the URL that `signObjects` gives.
  const routes = Object.entries(ROUTES).filter(([, { body }]) => body !== "stream");
  const schemas = Object.fromEntries(routes.map(([name, route]) => [name, schemaOf(route)]));
  const types = await openapiTS({ openapi: "3.1.0", info: { title: "", version: "" }, components: { schemas } }, {
    defaultNonNullable: false,
    transform: ({ format }) => format === "binary" ? ts.factory.createTypeReferenceNode("Blob") : undefined,
  });
  return [
    "// Generated from the server's schemas by `deno task client`. Do not edit.",
    "// deno-fmt-ignore-file",
    "// deno-lint-ignore-file no-explicit-any",
    "",
    "export const ROUTES: Record<keyof Api, string> = {",
    ...routes.map(([name, { method, path }]) => `  ${name}: "${method} ${path}",`),
    "};",
    "",
    'export type Api = components["schemas"];',
    // Only `any` lets another package's interface, such as an SDK's message, stand for an open object.
    astToString(types).replace(/(\} & \{\s+\[key: string\]: )unknown/g, "$1any"),
  ].join("\n");
}

/** A method takes one object, which the document has spread over path, query and body. */
function schemaOf({ summary, input, output }: Route): SchemaObject {
  const properties = {
    // Closed, so that the compiler finds a misspelled field.
    input: { ...z.toJSONSchema(input, { io: "input", unrepresentable: "any" }), additionalProperties: false },
    output: z.toJSONSchema(output, { unrepresentable: "any" }),
  };
  return { description: summary, type: "object", properties, required: ["input", "output"] } as SchemaObject;
}

if (import.meta.main) Deno.writeTextFileSync(API_FILE, await apiSource());
