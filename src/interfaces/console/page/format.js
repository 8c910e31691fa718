const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const days = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });
const lists = new Intl.ListFormat("en-GB");

/** @param {number} value */
export const number = (value) => compact.format(value);
/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;
/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
/** @param {string[]} items */
export const listed = (items) => lists.format(items);
/** @param {string} name */
export const words = (name) => name.replaceAll("_", " ");
/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** @param {import("./routing.js").Scope} scope */
export const scopeName = ({ app_id, project_id }) => `${app_id} / ${project_id}`;

// Times arrive in the server's zone, which the sidebar names, and are shown as they are.

/** @param {string} iso */
export const day = (iso) => days.format(new Date(iso.slice(0, 10)));
/** @param {string} iso */
export const clock = (iso) => iso.slice(11, 16);
/** @param {string | null} iso */
export const moment = (iso) => iso ? `${day(iso)}, ${clock(iso)}` : "";

/** @param {number} size */
export function bytes(size) {
  if (size < 1000) return `${size} B`;
  return size < 1e6 ? `${Math.round(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

/** @param {number | null} ms */
export function duration(ms) {
  if (ms === null) return "";
  return ms < 1000 ? `${Number(ms.toPrecision(3))}\u00a0ms` : `${(ms / 1000).toFixed(1)}\u00a0s`;
}
