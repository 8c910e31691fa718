import assert from "node:assert/strict";
import { datingOf } from "./dating.ts";
import { formatMinute } from "./time.ts";

/** A Wednesday in UTC, and already Thursday in Tokyo. */
const NOW = Date.UTC(2026, 4, 13, 20);

function daysOf(query: string, zone = "UTC") {
  const day = (time: number) => formatMinute(time, zone).slice(0, 10);
  return datingOf(query, NOW, zone, () => NOW)?.periods.map(({ start, end }) => `${day(start)} ${day(end - 1)}`);
}

Deno.test("dates in a query become periods", () => {
  const expected = {
    "on 8 May, 2023": "2023-05-08 2023-05-08",
    "on Jan. 3rd 2024?": "2024-01-03 2024-01-03",
    "on 2024-02-29": "2024-02-29 2024-02-29",
    "am 02.01.2024": "2024-01-02 2024-01-02",
    "2024年3月5日に": "2024-03-05 2024-03-05",
    "in July 2022": "2022-07-01 2022-07-31",
    "in the winter of 2021": "2021-12-01 2022-02-28",
    "during 2020": "2020-01-01 2020-12-31",
    "last Friday on 23 January, 2022": "2022-01-23 2022-01-23",
    "yesterday": "2026-05-12 2026-05-12",
    "Last week": "2026-05-04 2026-05-10",
    "in the last week": "2026-05-06 2026-05-13",
    "the last 3 days": "2026-05-10 2026-05-13",
    "last weekend": "2026-05-09 2026-05-10",
    "last Wednesday": "2026-05-06 2026-05-06",
    "two months ago": "2026-03-01 2026-03-31",
    "last summer": "2025-06-01 2025-08-31",
    "this year": "2026-01-01 2026-12-31",
  };
  for (const [query, days] of Object.entries(expected)) assert.deepEqual(daysOf(query), [days], query);
  assert.deepEqual(daysOf("yesterday", "Asia/Tokyo"), ["2026-05-13 2026-05-13"]);
});

Deno.test("an ambiguous date gets each reading, and what only looks like a date gets none", () => {
  assert.deepEqual(daysOf("03/04/2025"), ["2025-04-03 2025-04-03", "2025-03-04 2025-03-04"]);
  assert.deepEqual(daysOf("in March")?.slice(0, 2), ["2026-03-01 2026-03-31", "2025-03-01 2025-03-31"]);
  for (const query of ["May I ask?", "in Marseille", "port 2024", "31 February", "99.99.2024", "of April's dog"]) {
    assert.equal(daysOf(query), undefined, query);
  }
});
