import { z } from "zod";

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
