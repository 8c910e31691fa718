const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const days = new Intl.DateTimeFormat("en-GB", { dateStyle: "long", timeZone: "UTC" });

export const number = (value) => compact.format(value);
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ");

// Times arrive in the server's display zone, and are shown as they are.
export const day = (iso) => days.format(new Date(iso.slice(0, 10)));
export const clock = (iso) => iso.slice(11, 16);
export const moment = (iso) => iso ? `${day(iso)}, ${clock(iso)}` : "";

export function bytes(size) {
  if (size < 1000) return `${size} B`;
  return size < 1e6 ? `${Math.round(size / 1e3)} kB` : `${(size / 1e6).toFixed(1)} MB`;
}

export function duration(ms) {
  if (ms === null) return "";
  return ms < 1000 ? `${Number(ms.toPrecision(3))} ms` : `${(ms / 1000).toFixed(1)} s`;
}
