import { h } from "./dom.js";
import { clock, number } from "./format.js";

/** @typedef {import("everkeep/client").Output<"traffic">["minutes"][number]} Minute */

/**
 * One stacked column a minute.
 * @param {Minute[]} minutes
 * @param {Record<string, (minute: Minute) => number>} series Each label, with the way to read its value.
 * @param {string} whenEmpty
 */
export function minuteChart(minutes, series, whenEmpty) {
  const readers = Object.entries(series);
  const highest = Math.max(...minutes.map((minute) => readers.reduce((sum, [, read]) => sum + read(minute), 0)));
  const columns = minutes.map((minute) =>
    h(
      ".column",
      { title: `${clock(minute.starts_at)}  ${readers.map(([label, read]) => `${label} ${read(minute)}`).join(", ")}` },
      readers.map(([, read], at) => h(`.series${at}`, { style: { height: `${100 * read(minute) / highest}%` } })),
    )
  );
  const legend = readers.map(([label, read], at) =>
    h("span", h(`i.series${at}`), `${label} `, h("b", number(minutes.reduce((sum, minute) => sum + read(minute), 0))))
  );
  return h(
    ".chart",
    h(".row.legend", legend),
    h(".plot", highest > 0 ? [h("span.peak", `${number(highest)} a minute`), columns] : h("p.muted", whenEmpty)),
    h(".row.spread.muted.small", h("span", clock(minutes[0].starts_at)), h("span", "now")),
  );
}
