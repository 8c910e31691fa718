// Dates as exports and people write them. What could mean two days, or lies in no likely century, is refused.

import { en } from "chrono-node";
import { z } from "zod";
import { EARLIEST_TIMESTAMP } from "../../memory/message.ts";
import { DAY_MS, LATEST_TIMESTAMP, parseTime } from "../../memory/time.ts";

/** 20200304, with or without 1015 or 101500. */
const COMPACT = /^((?:19|20)\d{6})(\d{4}(?:\d\d)?)?$/;
/** Seconds, milliseconds, microseconds and nanoseconds. No number is a likely date in two of them. */
const MS_PER_UNIT = [1e3, 1, 1e-3, 1e-6];
/** 1973. A smaller count is a year, a serial number or a spreadsheet's day. */
const EARLIEST_EPOCH = 1e11;
const YEAR_MS = 366 * DAY_MS;
const NUMERIC_DATE = /^(\d\d?)([/.-])(\d\d?)\2\d{4}\b/;
/** 2020年3月4日 or 2020년 3월 4일, and the same with 10時15分30秒. */
const EAST_ASIAN_DATE = /^(\d{4}) ?[年년] ?(0?\d|1[0-2]) ?[月월] ?(\d\d?) ?[日일] ?/;
const EAST_ASIAN_TIME = /(\d\d?)[時时点시] ?(\d\d?)[分분](?: ?(\d\d?)[秒초])?$/;
/** The name that JavaScript's `Date.toString()` puts after the offset. */
const ZONE_NAME = /(?<=GMT[+-]\d{4}) \([^()]*\)$/;

/** Epoch milliseconds. A time is UTC unless it says otherwise. */
export const instant = z.unknown().optional().transform((value, context) => {
  if (!value) return null;
  const text = typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
  const [, first, separator, second] = NUMERIC_DATE.exec(text) ?? [];
  // Those who write dots put the day first.
  const isAmbiguous = separator !== "." && +first <= 12 && +second <= 12 && +first !== +second;
  const ms = isAmbiguous ? null : readDate(text, separator === "." || +first > 12);
  if (ms !== null && ms >= EARLIEST_TIMESTAMP && ms <= LATEST_TIMESTAMP) return ms;
  context.addIssue(
    isAmbiguous
      ? "its day and month could be either way round; write it as 2024-02-01"
      : "not a known form of date; write it as 2024-02-01T10:15:00Z, or as an epoch number of a time since 1973",
  );
  return z.NEVER;
});

function readDate(text: string, isDayFirst: boolean): number | null {
  const [, day, time = "0000"] = COMPACT.exec(text) ?? [];
  const compact = day ? parseTime(`${day}T${time}`, "UTC") : null;
  if (compact !== null) return compact;
  if (!/^[\d.]+$/.test(text) || Number.isNaN(+text)) {
    return parseTime(text, "UTC") ?? inWords(plainly(text), isDayFirst);
  }
  return MS_PER_UNIT.map((unit) => Math.round(+text * unit))
    .find((ms) => ms >= EARLIEST_EPOCH && ms < Date.now() + YEAR_MS) ?? null;
}

function plainly(text: string): string {
  const twoDigits = (part = ""): string => part.padStart(2, "0");
  return text.replace(ZONE_NAME, "").normalize("NFKC").replace(EAST_ASIAN_DATE, "$1/$2/$3 ")
    .replace(EAST_ASIAN_TIME, (_, hour, minute, second) => [hour, minute, second].map(twoDigits).join(":")).trim();
}

function inWords(text: string, isDayFirst: boolean): number | null {
  if (text.length > 64) return null;
  const [found] = (isDayFirst ? en.GB : en.casual).parse(text, { timezone: 0 });
  const { start } = found ?? {};
  const isWhole = found?.text === text && !found.end && start.isCertain("day") && start.isCertain("month");
  // Chrono would pick a century for a year of two digits.
  if (!isWhole || !text.includes(String(start.get("year")))) return null;
  // It takes a bare date for its noon.
  return start.date().getTime() - (start.isCertain("hour") ? 0 : DAY_MS / 2);
}
