import { z } from "zod";

/** Lets a numeric string pass as a number, as in a query string or an environment variable. */
export function numeric<Schema extends z.ZodType<number, number>>(schema: Schema): z.ZodType<number, number> {
  const fromText = (value: unknown): unknown =>
    typeof value === "string" && /^\s*[+-]?\d+(\.\d+)?(e[+-]?\d+)?\s*$/i.test(value) ? Number(value) : value;
  return z.preprocess(fromText, schema) as z.ZodType<number, number>;
}

const SWITCH_WORDS = new Map<string, boolean>([
  ...["true", "1", "yes", "on"].map((word) => [word, true] as const),
  ...["false", "0", "no", "off"].map((word) => [word, false] as const),
]);

/** A boolean, or one of the usual words for one. */
export const truth = z.preprocess(
  (value) =>
    typeof value === "string" || typeof value === "number"
      ? SWITCH_WORDS.get(`${value}`.toLowerCase()) ?? value
      : value,
  z.boolean(),
) as z.ZodType<boolean, boolean>;

/** A reviver for `JSON.parse` that turns half a surrogate pair into U+FFFD. */
export function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}
