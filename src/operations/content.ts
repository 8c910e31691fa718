import { z } from "zod";
import { EverkeepError } from "../support/errors.ts";

const optionalText = z.string().nullish();

export const contentItemSchema = z.strictObject({
  type: z.string().describe("text, image, audio, doc, pdf, html or email"),
  text: optionalText,
  uri: optionalText,
  base64: optionalText,
  ext: optionalText,
  name: optionalText,
  extras: z.record(z.string(), z.unknown()).nullish(),
  source: optionalText,
  source_info: z.record(z.string(), z.unknown()).nullish(),
});

export type ContentItem = z.output<typeof contentItemSchema>;

export interface ReadContent {
  text: string;
  /** What `unprocessed_messages` shows in place of the text. */
  items?: Record<string, unknown>[];
}

/** A message's content as text, with `mask` applied to all that will be stored. */
export function readContent(
  content: string | ContentItem[],
  field: string,
  mask: (text: string) => string,
): ReadContent {
  if (typeof content === "string") return { text: mask(content) };
  const items = content.map(({ type, text, uri, base64, ext = null, name = null, extras = null }, position) => {
    if (type !== "text" || typeof text !== "string" || uri || base64) {
      throw new EverkeepError(
        "UNSUPPORTED_FORMAT",
        `Only items of type text with a text can be read: ${field}.${position}`,
      );
    }
    return { type, text: mask(text), uri: null, base64: null, ext, name, extras };
  });
  return { text: items.map(({ text }) => text).join("\n"), items: items.length === 1 ? undefined : items };
}
