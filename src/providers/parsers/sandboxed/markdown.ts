// What the readers share in writing markdown. Nothing is escaped but a cell's bars: escapes would change what is
// searched for, and hide credentials from masking.

export interface Marks {
  strikethrough?: boolean;
  superscript?: boolean;
  subscript?: boolean;
}

/** Raised by custom, with no change of meaning: 1st, 2e, Mme, nº, ™. */
const RAISED_BY_CUSTOM = /^(?:st|nd|rd|th|er|re|ème|me|TM|[^\p{L}\p{N}+−-]+|[ºª])$/u;

/** A run of text with the marks that change its meaning. `before` is the text that it follows. */
export function marked(text: string, { strikethrough, superscript, subscript }: Marks, before = ""): string {
  let core = text.trim();
  if (core === "") return text;
  const grouped = /^[+−-]?[\p{L}\p{N}]+$|^[[(].*[\])]$|^[+−-]$/u.test(core) ? core : `(${core})`;
  if (superscript && !RAISED_BY_CUSTOM.test(core)) core = `^${grouped}`;
  // H2O reads as it should; 101 in base 2 would not.
  else if (subscript && /\d/.test(before.slice(-1)) && /^\d/.test(text)) core = `_${grouped}`;
  if (strikethrough) core = `~~${core}~~`;
  return text.slice(0, text.length - text.trimStart().length) + core + text.slice(text.trimEnd().length);
}

export function comment(text: string, author?: string): string {
  return `[Comment${author ? ` by ${author}` : ""}: ${text.replace(/\s+/g, " ").trim()}]`;
}

export function table([header, ...rows]: string[][]): string {
  return [header, header.map(() => "---"), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`).join("\n");
}

/** `page 3`, or `pages 1-4, 9`. The numbers are in order. */
export function numbered(noun: string, numbers: number[]): string {
  const ranges = numbers.flatMap((number, at) => {
    if (numbers[at - 1] !== number - 1) return `, ${number}`;
    return numbers[at + 1] === number + 1 ? [] : `-${number}`;
  });
  return `${noun}${numbers.length > 1 ? "s" : ""}${ranges.join("").slice(1)}`;
}
