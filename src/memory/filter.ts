import { EverkeepError } from "../support/errors.ts";
import { isMap } from "../support/json.ts";
import type { Metadata } from "./message.ts";
import { epochToMs, parseTime } from "./time.ts";

/** What a filter can ask about. A field that a kind lacks matches nothing. */
export interface Facets {
  sessionId?: string | null;
  parentType?: string;
  parentId?: string | null;
  timestamp?: number;
  senderIds?: readonly string[];
  tags?: readonly string[];
  /** That of each message behind it. A condition holds if it does for any of them. */
  metadata?: readonly Metadata[];
}

export type Filter = (facets: Facets) => boolean;

const MAX_FILTER_TERMS = 10_000;

const RESERVED = new Set(["owner_id", "owner_type", "app_id", "project_id"]);
const METADATA = "metadata.";

const COMPARISONS = new Map<string, <T>(actual: T, wanted: T) => boolean>([
  ["eq", (actual, wanted) => actual === wanted],
  ["ne", (actual, wanted) => actual !== wanted],
  ["gt", (actual, wanted) => actual > wanted],
  ["gte", (actual, wanted) => actual >= wanted],
  ["lt", (actual, wanted) => actual < wanted],
  ["lte", (actual, wanted) => actual <= wanted],
]);

/** Builds the test for one operator of a field, or returns null if the field does not take that operator. */
type Field = (name: string, operator: string, operand: unknown, zone: string) => Filter | null;

const FIELDS = new Map<string, Field>([
  ["session_id", textField((facets) => facets.sessionId)],
  ["parent_type", textField((facets) => facets.parentType)],
  ["parent_id", textField((facets) => facets.parentId)],
  ["timestamp", timeField],
  ["sender_id", (name, operator, operand) => {
    if (operator !== "eq" && operator !== "in") return null;
    const wanted = textOperands(name, operator, operand);
    return (facets) => facets.senderIds?.some((id) => wanted.has(id)) ?? false;
  }],
]);

/** A listing can also ask for tags. */
export const LISTING_FIELDS: ReadonlyMap<string, Field> = new Map([...FIELDS, ["tag", tagField]]);

/** Checks a request's filter tree and turns it into a test. Null means that everything matches. */
export function compileFilter(tree: unknown, zone: string, fields: ReadonlyMap<string, Field> = FIELDS): Filter | null {
  let terms = 0;

  function compileNode(node: unknown, path: string): Filter | null {
    if (!isMap(node)) throw invalid(`Input should be an object: ${path}`);
    return combine(
      "every",
      Object.entries(node).map(([name, value]) => {
        if (++terms > MAX_FILTER_TERMS) throw invalid(`A filter may have at most ${MAX_FILTER_TERMS} terms: filters`);
        if (value === null) return null;
        if (name === "metadata" && isMap(value)) return compileNode(withPrefix(METADATA, value), `${path}.${name}`);
        if (name !== "AND" && name !== "OR") return compileField(name, value, zone, fields);
        if (!Array.isArray(value)) throw invalid(`Input should be a list: ${path}.${name}`);
        const children = value.map((child, at) => compileNode(child, `${path}.${name}.${at}`));
        return combine(name === "AND" ? "every" : "some", children);
      }),
    );
  }

  return tree === null || tree === undefined ? null : compileNode(tree, "filters");
}

function compileField(name: string, value: unknown, zone: string, fields: ReadonlyMap<string, Field>): Filter | null {
  if (RESERVED.has(name)) throw invalid(`'${name}' cannot be filtered on; give owner and scope beside the filters`);
  const field = name.startsWith(METADATA) ? metadataField : fields.get(name);
  if (!field) {
    throw invalid(
      `There is no filter field '${name}'; use one of ${[...fields.keys(), `${METADATA}<key>`].join(", ")}`,
    );
  }
  const conditions = isMap(value) ? Object.entries(value) : [["eq", value] as const];
  if (conditions.length === 0) throw invalid(`The filter on '${name}' has no operator`);
  return combine(
    "every",
    conditions.map(([operator, operand]) => {
      const test = field(name, operator, operand, zone);
      if (!test) throw invalid(`The filter on '${name}' cannot use the operator '${operator}'`);
      return test;
    }),
  );
}

function textField(read: (facets: Facets) => string | null | undefined): Field {
  return (name, operator, operand) => {
    if (operator !== "eq" && operator !== "ne" && operator !== "in") return null;
    const wanted = textOperands(name, operator, operand);
    return (facets) => {
      const actual = read(facets);
      return typeof actual === "string" && wanted.has(actual) !== (operator === "ne");
    };
  };
}

function tagField(name: string, operator: string, operand: unknown): Filter | null {
  if (operator !== "eq" && operator !== "ne" && operator !== "in") return null;
  const wanted = textOperands(name, operator, operand);
  return ({ tags }) => tags !== undefined && tags.some((tag) => wanted.has(tag)) !== (operator === "ne");
}

/** Values of different types never match: 7 is not "7". */
function metadataField(name: string, operator: string, operand: unknown): Filter | null {
  const holds = COMPARISONS.get(operator);
  if (!holds && operator !== "in") return null;
  const values = operandsOf(name, operator, operand);
  if (values.some((value) => typeof value === "object")) {
    throw invalid(`The filter on '${name}' needs strings, numbers or booleans`);
  }
  const [key, wanted] = [name.slice(METADATA.length), new Set(values)];
  const matches = (actual: unknown): boolean =>
    holds ? (operator === "ne" || typeof actual === typeof operand) && holds(actual, operand) : wanted.has(actual);
  return ({ metadata }) => metadata?.some((labels) => Object.hasOwn(labels, key) && matches(labels[key])) ?? false;
}

function withPrefix(prefix: string, conditions: object): object {
  return Object.fromEntries(Object.entries(conditions).map(([key, condition]) => [prefix + key, condition]));
}

function operandsOf(name: string, operator: string, operand: unknown): unknown[] {
  const values = operator === "in" ? operand : [operand];
  if (!Array.isArray(values) || values.length === 0) throw invalid(`'in' on '${name}' needs a non-empty list`);
  return values;
}

function textOperands(name: string, operator: string, operand: unknown): Set<string> {
  const values = operandsOf(name, operator, operand);
  if (!values.every((value) => typeof value === "string")) throw invalid(`The filter on '${name}' needs strings`);
  return new Set(values);
}

function timeField(name: string, operator: string, operand: unknown, zone: string): Filter | null {
  const holds = COMPARISONS.get(operator);
  if (!holds) return null;
  const wanted = readInstant(operand, zone, operator === "lte" || operator === "gt" ? "end" : "start");
  if (wanted === null) throw invalid(`The filter on '${name}' needs epoch milliseconds or an ISO 8601 time`);
  return ({ timestamp }) => timestamp !== undefined && holds(timestamp, wanted);
}

/**
 * Reads a time as requests give it: an epoch number, the same in a string, or ISO 8601. A bare date stands for its
 * first or its last millisecond, as `ofDay` says.
 */
export function readInstant(value: unknown, zone: string, ofDay: "start" | "end" = "start"): number | null {
  if (typeof value === "number") return epochToMs(value);
  if (typeof value !== "string") return null;
  if (/^\d{9,}$/.test(value)) return epochToMs(Number(value));
  const ms = parseTime(value, zone);
  if (ms === null || ofDay === "start" || !/^\d{4}-?\d\d-?\d\d$/.test(value)) return ms;
  return Temporal.PlainDate.from(value).add({ days: 1 }).toZonedDateTime(zone).epochMilliseconds - 1;
}

function combine(quantifier: "every" | "some", parts: (Filter | null)[]): Filter | null {
  const tests = parts.filter((part) => part !== null);
  if (tests.length <= 1) return tests[0] ?? null;
  return (facets) => tests[quantifier]((test) => test(facets));
}

function invalid(message: string): EverkeepError {
  return new EverkeepError("INVALID_INPUT", message);
}
