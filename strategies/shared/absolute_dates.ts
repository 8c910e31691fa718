import { datingOf, formatDate } from "../../src/sdk/strategy.ts";

/**
 * Adds the days that a statement's relative time stands for, unless it has a date already. Models are asked to do
 * this in any language. This makes sure of it in English, since small ones often do not.
 */
export function withAbsoluteDate(text: string, saidAt: number, zone: string): string {
  const dating = datingOf(text, saidAt, zone, () => saidAt);
  if (dating?.relative) {
    const [{ start, end }] = dating.periods;
    const days = new Set([start, end - 1].map((time) => formatDate(time, zone)));
    return `${text} (${dating.phrase}: ${[...days].join(" to ")})`;
  }
  // `datingOf` reads questions about the past.
  const ahead = dating ? null : /\b(day after )?tomorrow\b/i.exec(text);
  if (!ahead) return text;
  return `${text} (${ahead[0]}: ${Temporal.PlainDate.from(formatDate(saidAt, zone)).add({ days: ahead[1] ? 2 : 1 })})`;
}
