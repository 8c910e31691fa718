// Finds the days that a query or a statement names. Words are read in English only, and dates in digits in any language.
// chrono-node would still need these tables: it gives one day for a span, and misses seasons and bare years.

/** From `start` until just before `end`, in epoch milliseconds. */
export interface Period {
  start: number;
  end: number;
}

export interface Dating {
  /** Several when the words leave the year, or the order of day and month, open. */
  periods: Period[];
  /** The words that say so. */
  phrase: string;
  /** Counted from now, as "last week" is. */
  relative: boolean;
}

type Day = Temporal.PlainDate;
/** The first day, and the day after the last. */
type Days = [Day, Day];
type Unit = "day" | "week" | "month" | "year";

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const SEASON_STARTS: Record<string, number> = { spring: 3, summer: 6, autumn: 9, fall: 9, winter: 12 };
const COUNTS = ["a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/** A date without a year may be in any of this many, counted back from the newest memory. */
const OPEN_YEARS = 4;

const MONTH = "(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|" +
  String.raw`oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z'’])\.?`;
const DAY = String.raw`(\d\d?)(?:st|nd|rd|th)?\b`;
const YEAR = String.raw`((?:19|20)\d\d)`;
const COUNT = String.raw`(\d{1,3}|${COUNTS.join("|")}|one|(?:a )?few|(?:a )?couple(?: of)?)`;
const UNIT = "(day|week|month|year)s?";
const SEASON = `(${Object.keys(SEASON_STARTS).join("|")})`;
const WEEKDAY = "(mon|tues|wednes|thurs|fri|satur|sun)day";

const pattern = (source: string): RegExp => new RegExp(String.raw`\b(?:${source})(?!\w)`, "i");

/** The most exact first. `years` gives the one that is written, or else the open ones. */
const ABSOLUTE: [RegExp, (parts: string[], years: (written?: string) => number[]) => Days[]][] = [
  [pattern(String.raw`${YEAR}[-/.年](\d\d?)[-/.月](\d\d?)`), ([year, month, day]) => onDay(+year, +month, +day)],
  [
    pattern(String.raw`(\d\d?)([-/.])(\d\d?)\2${YEAR}`),
    ([day, mark, month, year]) => [...onDay(+year, +month, +day), ...mark === "." ? [] : onDay(+year, +day, +month)],
  ],
  [
    pattern(`${DAY} (?:of )?${MONTH}(?:,? ?${YEAR})?`),
    ([day, month, year], years) => years(year).flatMap((each) => onDay(each, monthOf(month), +day)),
  ],
  [
    pattern(`${MONTH} ?${DAY}(?:,? ?${YEAR})?`),
    ([month, day, year], years) => years(year).flatMap((each) => onDay(each, monthOf(month), +day)),
  ],
  [pattern(`${MONTH},? (?:of )?${YEAR}`), ([month, year]) => [inMonths(+year, monthOf(month), 1)]],
  [pattern(String.raw`${YEAR}[-年](0?[1-9]|1[0-2])`), ([year, month]) => [inMonths(+year, +month, 1)]],
  [
    pattern(`(?:in|of|during|early|late|mid|last|this|since|around)[ -]${MONTH}`),
    ([month], years) => years().map((year) => inMonths(year, monthOf(month), 1)),
  ],
  [pattern(`${SEASON} (?:of )?${YEAR}`), ([season, year]) => [inMonths(+year, SEASON_STARTS[season], 3)]],
  [pattern(`(?:in|of|during|early|late|around) ${YEAR}`), ([year]) => [inMonths(+year, 1, 12)]],
];

const RELATIVE: [RegExp, (parts: string[], today: Day) => Days][] = [
  [pattern("(?:the )?day before yesterday"), (_, today) => calendar(today, "day", 2)],
  [pattern("yesterday|last night"), (_, today) => calendar(today, "day", 1)],
  [pattern("today|tonight|this (?:morning|afternoon|evening)"), (_, today) => calendar(today, "day", 0)],
  [pattern(`${COUNT} ${UNIT} ago`), ([count, unit], today) => {
    const [start, end] = calendar(today, unit as Unit, countOf(count));
    return /few|couple/.test(count)
      ? [start.subtract({ [`${unit}s`]: 2 }), end.add({ [`${unit}s`]: 1 })]
      : [start, end];
  }],
  [
    pattern(`(?:past|(?<=(?:in|over|during) the )last|last(?= ${COUNT.replace("(", "(?:")} )) (?:${COUNT} )?${UNIT}`),
    ([count, unit], today) => [today.subtract({ [`${unit}s`]: countOf(count) }), today.add({ days: 1 })],
  ],
  [pattern("(?:last|this|the) weekend"), (_, today) => [latest(today, 6), latest(today, 6).add({ days: 2 })]],
  [
    pattern("(last|previous|this) (week|month|year)"),
    ([which, unit], today) => calendar(today, unit as Unit, which === "this" ? 0 : 1),
  ],
  [
    pattern(`last ${WEEKDAY}`),
    ([name], today) => calendar(latest(today, WEEKDAYS.indexOf(name.slice(0, 3)) + 1), "day", 0),
  ],
  [
    pattern(`last ${SEASON}`),
    ([season], today) =>
      [0, 1, 2].map((back) => inMonths(today.year - back, SEASON_STARTS[season], 3))
        .find(([, end]) => Temporal.PlainDate.compare(end, today) <= 0)!,
  ],
];

/** `newest` gives the time of the newest memory, and is called only for a date that lacks its year. */
export function datingOf(query: string, now: number, zone: string, newest: () => number): Dating | null {
  const dayOf = (time: number): Day =>
    Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(zone).toPlainDate();
  const years = (written?: string): number[] => {
    if (written) return [+written];
    const { year } = dayOf(newest());
    return Array.from({ length: OPEN_YEARS }, (_, back) => year - back);
  };
  const partsOf = (match: RegExpExecArray): string[] => match.slice(1).map((part) => part?.toLowerCase());
  const dating = (phrase: string, relative: boolean, spans: Days[]): Dating => ({
    phrase,
    relative,
    periods: spans.map(([start, end]) => ({
      start: start.toZonedDateTime(zone).epochMilliseconds,
      end: end.toZonedDateTime(zone).epochMilliseconds,
    })),
  });
  for (const [form, read] of ABSOLUTE) {
    const match = form.exec(query);
    const spans = match ? read(partsOf(match), years) : [];
    if (spans.length > 0) return dating(match![0], false, spans);
  }
  for (const [form, read] of RELATIVE) {
    const match = form.exec(query);
    if (match) return dating(match[0], true, [read(partsOf(match), dayOf(now))]);
  }
  return null;
}

function monthOf(name: string): number {
  return MONTHS.indexOf(name.slice(0, 3)) + 1;
}

function countOf(words = "one"): number {
  return /few|couple/.test(words) ? 3 : Number(words) || COUNTS.indexOf(words) + 1 || 1;
}

/** None if there is no such day. */
function onDay(year: number, month: number, day: number): Days[] {
  if (month < 1 || month > 12 || day < 1) return [];
  const date = Temporal.PlainDate.from({ year, month, day });
  return date.day === day ? [[date, date.add({ days: 1 })]] : [];
}

function inMonths(year: number, month: number, months: number): Days {
  const first = new Temporal.PlainDate(year, month, 1);
  return [first, first.add({ months })];
}

/** The calendar day, week, month or year that lies `back` before the one that `today` is in. */
function calendar(today: Day, unit: Unit, back: number): Days {
  const into = { day: 1, week: today.dayOfWeek, month: today.day, year: today.dayOfYear }[unit];
  const start = today.subtract({ days: into - 1 }).subtract({ [`${unit}s`]: back });
  return [start, start.add({ [`${unit}s`]: 1 })];
}

/** The last such day of the week before today. */
function latest(today: Day, dayOfWeek: number): Day {
  return today.subtract({ days: (today.dayOfWeek - dayOfWeek + 6) % 7 + 1 });
}
