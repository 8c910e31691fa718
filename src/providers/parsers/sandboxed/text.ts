import { Buffer } from "node:buffer";
import { decode, encodingExists } from "iconv-lite";
import { chardet } from "jschardet";
import { type Attachment, unreadable } from "../formats.ts";

/** What people's programs save. With every rarer encoding in the running, short texts are guessed wrongly. */
const ENCODINGS = `ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255
  cp1256 cp1257 cp1258 cp874 cp932 cp949 gb18030 big5hkscs shift_jis euc-jp euc-kr koi8-r koi8-u cp866 cp850 mac-roman
  iso8859-1 iso8859-2 iso8859-5 iso8859-7 iso8859-8 iso8859-9 iso8859-15 iso2022_jp_2`.split(/\s+/);
/** As browsers have it. The detector's `preferSuperset` also takes ISO-8859-2 for Windows-1250, whose letters differ. */
const SUPERSETS: Record<string, string> = { "ISO-8859-1": "Windows-1252", "ISO-8859-9": "Windows-1254" };

/** The commonest code page, which wins a tie. */
const [WESTERN, TIE] = ["Windows-1252", 0.999];
/** The detector's confidence when it has found some language, a likely one, and one that is beyond doubt. */
const [FAINT, LIKELY, SURE] = [0.06, 0.11, 0.25];
/** Fewer bytes beyond ASCII than this spell a word in several code pages. */
const MIN_BYTES = 6;
const SAMPLE_WORDS = 2000;

type Guess = { encoding: string | null; confidence: number; language?: string | null };

/** A file's text, in the encoding that a server declared for it or else the one that it seems to have. */
export function decodeText({ bytes, charset }: Attachment): string {
  return read(bytes, charset && encodingExists(charset) ? charset : encodingOf(bytes));
}

/**
 * The detector always has an answer, and on little evidence a wrong one. So it is asked again about only the words on
 * which code pages differ, and a file is refused unless its answers bear each other out.
 */
function encodingOf(bytes: Uint8Array): string {
  const guesses = guessesAt(bytes);
  const [{ encoding, confidence }] = guesses;
  if (!encoding) throw unreadable("The file is not text; check its extension, or save it as UTF-8");
  // A declaration, a byte order mark or the structure of UTF-8 left no other.
  if (guesses.length === 1 && (confidence >= SURE || bytes.length === 0)) return encoding;

  const words = decode(bytes, "latin1").matchAll(/[@-\xff]{3,}/g).map(([word]) => word)
    .filter((word) => /[\x80-\xff]/.test(word)).take(SAMPLE_WORDS).toArray().join(" ");
  const [second] = words ? guessesAt(Buffer.from(` ${words} `, "latin1")) : [{ encoding: null, confidence: 0 }];
  const readsAs = (other: string | null, as: string): boolean => !!other && read(bytes, other) === read(bytes, as);
  const western = guesses.find((guess) => guess.encoding === WESTERN);
  const looksWestern = western && (western.confidence >= TIE * confidence || readsAs(encoding, WESTERN));
  const isUnopposed = readsAs(second.encoding, WESTERN) || confidence >= FAINT && second.confidence < LIKELY;
  // Turkish and Lithuanian letters are Icelandic ones there.
  if (looksWestern && isUnopposed && (western.language !== "is" || confidence >= SURE)) return WESTERN;
  const count = words.replace(/[ -~]/g, "").length;
  const isBorneOut = readsAs(second.encoding, encoding) && second.confidence >= LIKELY;
  if (!looksWestern && count >= MIN_BYTES && (isBorneOut || confidence >= SURE)) return encoding;
  const rival = [second, western, ...guesses].find((guess) => guess?.encoding && !readsAs(guess.encoding, encoding));
  throw unreadable(
    `The file's encoding could be ${encoding} or ${rival?.encoding ?? "another"}, which read it differently; ` +
      "save it as UTF-8",
  );
}

function guessesAt(bytes: Uint8Array): Guess[] {
  return chardet.detectAll(bytes, { includeEncodings: ENCODINGS, maxBytes: bytes.length || 1, ignoreThreshold: true })
    .map((guess) => ({ ...guess, encoding: SUPERSETS[guess.encoding!] ?? guess.encoding }));
}

function read(bytes: Uint8Array, encoding: string): string {
  // iconv-lite has no encodings that shift.
  return encoding === "ISO-2022-JP" ? new TextDecoder(encoding).decode(bytes) : decode(bytes, encoding);
}
