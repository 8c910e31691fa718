import { formatTime, parseTime } from "../time.ts";
import { escapeInline, escapeSection, unescapeInline, unescapeSection } from "./escaping.ts";

/** How one property of a record is spelled in a log entry: a `**label**: value` field or a `### Label` section. */
export interface Column<T> {
  place: "field" | "section";
  label: string;
  /** `raw` is undefined when the entry lacks it. Throws if that, or its value, makes the entry unusable. */
  read(raw: string | undefined, zone: string): T;
  /** Undefined leaves it out. */
  write(value: T): string | undefined;
}

function column<T>(
  place: Column<T>["place"],
  label: string,
  parse: (raw: string, zone: string) => T | null,
  write: (value: T) => string,
): Column<T> {
  return {
    place,
    label,
    write,
    read(raw, zone): T {
      const value = raw === undefined ? null : parse(raw, zone);
      if (value === null) throw new Error(`its ${label} is ${raw === undefined ? "missing" : "not readable"}`);
      return value;
    },
  };
}

export function text(label: string): Column<string> {
  return column("field", label, unescapeInline, escapeInline);
}

export function choice<T extends string>(label: string, values: readonly T[]): Column<T> {
  return column("field", label, (raw) => values.find((value) => value === raw) ?? null, String);
}

export function time(label: string): Column<number> {
  return column("field", label, parseTime, (ms) => formatTime(ms, "UTC", "+00:00"));
}

export function number(label: string): Column<number> {
  return column("field", label, (raw) => raw !== "" && Number.isFinite(Number(raw)) ? Number(raw) : null, String);
}

/** Written only when true. */
export function flag(label: string): Column<boolean> {
  return { place: "field", label, read: (raw) => raw === "true", write: (value) => value ? "true" : undefined };
}

/** Written only when it has items. */
export function list(label: string): Column<string[]> {
  return {
    place: "field",
    label,
    read: (raw = "") =>
      raw.replace(/^\[|\]$/g, "").split(",").map((item) => unescapeInline(item.trim())).filter(Boolean),
    write: (items = []) =>
      items.length === 0
        ? undefined
        : `[${items.map((item) => escapeInline(item).replaceAll(",", "&#44;")).join(", ")}]`,
  };
}

export function section(label: string): Column<string> {
  return column("section", label, unescapeSection, escapeSection);
}

export function jsonSection<T>(label: string): Column<T> {
  return column<T>(
    "section",
    label,
    (raw) => JSON.parse(unescapeSection(raw)),
    (value) => escapeSection(JSON.stringify(value)),
  );
}

export function nullable<T>(inner: Column<T>): Column<T | null> {
  return {
    ...inner,
    read: (raw, zone) => raw === undefined ? null : inner.read(raw, zone),
    write: (value) => value === null || value === undefined ? undefined : inner.write(value),
  };
}

/** For a property that few records have. */
export function optional<T>(inner: Column<T>): Column<T | undefined> {
  return {
    ...inner,
    read: (raw, zone) => raw === undefined ? undefined : inner.read(raw, zone),
    write: (value) => value === undefined ? undefined : inner.write(value),
  };
}

/** Reads an absent text as `fallback`. An empty text is not written. */
export function orElse<T extends string>(inner: Column<T>, fallback: T): Column<T> {
  return {
    ...inner,
    read: (raw, zone) => raw === undefined ? fallback : inner.read(raw, zone),
    write: (value) => value === "" ? undefined : inner.write(value),
  };
}
