// Masking cannot be undone, so each pattern only finds candidates. What the value looks like decides.
// The plugin runs a copy on Node 20, whose patterns have no `(?-i:…)`. `deno task client` makes it.

const MASK = "[redacted]";

const anyOf = (...patterns: RegExp[]): string => `(?:${patterns.map(({ source }) => source).join("|")})`;

/** A word, an acronym, camelCase or a number, as identifiers are made of: `retry`, `v2`, `SHA256`, `getUserID`, `4o`, `k8s`. */
const WORD =
  /^(?:(?:[a-z]{1,16}|[A-Z]{1,12}|[a-z]{0,16}(?:[A-Z][a-z]{2,16})+(?:[A-Z]{2,4})?)\d{0,4}|\d{1,8}[a-z]{0,4}|[a-z]\d\d?[a-z])$/;
/** Words with digits that are said of credentials. */
const TECHNICAL =
  /^(?:sha|md|base|utf|argon|pbkdf|aes|rsa|hs|rs|es|oauth|ed|int|uint)-?\d{1,5}(?:[a-z]{1,2}|-[a-z-]+)?$/i;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){4}[\da-f]{8}$/i;
/** What stands in for a value, quoted or not. */
const PLACEHOLDER = new RegExp(
  anyOf(
    /^(?:\$[{(]|#\{|%\(?\w+\)?[s%]?$|[{}<[\],]|[*.x…•_-]+$)/,
    /^(?:your|enter|insert|replace|paste)[ _.-]\D*$|^\D*[ _-]here$|^[a-z_-]{1,12}(?:-|\.\.\.|…)$/,
    /^(?:the[ _-]|user[ _-]?|db[ _-]?)?(?:password|pass|pwd|secret|token|api[ _-]?key|key|string)$/,
  ),
  "i",
);
const CASED_PLACEHOLDER =
  /^(?:\$[A-Z_][A-Z\d_]*|(?:[yY]our|[eE]nter|[iI]nsert|[rR]eplace|[pP]aste|YOUR|ENTER|INSERT|REPLACE|PASTE)[A-Z]\D*)$/;

/** Whether a machine drew it at random, rather than a person putting words together. */
function isGenerated(value: string): boolean {
  return value.split(/[\W_]+/).filter((part) => !WORD.test(part)).join("").length >= 12;
}

/** Whether it could be a password that a person made up, and is not a word of the sentence. */
function isMadeUp(value: string): boolean {
  return value.length >= 6 && /\p{L}\d|\d\p{L}+\d|\w[@#$%!]\w|\p{L}[-_]\d/u.test(value) && !TECHNICAL.test(value) ||
    isGenerated(value);
}

const isLiteral = (value: string): boolean => !PLACEHOLDER.test(value) && !CASED_PLACEHOLDER.test(value);
const isPassword = (value: string): boolean => isLiteral(value) && isMadeUp(value);

/** Letters and digits at random in one run, unlike a path, a slug, a UUID or a list of numbers. */
function isOpaque(value: string): boolean {
  return value.split(/%[\dA-F]{2}|[^\w+]|_/i).some((run) => run.length >= 16 && /[a-z]/i.test(run) && !WORD.test(run));
}

/** Between a private key's markers stands base64, unless the text is about them. */
function isKeyMaterial(body: string): boolean {
  const content = body.replace(/\\+[rn]/g, "\n").replace(/^ *[\w-]+: .*$/gm, "");
  return /[\w+/]{40}/.test(content) || /\w{6}/.test(content) && !/[a-z] [a-z]{2,} |^\s*[<[{$]|your/i.test(content);
}

/**
 * Credentials that are known by their form, or by the `lead` before them, which is kept. Each test gets the `value`.
 * Every repetition is bounded or anchored on a literal, so masking is linear in the text.
 */
const FORMS: [RegExp, (value: string) => boolean][] = [
  [
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?<value>(?:[^-]|-(?!----)){0,16384})-----END [A-Z ]{1,50}-----/g,
    isKeyMaterial,
  ],
  [
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?<value>(?:(?:\s|\\{1,4}[rn]){1,40}(?:[\w-]{1,20}: [\w,. -]{1,80}|[\w+/=]{16,})){1,400})/g,
    isGenerated,
  ],
  [
    /\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|npm_|pypi-|ek_|gsk_|whsec_|xai-)(?<value>[\w-]{20,})/g,
    isGenerated,
  ],
  [
    /\b(?:shp(?:at|ca|ss)_|do[opr]_v1_|xapp-|GOCSPX-|pplx-|r8_|ntn_|lin_api_|dckr_pat_|hvs\.|ya29\.|SG\.[\w-]{22}\.|AGE-SECRET-KEY-)(?<value>[\w-]{24,})/g,
    isGenerated,
  ],
  // A Telegram bot's.
  [/(?<!\d)\d{8,10}:AA(?<value>[\w-]{33})(?![\w-])/g, isGenerated],
  [/\b(?:AKIA|ASIA)(?<value>[A-Z0-9]{16})\b/g, isGenerated],
  [/\bAIza(?<value>[\w-]{35})/g, isGenerated],
  [/(?<![\w-])eyJ[\w-]{8,2048}\.eyJ[\w-]{8,8192}\.(?<value>[\w-]{8,})/g, isLiteral],
  [
    /(?<lead>Authorization\\?["']?: ?\\?["']?(?:Basic|Bearer|Token) )(?<value>[\w.~+/=-]{7,}[\w~+/=-])/gi,
    (value) => isLiteral(value) && !/^(?:[A-Z]?[a-z]+|[a-z_]+_token|[a-z]+Token|[A-Z_]+)$/.test(value),
  ],
  [/\b(?<lead>Bearer )(?<value>[\w.~+/=-]{11,}[\w~+/=-])/gi, isGenerated],
  [/(?<lead>:\/\/[^\s:/@]{0,128}:)(?!\d{1,5}[?#])(?<value>[^\s/"]{1,256})(?=@)/g, isLiteral],
  [/(?<lead>https:\/\/)(?<value>\w{20,256})(?=@)/g, isGenerated],
  [
    /(?<lead>\/\/hooks\.slack\.com\/services\/|\/\/discord\.com\/api\/webhooks\/)(?<value>[\w/-]{20,})/g,
    (value) => isGenerated(value) && !/X{8}/.test(value),
  ],
  [/(?<lead> (?:-u|--user) (?<=\bcurl .{0,300})\\?["']?[^\s:]{1,128}:)(?<value>[^\s"'\\]+)/g, isLiteral],
  [/(?<lead>--(?:[a-z]{1,12}-)?(?:password|token|secret|api-key) \\?["']?)(?![$<-])(?<value>[^\s"'\\]+)/g, isMadeUp],
  [/(?<lead><(?:password|secret|api_?key)>)(?<value>[^\s<]+)(?=<\/)/gi, isLiteral],
  [
    /(?<lead> -p(?<=\bmysql\w{0,5} (?:-\S{1,64} (?:[^\s-]\S{0,64} )?){0,6}-p)|\bsshpass -p ?|\bdocker login (?:\S{1,128} ){0,3}-p |\bredis-cli (?:\S{1,128} ){0,6}-a |;Pwd=)(?<value>[^\s"'`\\;$<{][^\s"'`\\;]*)/g,
    isMadeUp,
  ],
  [
    /(?<lead>\b(?:PASSWORD|IDENTIFIED BY) '|password(?:\\?["']\] ?= ?\\?["']|: `))(?<value>[^\s"'`\\]+)(?=\\?["'`])/gi,
    isPassword,
  ],
  [
    /(?<lead>\bpassword (?:for (?:[\w.-]{1,30} ){1,3})?(?:is|was):? ["'`]?)(?<value>[^\s"'`\\]{5,512}[^\s"'`\\.,])/gi,
    isMadeUp,
  ],
  [
    /(?<lead>[?&](?:amp;)?(?:(?:[a-z]{1,12}-)?key|app_?(?:id|key)|auth|code|sig|(?:x-(?:amz|goog)-)?signature)=)(?<value>[\w%+/=.~-]{15,}[\w%+/=~-])/gi,
    (value) =>
      (isOpaque(value) || /^[\w-]{30,}$/.test(value) && isGenerated(value) && !UUID.test(value)) &&
      !/\.[a-z]{2,4}$/.test(value),
  ],
  [
    /(?<lead>\b(?:JSESSIONID|PHPSESSID|ASP\.NET_SessionId|connect\.sid|sessionid)(?:=|\\?["']: ?\\?["']))(?<value>[\w%+/.!-]+)/g,
    isOpaque,
  ],
  // .netrc, whose words may be on one line or on several; .pgpass; cookies.txt; npm's, Docker's and kubectl's files.
  [
    /(?<lead>(?:machine (?:localhost|[\w-]{1,63}\.[\w.:-]{1,200})|(?<=^|\n|\\n)default)(?:(?:\s|\\[rnt]){1,40}(?:login|account|port) [^\s\\]{1,128}){0,3}(?:\s|\\[rnt]){1,40}password )(?<value>[^\s"'`\\]+)(?=$|[\r\n"'`\\]| +(?:machine|login|account|default) )/g,
    (value) => isLiteral(value) && !/^[a-z]+[.?!]$/i.test(value),
  ],
  [/(?<lead> login [^\s\\]{1,128}(?:\s|\\[rnt]){1,40}password )(?<value>[^\s"'`\\]+)/g, isPassword],
  [/(?<lead>:(?:543\d|\*):[\w*-]{1,63}:[\w.@-]{1,63}:)(?<value>[^\s"'`\\:]+)(?=$|[\r\n"'`\\])/g, isPassword],
  [/(?<lead>(?:TRUE|FALSE)(?:\t|\\t)\d{1,12}(?:\t|\\t)[\w.-]{1,128}(?:\t|\\t))(?<value>[^\s"\\]+)/g, isOpaque],
  [/(?<lead>_auth ?= ?|"auth\\?": ?\\?"|client-key-data: )(?<value>[\w+/]{12,}={0,2})/g, isGenerated],
  // However the name leads to it: in a sentence, through a subscript, past a type.
  [
    /(?<lead>(?:(?:api|secret|subscription|openai|anthropic)[_ -]?key|(?:api|access|auth)[_ -]?token|client[_ -]?secret|(?:session|auth)[_ -]?cookie)[\\"'`*\]]{0,4}(?:(?: is:?|: str(?:ing)? =| ?[=:])?[ *]{1,4}\\?["'`]?|=`))(?<value>[\w+-][\w+/-]{19,}={0,2})(?![\w+/=(-]|\.\w)/gi,
    (value) => isGenerated(value) && /\d/.test(value),
  ],
];

/** The pairs of a `Cookie` or `Set-Cookie` header, however it is written, or those that are given to curl. */
const COOKIES =
  /(cookie\\?["']?(?:\]? ?[:=]|,)? ?\\?["'`]?| -b \\?["']?)([\w.-]{1,128}=[^\s"'`\\;]*(?:; ?[\w.-]{1,128}(?:=[^\s"'`\\;]*)?){0,200})/gi;
const SIGN_IN_COOKIE = /sess|sid$|auth|token|jwt|login|remember|^__(?:host|secure)-/i;

/** Most cookies hold a preference or count visits. */
function maskCookies(pairs: string): string {
  return pairs.replace(/(?<=^|[; ])([\w.-]+)=([^;]*[^;.,)])/g, (whole, name: string, value: string) => {
    const isSecret = isLiteral(value) && (isOpaque(value) || SIGN_IN_COOKIE.test(name) && isGenerated(value));
    return isSecret ? `${name}=${MASK}` : whole;
  });
}

const STAGE = /(?:_(?:base|prod|production|staging|dev|test|[0-9]))?/.source;
const PASSWORD = /passw(?:or)?[dt]|passphrase|пароль|密码|パスワード|db_pass|_pwd/i;
const NAME = anyOf(
  PASSWORD,
  /token|secret|(?:api|access|secret|private|account|encryption|signing)[_ -]?key/,
);
const SIGN =
  /(?<nameQuote>\\?["'])?(?:\*\*)?[ \t]{0,40}(?<sign>=>(?= ?\\?["'])|:=|[=:\uff1a])(?:\*\*(?= ))?[ \t]{0,40}/;
/** A tool's arguments are JSON, so a quote within JSON within them has three backslashes. */
const CHARACTER = anyOf(/\\{3}"/, /(?!\\{3}")\\./, /[^\n\\]/);
/** A quote left open does not reach past the end of a JSON string. */
const QUOTED = String.raw`(?<quote>\\?["'])(?<quoted>(?:(?!\k<quote>|"[,}\]])${CHARACTER}){1,8192})\k<quote>`;
/** What closes a call or a sentence is not part of the value. */
const BARE = /(?<bare>[^\s"'`\\,;&<>]{0,8192}[^\s"'`\\,;&<>.:)\]}])/.source;
/** Any name that ends in `_KEY` or `_PASS` may be a credential's, if it is in capitals as in an environment. */
const ASSIGNMENTS = [[NAME + STAGE, "gi"], [`_(?:KEY|PASS)(?:${STAGE}|${STAGE.toUpperCase()})`, "g"]].map((
  [name, flags],
) => new RegExp(`(?<lead>(?<name>${name})${SIGN.source})(?:${QUOTED}|${BARE})`, flags));

/** Most tokens and keys are a parser's, a keyboard's or a table's. Those with such a word before them are credentials. */
const CREDENTIAL = new RegExp(
  anyOf(
    PASSWORD,
    /secret(?:[_ -]?key)?|_pass/,
    /(?:api|access|auth|refresh|bearer|private|account|encryption|signing|license|master|bot|deploy|vault)[_ -]?(?:key|token)/,
    /(?:github|gh|gitlab|slack|discord|telegram|stripe|twilio|sendgrid|openai|anthropic|aws|npm|pypi|hf)_(?:key|token)/,
  ) + `${STAGE}$`,
  "i",
);
/** Names that end as a credential's do, and are known to be something else. */
const NO_CREDENTIAL =
  /(?:public|idempotency|partition|sort|cache|object)_key$|(?:boarding|ski|season|day|bus|render|first|second)_pass$|existing_?secret$/i;
/** Where a credential is kept. Base64 has slashes too, but no dots, and is not all in lower case. */
const PATH =
  /^(?:(?:\.\.?|~)\/[\w./-]+|(?:\/[a-z][a-z\d_.-]*){2,}|[\w./-]+\/[\w.-]+\.[a-z]{3,4}|[\w.-]+\.(?:pem|key))$/;
/** "Her secret:" and "the token:" go on with anything, unlike "client secret:". */
const IN_PROSE = /\p{L} (?<!\b(?:client|app|api|jwt|webhook|shared|signing|access|auth|refresh|bot) )$/iu;
/** A standard or a product, such as `ERC-1155` or `gpt-4o-mini`. */
const DESIGNATION = /^[A-Z]{2,6}-?\d+(?:[A-Z][a-z]+)*$|^[a-z]+(?:-[a-z\d]{1,5}){2,}$/;
/** What is code, unless it is in quotes. */
const CODE = new RegExp(
  anyOf(
    /^(?:[$%*=(!&?:@/~]\D*$|[=(]|\/\^|[\w.?]+[([]|(?:self|this|(?:\w+\.)*env)\.|[a-z_]+(?:[?!]?\.[a-z_]+)+!?$)/,
    /^(?:true|false|yes|no|on|off|null|nil|none|undefined|str|bytes|text|any|bool|boolean|int|number|await|new|not|value|lambda|function|async|required|optional)$/,
  ),
  "i",
);
/** What examples put in quotes: `"test_password"`, `"a"`, or the name of a setting. */
const SAMPLE =
  /^(?:(?:(?:my|test|new|old|wrong|secret|secure|some|example|sample)[_-]?)+(?:password(?:123)?|api[_-]?key)|.{1,2}|[a-z]+_(?:[a-z]+_)*(?:token|key|value))$/i;
const PASSWORD_HASH = /^(?:pbkdf2|scrypt|\$2[aby]|\$argon2\w*)[:$_]/;
/** A variable that holds a credential is named after one. */
const VARIABLE = /^[a-z_]*(?:pass|pw|secret|token|key|hash|cred)[a-z_]*$/i;

interface Assignment {
  lead: string;
  name: string;
  sign: string;
  nameQuote?: string;
  quote?: string;
  quoted?: string;
  bare?: string;
}

/** Replaces recognisable credentials, and leaves prose, identifiers and code about them alone. */
export function maskSecrets(text: string): string {
  for (const [pattern, isSecret] of FORMS) {
    text = text.replace(pattern, (whole, ...more) => {
      const { lead = "", value } = more.at(-1);
      return isSecret(value) ? lead + MASK : whole;
    });
  }
  text = text.replace(COOKIES, (_, lead: string, pairs: string) => lead + maskCookies(pairs));
  return ASSIGNMENTS.reduce(maskAssignments, text);
}

function maskAssignments(text: string, pattern: RegExp): string {
  return text.replace(pattern, (whole, ...more) => {
    const [at, , assignment]: [number, string, Assignment] = more.slice(-3) as never;
    const end = at + whole.length;
    if (!assignsSecret(assignment, text.slice(Math.max(0, at - 80), at), text.slice(end, end + 2))) return whole;
    // A bare value after a quoted name is a JSON number: its mask has to be a string.
    const wrap = assignment.quote ?? assignment.nameQuote ?? "";
    return assignment.lead + wrap + MASK + wrap;
  });
}

/** `maskSecrets`, unless the settings turn masking off. */
export function maskerFor({ mask_secrets }: { mask_secrets: boolean }): (text: string) => string {
  return mask_secrets ? maskSecrets : (text) => text;
}

/** Masks the strings in a value. One that only its key marks as a credential goes whole. */
export function maskedJson<T extends object>(value: T, mask: (text: string) => string): T {
  const isMasked = (text: string): boolean => mask(text) !== text;
  return JSON.parse(JSON.stringify(value, (key, inner) => {
    if (typeof inner !== "string") return inner;
    const isMarkedByKey = isMasked(JSON.stringify({ [key]: inner })) && !isMasked(JSON.stringify(inner));
    return isMarkedByKey && !isMasked(key) ? MASK : mask(inner);
  }));
}

/** Code with digits in it, such as `form.password1.data` or `base64Token`. */
function isExpression(value: string): boolean {
  return /^[a-z_]\w*(?:\.[a-z_]\w*){2,}$|^[a-z]+\d+(?:_[a-z]+|[A-Z][a-z]+)+$/.test(value) && !isGenerated(value);
}

function assignsSecret(assignment: Assignment, before: string, after: string): boolean {
  const { lead, sign, nameQuote, quoted, bare } = assignment;
  const value = quoted ?? bare!;
  const name = /[\w-]*$/.exec(before.replace(/\\[nrt]/g, " "))![0] + assignment.name;
  if (!isLiteral(value) || [TECHNICAL, PASSWORD_HASH, PATH, bare ? CODE : SAMPLE].some((text) => text.test(value))) {
    return false;
  }
  if (NO_CREDENTIAL.test(name) || /^[a-z]:\\$/i.test(value + after)) return false;
  if (bare && sign === ":" && /^(?:secret|token)$/i.test(name) && IN_PROSE.test(before)) return isGenerated(value);
  // A type, or a variable in a statement.
  if (bare && lead.endsWith(" ") && /^[a-z_]\w*$/i.test(bare) && /^(?:;|\):| [|?=])/.test(after)) return false;
  if (bare && lead.endsWith("= ") && isExpression(bare)) return false;
  if (!CREDENTIAL.test(name)) {
    const mayBeToken = /token/i.test(name) && /^[^\W_][^_:]{7,}$/.test(value) && !DESIGNATION.test(value);
    return !/\s/.test(value) && (isGenerated(value) || mayBeToken && isMadeUp(value));
  }
  if (isMadeUp(value) && !/\s/.test(value)) return true;

  const isIdentifier = nameQuote !== undefined || /[_-]|[a-z][A-Z]|^[A-Z]+$/.test(name);
  // A label or a message, such as "Password is required".
  if (quoted) {
    const isCaption = /^(?:forgot|reset|change|show|hide|enter|confirm)/i.test(name) && quoted.includes(" ");
    return !isCaption && !/(?:^| )(?:password|secret|token|key)s?\b/i.test(quoted) &&
      (sign !== ":" || isIdentifier || !quoted.includes(" "));
  }
  if (nameQuote) return /^\d{4,}$/.test(value);
  if (/^[A-Z\d_]+$/.test(name) && !lead.includes(" ")) return !/^\d{1,3}$/.test(value);
  if (VARIABLE.test(value) || /^\d{1,3}$/.test(value)) return false;
  const isInCode = /(?:[(.]|, |\b(?:const|let|var) )[\w]*$/.test(before) || /^[,)]/.test(after);
  if (isInCode && /^[a-z_]+$/i.test(value)) return false;
  // "Here is my secret: I love jazz" is prose; "db_password: otter" and "password: fake-otter" are not.
  const endsLine = !/^ \S/.test(after);
  return sign.includes("=") ||
    endsLine && (isIdentifier || (PASSWORD.test(name) && /\d|\w[_-]\w/.test(value)));
}
