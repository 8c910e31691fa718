// The parser takes 35 ms to load, and most processes read only flat front matter.
import defer * as YAML from "yaml";
import { lineAt, lineOfKey, type Problem } from "./problem.ts";

export interface SplitFile {
  /** The YAML between the fences, as written. */
  yaml: string;
  values: Record<string, unknown>;
  body: string;
  problem: Problem | null;
}

const OPENING = /^\s*---[ \t]*\n/;
const CLOSING = /(?<=^|\n)---[ \t]*(?:\n|$)/;

const FLAT_LINE = /^(\w+): (?:(\w[\w.@+-]*)|"([^"\\]*)"|'([^']*)')$/;

/**
 * Reads front matter that is all `key: word`, as a log's usually is, many times faster than the YAML parser.
 * Every value is text. Null if there is more to it.
 */
export function flatValues(yaml: string): Record<string, unknown> | null {
  const values: Record<string, unknown> = {};
  for (const line of yaml.trimEnd().split("\n")) {
    const [, key, plain, double, single] = FLAT_LINE.exec(line) ?? [];
    if (key === undefined || key in values) return null;
    values[key] = plain ?? double ?? single;
  }
  return values;
}

/** A file with no front matter is all body. One whose front matter is wrong still gives its body. */
export function splitFrontMatter(text: string, shortcut?: typeof flatValues): SplitFile {
  const start = OPENING.exec(text)?.[0].length;
  if (start === undefined) return { yaml: "", values: {}, body: text, problem: null };
  const rest = text.slice(start);
  const closing = CLOSING.exec(rest);
  const yaml = closing ? rest.slice(0, closing.index) : "";
  const body = closing ? rest.slice(closing.index + closing[0].length) : rest;
  const unreadable = (offset: number, message: string): SplitFile => ({
    yaml,
    values: {},
    body,
    problem: { line: lineAt(text, start + offset), message, unreadable: true },
  });
  if (!closing) return unreadable(-1, "the front matter has no closing ---");

  const values = shortcut?.(yaml) ?? parseYaml(yaml);
  if (Array.isArray(values)) return unreadable(...values as Fault);
  if (!(Number(values.schema_version) > 1)) return { yaml, values, body, problem: null };
  const message = "its schema_version is newer than this release reads; upgrade Everkeep";
  return { yaml, values, body, problem: { line: lineOfKey(text, "schema_version"), message, unreadable: true } };
}

export function deprecationsIn({ values }: SplitFile): Map<string, string> {
  const listed = values.deprecated_entries;
  return new Map(Object.entries(typeof listed === "object" ? listed ?? {} : {}).map(([id, by]) => [id, String(by)]));
}

type Fault = [offset: number, message: string];

function parseYaml(yaml: string): Record<string, unknown> | Fault {
  const document = documentOf(yaml);
  const [error] = document.errors;
  if (error) {
    // A bracket or quote left open is noticed at the start of the next line. The message may go on to quote the file.
    const offset = /Flow|Missing closing/.test(error.message) ? error.pos[0] - 1 : error.pos[0];
    return [Math.min(offset, yaml.length - 1), `the front matter is not YAML: ${error.message.split(": ")[0]}`];
  }
  if (document.contents !== null && !YAML.isMap(document.contents)) return [0, "the front matter is not a map"];
  const repeated = repeatedKeyIn(document);
  if (repeated !== null) return [repeated, "the front matter is not YAML: Map keys must be unique"];
  try {
    return valuesOf(document);
  } catch {
    return [0, "the front matter has an alias that cannot be resolved"];
  }
}

/** The parser's own check for repeated keys takes quadratic time. */
function documentOf(yaml: string): YAML.Document.Parsed {
  return YAML.parseDocument(yaml, { prettyErrors: false, logLevel: "error", uniqueKeys: false });
}

/** The offset of a key that its map already has. */
function repeatedKeyIn(document: YAML.Document): number | null {
  let offset: number | null = null;
  YAML.visit(document, {
    Map(_, { items }) {
      const seen = new Set<unknown>();
      for (const { key } of items) {
        if (YAML.isScalar(key) && seen.size === seen.add(key.value).size) offset ??= key.range![0];
      }
    },
  });
  return offset;
}

/** An unquoted `007` or `1e5` stays the text that was typed. */
function valuesOf(document: YAML.Document): Record<string, unknown> {
  YAML.visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "number" && String(node.value) !== node.source) node.value = node.source;
    },
  });
  return document.toJS() ?? {};
}

/** Sets keys, leaving every other line as it was typed. An undefined value removes its key. */
export function withKeys(yaml: string, keys: Record<string, unknown>): string {
  const map = yaml === "" ? null : documentOf(yaml).contents;
  if (!YAML.isMap(map)) return yaml + toYaml(keys);
  if (map.flow) return toYaml({ ...map.toJSON(), ...keys });
  const unplaced = { ...keys };
  let result = "";
  let copied = 0;
  for (const { key, value } of map.items) {
    const name = String(key);
    if (!Object.hasOwn(keys, name) || !YAML.isNode(key)) continue;
    const last = Math.max(key.range[1], YAML.isNode(value) ? value.range[1] : 0) - 1;
    result += yaml.slice(copied, yaml.lastIndexOf("\n", key.range[0]) + 1) + toYaml({ [name]: keys[name] });
    copied = yaml.indexOf("\n", last) + 1;
    delete unplaced[name];
  }
  return result + yaml.slice(copied) + toYaml(unplaced);
}

export function joinFrontMatter(yaml: string, body: string): string {
  return `---\n${yaml}---\n${body}`;
}

/** Characters that end a line in YAML 1.1, or may not appear raw in it. */
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;

// EverOS reads YAML 1.1, where `no` and dates need quotes. One line a string keeps `---` off the margin.
function toYaml(keys: Record<string, unknown>): string {
  if (Object.values(keys).every((value) => value === undefined)) return "";
  const document = new YAML.Document(keys, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  YAML.visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "string" && /^[=<]+$|[^\p{L}\p{N}\p{P}\p{S} ]/u.test(node.value)) {
        node.type = "QUOTE_DOUBLE";
      }
    },
  });
  return document.toString({ lineWidth: 0, indentSeq: false, doubleQuotedAsJSON: true })
    .replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
