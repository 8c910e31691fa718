// Any text survives a write and a read, and none can pass for a heading, a field or an entry marker.
// Headings and markers get a backslash. What an editor or the parser would change (control characters,
// space at either end) becomes a numeric character reference. Other references are left as they are.

// deno-lint-ignore no-control-regex
const UNSAFE_IN_SECTION = /[\0-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ufeff]/g;
const REFERENCE = /&#([1-9]\d{0,4}|0);/g;

function isOurs(code: string): boolean {
  return Number(code) <= 0xffff && /[\p{Cc}\s&,]/u.test(String.fromCharCode(Number(code)));
}

function references(characters: string): string {
  return characters.replace(/[^]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function escapeCommon(text: string): string {
  const safe = text
    .replace(REFERENCE, (whole, code) => isOurs(code) ? `&#38;${whole.slice(1)}` : whole)
    .replace(/<(?=\\*!--[ \t]*\/?entry)/g, "<\\")
    .replace(UNSAFE_IN_SECTION, references);
  // Guarding the outermost character protects all the space inside it.
  return safe.replace(/^\s/, references).replace(/\s$/, references);
}

export function escapeSection(text: string): string {
  return escapeCommon(text).replace(/^(?=\\*###(?:\s|$))/gm, "\\");
}

export function escapeInline(text: string): string {
  return escapeCommon(text).replace(/[\n\t]/g, references);
}

export function unescapeInline(text: string): string {
  const unmarked = text.includes("<\\") ? text.replace(/<\\(?=\\*!--(?:[ \t]|&#9;)*\/?entry)/g, "<") : text;
  if (!unmarked.includes("&#")) return unmarked;
  return unmarked.replace(REFERENCE, (whole, code) => isOurs(code) ? String.fromCharCode(Number(code)) : whole);
}

export function unescapeSection(text: string): string {
  return unescapeInline(text.includes("\\#") ? text.replace(/^\\(?=\\*###(?:\s|$))/gm, "") : text);
}
