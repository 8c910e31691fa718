import { Cron } from "croner";
import { z } from "zod";
import { messageOf } from "../support/errors.ts";

/** Null if the pattern names a day that never comes. */
export function nextCronTime(pattern: string, timezone: string, after: number): number | null {
  return new Cron(pattern, { timezone }).nextRun(new Date(after))?.getTime() ?? null;
}

export const cronSchema = z.string().superRefine((pattern, context) => {
  try {
    if (pattern.trim().split(/\s+/).length !== 5) throw new Error("it needs five fields");
    if (nextCronTime(pattern, "UTC", 0) === null) throw new Error("its day never comes");
  } catch (error) {
    context.addIssue(`'${pattern}' is not a crontab: ${messageOf(error)}`);
  }
});
