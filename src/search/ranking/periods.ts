// How near a time is to the days that a query asks about.

import type { Period } from "../../memory/dating.ts";

export type { Period };

export const WEEK_MS = 7 * 86_400_000;

export function isWithin(periods: Period[], time: number): boolean {
  return periods.some(({ start, end }) => time >= start && time < end);
}

/** 1 within a period, fading over the weeks after it, since people tell of things later. */
export function sincePeriod(periods: Period[], time: number): number {
  let best = 0;
  for (const { start, end } of periods) if (time >= start) best = Math.max(best, fading(time - end));
  return best;
}

/** The same for the weeks before it, when people tell of their plans. */
export function untilPeriod(periods: Period[], time: number): number {
  let best = 0;
  for (const { start, end } of periods) if (time < end) best = Math.max(best, fading(start - time));
  return best;
}

function fading(ms: number): number {
  return Math.exp(-Math.max(0, ms) / WEEK_MS);
}
