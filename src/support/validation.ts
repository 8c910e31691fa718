import type { z } from "zod";
import { EverkeepError } from "./errors.ts";

type Issue = z.core.$ZodIssue;
type Bounded = z.core.$ZodIssueTooSmall | z.core.$ZodIssueTooBig;

const LONGEST_NAME = 64;
const TYPE_NAMES: Record<string, string> = { int: "integer", array: "list", record: "object" };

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

/** The value, or else the first problem in its schema's own words, as `<message>: <what>.<path>`. */
export function parsed<T>({ data, error }: z.ZodSafeParseResult<T>, what: string): T {
  if (!error) return data;
  const [{ message, path }] = error.issues;
  throw new EverkeepError("INVALID_INPUT", `${message}: ${[what, ...path].join(".")}`);
}

/** Refuses a key that was meant for one of `names`: ignoring `projectId` would put a memory in the wrong project. */
export function refuseNearMisses(names: readonly string[], input: unknown, pathPrefix: string[] = []): void {
  if (typeof input !== "object" || input === null || Array.isArray(input)) return;
  const unknown = Object.keys(input).filter((key) => !names.includes(key) && key.length <= LONGEST_NAME);
  if (unknown.length === 0) return;
  const absent = names.filter((name) => !(name in input)).map((name) => [name, folded(name)]);
  for (const key of unknown) {
    const given = folded(key);
    const [meant] = absent.find(([, real]) => isNearMiss(given, real)) ?? [];
    if (!meant) continue;
    const path = [...pathPrefix, key].join(".");
    throw new EverkeepError("INVALID_INPUT", `Extra inputs are not permitted (did you mean ${meant}?): ${path}`);
  }
}

function folded(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, "");
}

/** The same letters, a missing `id` or, in a longer name, one letter added, dropped, changed or swapped. */
function isNearMiss(given: string, real: string): boolean {
  if (given === real || `${given}id` === real) return true;
  if (real.length <= 4 || Math.abs(given.length - real.length) > 1) return false;
  let at = 0;
  while (given[at] === real[at]) at++;
  const [rest, wanted] = [given.slice(at), real.slice(at)];
  const swapped = rest.charAt(1) + rest.charAt(0) + rest.slice(2);
  return [rest.slice(1), swapped].includes(wanted) || [rest, rest.slice(1)].includes(wanted.slice(1));
}

/** Of a union's branches, the one that got past the outer type has the real complaint, unless it has its own. */
function mostTelling(issue: Issue): Issue {
  if (issue.code !== "invalid_union") return issue;
  const firsts = issue.errors.map(([first]) => first);
  const inner = firsts.find(({ code, path }) => code !== "invalid_type" || path.length > 0) ??
    (issue.message === "Invalid input" ? firsts[0] : undefined);
  return inner ? mostTelling({ ...inner, path: [...issue.path, ...inner.path] }) : issue;
}

function reasonOf(issue: Issue): string {
  switch (issue.code) {
    case "unrecognized_keys":
      return "Extra inputs are not permitted";
    case "invalid_type":
      return `Input should be a valid ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `Input should be one of ${issue.values.map((value) => `'${String(value)}'`).join(", ")}`;
    case "too_small":
      return boundReason(issue, "at least", "greater than", issue.minimum);
    case "too_big":
      return boundReason(issue, "at most", "less than", issue.maximum);
    default:
      return issue.message;
  }
}

function boundReason(
  { origin, inclusive }: Bounded,
  ofLength: string,
  ofNumber: string,
  bound: number | bigint,
): string {
  const plural = bound === 1 ? "" : "s";
  if (origin === "string") return `String should have ${ofLength} ${bound} character${plural}`;
  if (origin === "array") return `List should have ${ofLength} ${bound} item${plural}`;
  return `Input should be ${ofNumber}${inclusive ? " or equal to" : ""} ${bound}`;
}
