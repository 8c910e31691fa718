import type { z } from "zod";
import { EverkeepError } from "../../support/errors.ts";

type Issue = z.core.$ZodIssue;

/** Reports the first problem as `<reason>: <dotted path>`. */
export function validate<T>(schema: z.ZodType<T>, input: unknown, pathPrefix: string[] = []): T {
  const { data, error } = schema.safeParse(input);
  if (!error) return data;
  const issue = mostTelling(error.issues[0]);
  const value = issue.path.reduce((inner, key) => (inner as Record<PropertyKey, unknown> | undefined)?.[key], input);
  const path = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]] : issue.path;
  const reason = value === undefined && issue.code !== "custom" ? "Field required" : reasonOf(issue);
  throw new EverkeepError(
    "INVALID_INPUT",
    path.length > 0 ? `${reason}: ${[...pathPrefix, ...path].join(".")}` : reason,
  );
}

/** Of a union's branches, the one that got past the outer type has the real complaint. */
function mostTelling(issue: Issue): Issue {
  if (issue.code !== "invalid_union") return issue;
  const firsts = issue.errors.map(([first]) => first);
  const inner = firsts.find(({ code, path }) => code !== "invalid_type" || path.length > 0) ?? firsts[0];
  return inner ? mostTelling({ ...inner, path: [...issue.path, ...inner.path] }) : issue;
}

function reasonOf(issue: Issue): string {
  switch (issue.code) {
    case "unrecognized_keys":
      return "Extra inputs are not permitted";
    case "invalid_type":
      return `Input should be a valid ${
        { int: "integer", array: "list", record: "object" }[issue.expected as string] ?? issue.expected
      }`;
    case "invalid_value":
      return `Input should be one of ${issue.values.map((value) => `'${String(value)}'`).join(", ")}`;
    case "too_small":
      return boundReason(
        issue.origin,
        "at least",
        issue.inclusive ? "greater than or equal to" : "greater than",
        issue.minimum,
      );
    case "too_big":
      return boundReason(
        issue.origin,
        "at most",
        issue.inclusive ? "less than or equal to" : "less than",
        issue.maximum,
      );
    default:
      return issue.message;
  }
}

function boundReason(origin: string, ofLength: string, ofNumber: string, bound: number | bigint): string {
  const plural = bound === 1 ? "" : "s";
  if (origin === "string") return `String should have ${ofLength} ${bound} character${plural}`;
  if (origin === "array") return `List should have ${ofLength} ${bound} item${plural}`;
  return `Input should be ${ofNumber} ${bound}`;
}
