/** Sixths of a token for each ASCII character. Prose packs well; digits, marks and capitals, as in ids and code, do not. */
const ASCII_SIXTHS = Uint8Array.from({ length: 0x80 }, (_, code) => {
  const character = String.fromCharCode(code);
  return character === " " ? 1 : /[a-z]/.test(character) ? 2 : /[A-Z]/.test(character) ? 5 : 6;
});

/** Estimates a model's token count without its tokenizer, erring high. */
export function estimateTokens(text: string): number {
  let sixths = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    sixths += code < 0x80 ? ASCII_SIXTHS[code] : code >= 0x400 && code < 0x500 ? 4 : code < 0x800 ? 7 : 10;
  }
  return Math.ceil(sixths / 6);
}

/** The start of a text, never ending in half a character. */
export function clip(text: string, length: number): string {
  return text.length <= length ? text : text.slice(0, length).replace(/[\ud800-\udbff]$/, "");
}

/** In lower case and one form of each character. No script piles up 32 marks, and ordering them is quadratic. */
export function foldedText(text: string): string {
  return text.replace(/[\p{M}\uff9e\uff9f]{32,}|\u00ad/gu, "").normalize("NFKC").toLowerCase();
}

/** Offsets that cut a text into pieces of at most `length`, at the largest break that comes late enough. */
export function cutsIn(text: string, length: number): number[] {
  const cuts = [0];
  for (let start = 0; text.length - start > length; cuts.push(start)) {
    const piece = clip(text.slice(start, start + length + 1), length);
    const mark = ["\n\n", "\n", ". ", "。", " "].find((mark) => piece.lastIndexOf(mark) > length / 2);
    start += mark ? piece.lastIndexOf(mark) + 1 : piece.length;
  }
  return cuts;
}

/** The start of a text on one line, ending at a word where the script has spaces. */
export function opening(text: string, length: number): string {
  const line = clip(text, length * 4).replace(/\s+/g, " ").trim();
  if (line.length <= length) return line;
  const space = line.lastIndexOf(" ", length);
  return clip(line, space > length / 2 ? space : length);
}

export const RECALL_OPENING = "<recalled_memory>";
export const RECALL_CLOSING = "</recalled_memory>";

/** Drops our own `recall` context from a message, so that memory does not feed on itself. */
export function withoutRecalledContext(text: string): string {
  let kept = "";
  let from = 0;
  while (true) {
    const start = text.indexOf(RECALL_OPENING, from);
    const end = start < 0 ? -1 : text.indexOf(RECALL_CLOSING, start);
    if (end < 0) return from === 0 ? text : (kept + text.slice(from)).trim();
    kept += text.slice(from, start);
    from = end + RECALL_CLOSING.length;
  }
}

/** A name that is safe as part of a path. */
export function slug(name: string, fallback: string): string {
  const kept = [...name.normalize("NFC").replaceAll(" ", "_").replace(/[^\p{L}\p{N}_.-]/gu, "")].slice(0, 50).join("");
  return /^\.{0,2}$/.test(kept) ? fallback : kept;
}
