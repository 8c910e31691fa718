import { messageOf } from "../../../../support/errors.ts";

export interface Finding {
  check: string;
  /** Only a `problem` makes the exit code 1. */
  status: "ok" | "note" | "problem";
  detail: string;
  remedy?: string;
}

export type Verdict = Omit<Finding, "check">;

export const ok = (detail: string): Verdict => ({ status: "ok", detail });
export const note = (detail: string, remedy?: string): Verdict => ({ status: "note", detail, remedy });
export const problem = (detail: string, remedy?: string): Verdict => ({ status: "problem", detail, remedy });

/** A check that throws has found a problem, to which `remedy` applies. */
export async function examine(
  check: string,
  look: () => Verdict[] | Promise<Verdict[]>,
  remedy?: string,
): Promise<Finding[]> {
  try {
    return (await look()).map((verdict) => ({ check, ...verdict }));
  } catch (error) {
    return [{ check, ...problem(messageOf(error), remedy) }];
  }
}
