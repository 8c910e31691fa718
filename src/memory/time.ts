export const DAY_MS = 86_400_000;

/** The last instant that has a four-digit year in every time zone. */
export const LATEST_TIMESTAMP = Date.UTC(9999, 11, 31);

/** Reads an epoch number. Below 10^11 it is seconds, which leaves every date since 1973 to milliseconds. */
export function epochToMs(epoch: number): number {
  return Math.round(epoch < 1e11 ? epoch * 1000 : epoch);
}

/** Reads ISO 8601, a bare date too. Without an offset it is a time in `zone`. Null if it is no such time. */
export function parseTime(text: string, zone: string): number | null {
  if (/^\d{4}-\d\d-(?:[01]\d|2[0-8])T\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/.test(text)) {
    // The form that files hold. Date.parse is much the faster, but rolls 30 February over, hence day 28.
    const ms = Date.parse(text);
    return Number.isNaN(ms) ? null : ms;
  }
  try {
    return /\d[T ]\d[\d:.,]*(?:Z|[+-]\d\d(?::?\d\d)?)$/i.test(text)
      ? Temporal.Instant.from(text).epochMilliseconds
      : Temporal.PlainDateTime.from(text).toZonedDateTime(zone).epochMilliseconds;
  } catch {
    return null;
  }
}

/** ISO 8601 in `zone`, with a six-digit fraction unless it is zero. */
export function formatTime(ms: number, zone: string, utcSuffix: "Z" | "+00:00" = "Z"): string {
  const whole = ms % 1000 === 0;
  if (zone === "UTC") {
    const iso = new Date(ms).toISOString();
    return (whole ? iso.slice(0, -5) : `${iso.slice(0, -1)}000`) + utcSuffix;
  }
  return Temporal.Instant.fromEpochMilliseconds(ms)
    .toString({ timeZone: zone, fractionalSecondDigits: whole ? 0 : 6 })
    .replace("+00:00", utcSuffix);
}

/** `2026-05-28 19:30`, for people and models to read. */
export function formatMinute(ms: number, zone: string): string {
  return formatTime(ms, zone).slice(0, 16).replace("T", " ");
}

/** `2026-05-28` */
export function formatDate(ms: number, zone: string): string {
  return formatTime(ms, zone).slice(0, 10);
}

export function utcDate(ms: number): string {
  return new Date(ms).toISOString().slice(0, 10);
}
