import { z } from "zod";
import { formatTime, parseTime } from "../time.ts";

// YAML guesses types and editors drop quotes, so these read a value by what the key means.

export const yamlText = z.union([z.string(), z.number(), z.boolean()]).transform(String);

export const optionalYamlText = yamlText.nullish().transform((text) => text ?? "");

export const optionalYamlTime = yamlText.nullish().transform((text) => text ? parseTime(text, "UTC") : null);

export function yamlTime(ms: number | null): string | null {
  return ms === null ? null : formatTime(ms, "UTC", "+00:00");
}

export function yamlList<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.array(item).nullish().transform((items) => items ?? []);
}

/** Throws an error that names the first wrong key. */
export function readFrontMatter<T>(schema: z.ZodType<T>, frontMatter: unknown): T {
  const { data, error } = schema.safeParse(frontMatter);
  if (error) throw new Error(`its ${error.issues[0].path.join(".")} is wrong: ${error.issues[0].message}`);
  return data;
}
