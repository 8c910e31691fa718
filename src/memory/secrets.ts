export const MASK = "[redacted]";

const anyOf = (...patterns: RegExp[]): string => `(?:${patterns.map(({ source }) => source).join("|")})`;

// Every repetition is bounded or anchored on a literal, so masking is linear in the text.
const TOKEN = new RegExp(
  anyOf(
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[^-]|-(?!----)){0,16384}(?:-----END [A-Z ]{1,50}-----)?/,
    /\b(?:sk|rk)[-_](?=[\w-]{0,60}\d)[\w-]{20,}/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|npm_|pypi-|ek_)(?=[\w-]{0,60}[\dA-Z])[\w-]{20,}/,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /\bAIza[\w-]{35}/,
    /(?<![\w-])eyJ[\w-]{8,2048}\.eyJ[\w-]{8,8192}\.[\w-]{8,}/,
  ),
  "g",
);

/** Credentials that are known by what stands before them. That is each pattern's one group, and it is kept. */
const INTRODUCED = [
  /(Authorization\\?["']?: ?\\?["']?(?:Basic|Bearer|Token) )[\w.~+/=-]{8,}/gi,
  /\b(Bearer )(?=[\w.~+/=-]{0,64}[\d=])[\w.~+/=-]{12,}/gi,
  /(:\/\/[^\s:/@]{0,128}:)[^\s/"]{1,256}(?=@)/g,
  /(\/\/hooks\.slack\.com\/services\/)[\w/]{20,}/g,
  /( (?:-u|--user) (?<=\bcurl .{0,300})\\?["']?[^\s:]{1,128}:)(?![$<])[^\s"'\\]+/g,
  /(--(?:[a-z]{1,12}-)?(?:password|token|secret|api-key) \\?["']?)(?=\w{1,64}[\d@#%+-])[^\s"'\\]+/g,
  /(<(?:password|secret|api_?key)>)(?![$%{])[^\s<]+(?=<\/)/gi,
  /(\bpassword (?:is|was) ["'`]?)(?=\S{0,64}?[a-z]\d)[^\s"'`\\]{5,512}[^\s"'`\\.,]/gi,
];

const NAME = anyOf(
  /passw(?:or)?[dt]|passphrase|пароль|密码|パスワード|token|secret(?:[_-]?(?:access[_-]?)?key)?/,
  /(?:api|access|private|account|encryption|signing)[_-]?key|api key|db_pass/,
  /(?-i:_(?:PASS|PWD)|_(?<!(?:PRIMARY|FOREIGN|SORT|PARTITION|CACHE|STORAGE|PUBLIC)_)KEY)/,
) + /(?:_(?:base|prod|production|staging|dev|test|\d))?/.source;
const SIGN = /(\\?["'])?(?:\*\*)?[ \t]{0,40}(=>(?= ?\\?["'])|:=|[=:\uff1a])(?:\*\*(?= ))?[ \t]{0,40}/.source;
/** A tool's arguments are JSON, so a quote within JSON within them has three backslashes. */
const CHARACTER = anyOf(/\\{3}"/, /(?!\\{3}")\\./, /[^\n\\]/);
/** A quote left open does not reach past the end of a JSON string. */
const VALUE = String.raw`(?:(\\?["'])((?:(?!\4|"[,}\]])${CHARACTER}){1,8192})\4|([^\s"'\\,;&<>]{1,8192}))`;
const ASSIGNMENT = new RegExp(`(${NAME}${SIGN})${VALUE}`, "gi");

/** What stands in for a value, quoted or not. */
const PLACEHOLDER = /^(?:\$[{(]|\$[A-Z_][A-Z\d_]*$|%\(?\w+\)?[s%]?$|[{}<[\],]|\*+$)/;
/** What is code, unless it is in quotes. */
const CODE =
  /^(?:[$%*=(]|[\w.]+[([]|(?:self|this|(?:\w+\.)*env)\.|(?:true|false|null|none|undefined|string|str|await|new)$)/i;

/** Replaces recognisable credentials, and leaves talk about them alone. */
export function maskSecrets(text: string): string {
  return INTRODUCED.reduce((masked, pattern) => masked.replace(pattern, `$1${MASK}`), text.replace(TOKEN, MASK))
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
  if (PLACEHOLDER.test(value) || (!quote && CODE.test(value))) return whole;
  const isIdentifier = nameQuote !== undefined || /^(?!API )[A-Z]{2}|^\w*_/.test(name) ||
    /[\w-]/.test(text[at - 1] ?? "");
  // "Here is my secret: I love jazz" is prose; "password: hunter2" is not.
  const looksGenerated = /\d|\w[_@#$%+/-]\w/.test(value) && value.length >= 6;
  const isProse = !sign.includes("=") && !isIdentifier && !looksGenerated && (!quote || value.includes(" "));
  if (isProse) return whole;
  // A bare value after a quoted name is a JSON number: its mask has to be a string.
  const wrap = quote ?? nameQuote ?? "";
  return name + wrap + MASK + wrap;
}
