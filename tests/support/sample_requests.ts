// deno-lint-ignore-file no-explicit-any
import { z } from "zod";
import type { Route } from "../../src/interfaces/http/route.ts";

export interface SampleRequest {
  method: string;
  path: string;
  body: unknown;
}

/**
 * Requests made from an operation's schema alone. A field takes its value from `known` by name, or else the plainest
 * value of its type. There is one request with the required fields, and one more for each known optional field and pair.
 */
export function sampleRequests(operation: Route, known: Record<string, unknown>): SampleRequest[] {
  const schema: any = z.toJSONSchema(operation.input, { io: "input", unrepresentable: "any" });
  const optional = Object.keys(schema.properties).filter((name) => name in known && !schema.required?.includes(name));
  const choices = optional.flatMap((
    first,
    at,
  ) => [[first], ...optional.slice(at + 1).map((second) => [first, second])]);
  return [[], ...choices].map((names) =>
    requestOf(operation, {
      ...sampleOf(schema, known),
      ...Object.fromEntries(names.map((name) => [name, known[name]])),
    })
  );
}

function sampleOf(schema: any, known: Record<string, unknown>): any {
  if (schema.anyOf ?? schema.oneOf) return sampleOf((schema.anyOf ?? schema.oneOf)[0], known);
  if (schema.enum ?? schema.const) return schema.enum?.[0] ?? schema.const;
  switch (schema.type) {
    case "object":
      return Object.fromEntries(
        (schema.required ?? []).map((name: string) => [name, known[name] ?? sampleOf(schema.properties[name], known)]),
      );
    case "array":
      return [sampleOf(schema.items, known)];
    case "integer":
    case "number":
      return Math.max(schema.minimum ?? 0, 0);
    case "boolean":
      return true;
    default:
      return "intruder";
  }
}

function requestOf(operation: Route, input: Record<string, any>): SampleRequest {
  const { method } = operation;
  const rest = Object.entries(input).filter(([name]) => !operation.path.includes(`{${name}}`));
  const path = operation.path.replace(/\{(\w+)\}/g, (_, name) => input[name]);
  if (method === "GET" || method === "DELETE") {
    return { method, path: `${path}?${new URLSearchParams(rest)}`, body: undefined };
  }
  if (!operation.body) return { method, path, body: Object.fromEntries(rest) };
  const form = new FormData();
  for (const [name, value] of rest) form.set(name, value);
  return { method, path, body: form };
}
