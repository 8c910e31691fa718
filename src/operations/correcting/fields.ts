// Request fields that corrections share.

import { z } from "zod";
import type { Episode, Fact } from "../../memory/kinds/mod.ts";
import { EverkeepError } from "../../support/errors.ts";
import { digest } from "../../support/hash.ts";

const COMMON_CODES = [
  "hallucination",
  "wrong_subject",
  "wrong_time",
  "redundant",
  "privacy",
  "style",
  "other",
] as const;

/** Why a memory was changed or deleted. */
export const reasonSchema = z.object({
  code: z.enum([...COMMON_CODES, "missing"]),
  note: z.string().max(256).nullish(),
}).nullish();

export const feedbackReasonSchema = z.enum([...COMMON_CODES, "outdated"]).nullish();

export const wording = z.string().min(1)
  .refine((text) => /[^\s\p{Cc}\p{Cf}]/u.test(text), "Value error, the text is only space");

/** Refuses an edit that was based on another version, so that it cannot overwrite one made meanwhile. */
export function checkVersion<Version>(thing: string, present: Version, basedOn: Version | null | undefined): void {
  if ((basedOn ?? present) === present) return;
  throw new EverkeepError("CONFLICT", `The ${thing} has changed since it was read; read it again: version`);
}

/** Changes with anything that `update` can change. */
export function versionOf(record: Episode | Fact): string {
  return digest(JSON.stringify("text" in record ? record.text : [record.subject, record.summary, record.content]));
}
