export const MASK = "[redacted]";

// Every repetition is bounded or anchored on a literal, so masking is linear in the text.
const TOKEN = new RegExp(
  [
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----(?:[^-]|-(?!----)){0,16384}(?:-----END [A-Z ]{0,30}PRIVATE KEY-----)?/,
    /\b(?:sk|rk)[-_](?=[\w-]{0,60}\d)[\w-]{20,}/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|npm_|pypi-|ek_)(?=[\w-]{0,60}[\dA-Z])[\w-]{20,}/,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /\bAIza[\w-]{35}/,
    /(?<![\w-])eyJ[\w-]{8,2048}\.eyJ[\w-]{8,8192}\.[\w-]{8,}/,
  ].map((pattern) => pattern.source).join("|"),
  "g",
);
const AUTHORIZATION = /\b(Bearer |Authorization\\?["']?: ?\\?["']?Basic )(?=[\w.~+/=-]{0,64}[\d=])[\w.~+/=-]{12,}/gi;
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,128}:)[^\s/@]{1,256}(?=@)/g;
const ASSIGNMENT =
  /((?:passw(?:or)?d|passphrase|secret(?:[_-]?(?:access[_-]?)?key)?|(?:api|access|private)[_-]?key|token)(\\?["'])?[ \t]{0,3}([=:])[ \t]{0,3})(?:(\\?["'])((?:(?!\4)[^\n]){1,512})\4|([^\s"'\\,;&<>]{1,512}))/gi;
const PLACEHOLDER =
  /^(?:[$%{<[*=]|(?:true|false|null|none|undefined|string|str|self\..*|.*\(.*|.*\benv(?:iron)?\b.*)$)/i;

/** Replaces recognisable credentials, and leaves talk about them alone. */
export function maskSecrets(text: string): string {
  return text
    .replace(TOKEN, MASK)
    .replace(AUTHORIZATION, `$1${MASK}`)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(ASSIGNMENT, maskAssignment);
}

/** `maskSecrets`, unless the settings turn masking off. */
export function maskerFor({ mask_secrets }: { mask_secrets: boolean }): (text: string) => string {
  return mask_secrets ? maskSecrets : (text) => text;
}

function maskAssignment(
  whole: string,
  name: string,
  nameQuote: string | undefined,
  sign: string,
  quote: string | undefined,
  quoted: string | undefined,
  bare: string | undefined,
  at: number,
  text: string,
): string {
  const value = quoted ?? bare ?? "";
  if (PLACEHOLDER.test(value)) return whole;
  const isIdentifier = nameQuote !== undefined || /^[A-Z]{2}|^\w+_/.test(name) || /[\w-]/.test(text[at - 1] ?? "");
  // "Here is my secret: I love jazz" is prose; "password: hunter2" is not.
  const looksGenerated = /\d|\w[_@#$%+/-]\w/.test(value) && value.length >= 6;
  const isProse = sign === ":" && !isIdentifier && !looksGenerated && (!quote || value.includes(" "));
  if (isProse) return whole;
  // A bare value after a quoted name is a JSON number: its mask has to be a string.
  const wrap = quote ?? nameQuote ?? "";
  return name + wrap + MASK + wrap;
}
