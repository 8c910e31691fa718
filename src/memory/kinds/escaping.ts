// Any text survives a write and a read, and none can pass for a heading, a field or an entry marker.
// Headings and markers get a backslash. What an editor or the parser would change (control characters,
// space at either end) becomes a numeric character reference. Other references are left as they are.

// deno-lint-ignore no-control-regex
const UNSAFE_IN_SECTION = /[\0-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ufeff]/;
const REFERENCE = /&#([1-9]\d{0,4}|0);/g;

function isOurs(code: string): boolean {
  return Number(code) <= 0xffff && /[\p{Cc}\s&,]/u.test(String.fromCharCode(Number(code)));
}

function reference(character: string): string {
  return `&#${character.charCodeAt(0)};`;
}

// This and its inverse make one pass for each distinct character: a callback for each match would take gigabytes
// for a few megabytes of binary.
function withReferences(text: string, unsafe: RegExp): string {
  for (let found; (found = unsafe.exec(text));) text = text.replace(new RegExp(found[0], "g"), reference(found[0]));
  return text;
}

function withoutReferences(text: string): string {
  const codes = new Set(text.matchAll(REFERENCE).map(([, code]) => code));
  // The ampersand goes last, or it could make a reference of what follows it.
  const ordered = [...codes].filter(isOurs).sort((a, b) => Number(a === "38") - Number(b === "38"));
  return ordered.reduce((rest, code) => rest.replace(new RegExp(`&#${code};`, "g"), String.fromCharCode(+code)), text);
}

function escapeCommon(text: string): string {
  const safe = text
    .replace(REFERENCE, (whole, code) => isOurs(code) ? `&#38;${whole.slice(1)}` : whole)
    .replace(/<(?=\\*!--[ \t]*\/?entry)/g, "<\\");
  // Guarding the outermost character protects all the space inside it.
  return withReferences(safe, UNSAFE_IN_SECTION).replace(/^\s/, reference).replace(/\s$/, reference);
}

export function escapeSection(text: string): string {
  return escapeCommon(text).replace(/^(?=\\*###(?:\s|$))/gm, "\\");
}

export function escapeInline(text: string): string {
  return withReferences(escapeCommon(text), /[\n\t]/);
}

export function unescapeInline(text: string): string {
  const unmarked = text.includes("<\\") ? text.replace(/<\\(?=\\*!--(?:[ \t]|&#9;)*\/?entry)/g, "<") : text;
  return unmarked.includes("&#") ? withoutReferences(unmarked) : unmarked;
}

export function unescapeSection(text: string): string {
  return unescapeInline(text.includes("\\#") ? text.replace(/^\\(?=\\*###(?:\s|$))/gm, "") : text);
}
