// Writes src/client/api.ts from the route table, so that the client needs none of the server to run.

import { z } from "zod";
import type { Route } from "../src/interfaces/http/route.ts";
import { ROUTES } from "../src/interfaces/http/routes.ts";

type Schema = z.core.JSONSchema._JSONSchema;

export const API_FILE = new URL("../src/client/api.ts", import.meta.url);

export function apiSource(): string {
  const operations = Object.entries(ROUTES)
    // A streamed upload goes to the URL that `signObjects` gives.
    .filter(([, { body }]) => body !== "stream");
  return [
    "// Generated from the server's schemas by `deno task client`. Do not edit.",
    "// deno-fmt-ignore-file",
    "// deno-lint-ignore-file no-explicit-any",
    "",
    "export const ROUTES: Record<keyof Api, string> = {",
    ...operations.map(([name, { method, path }]) => `  ${name}: "${method} ${path}",`),
    "};",
    "",
    "export interface Api {",
    ...operations.flatMap(([name, operation]) => [
      `  /** ${operation.summary} */`,
      `  ${name}: {`,
      `    input: ${typeOf(inputSchema(operation), "    ")};`,
      `    output: ${typeOf(z.toJSONSchema(operation.output, { unrepresentable: "any" }), "    ")};`,
      "  };",
    ]),
    "}",
    "",
  ].join("\n");
}

/** Closed, so that the compiler finds a misspelled field. */
function inputSchema({ input }: Route): Schema {
  return { ...z.toJSONSchema(input, { io: "input", unrepresentable: "any" }), additionalProperties: false };
}

function typeOf(schema: Schema | undefined, indent: string): string {
  if (typeof schema !== "object") return "unknown";
  const union = (types: string[]): string => [...new Set(types)].join(" | ");
  const alternatives = schema.anyOf ?? schema.oneOf;
  if (alternatives) return union(alternatives.map((alternative) => typeOf(alternative, indent)));
  if (Array.isArray(schema.type)) return union(schema.type.map((type) => typeOf({ ...schema, type }, indent)));
  if ("const" in schema) return JSON.stringify(schema.const);
  if (schema.enum) return union(schema.enum.map((value) => JSON.stringify(value)));
  if (schema.format === "binary") return "Blob";
  if (schema.type === "array") return `Array<${typeOf(schema.items as Schema, indent)}>`;
  if (schema.type === "object") return objectType(schema, indent);
  return schema.type === "integer" ? "number" : schema.type ?? "unknown";
}

function objectType(
  { properties = {}, required, additionalProperties }: z.core.JSONSchema.BaseSchema,
  indent: string,
): string {
  const inner = `${indent}  `;
  const fields = Object.entries(properties).map(([name, field]) => {
    const comment = typeof field === "object" && field.description ? `${inner}/** ${field.description} */\n` : "";
    const key = /^\w+$/.test(name) ? name : JSON.stringify(name);
    return `${comment}${inner}${key}${required?.includes(name) ? "" : "?"}: ${typeOf(field, inner)};\n`;
  });
  if (fields.length === 0) {
    return `Record<string, ${additionalProperties ? typeOf(additionalProperties, indent) : "never"}>`;
  }
  // Only `any` lets another package's interface, such as an SDK's message, stand for it.
  return `{\n${fields.join("")}${additionalProperties ? `${inner}[other: string]: any;\n` : ""}${indent}}`;
}

if (import.meta.main) Deno.writeTextFileSync(API_FILE, apiSource());
