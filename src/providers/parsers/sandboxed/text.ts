import { decode, encodingExists } from "iconv-lite";
import { chardet } from "jschardet";
import { type Attachment, unreadable } from "../formats.ts";

/** What people's programs save. With every rarer encoding in the running, short texts are guessed wrongly. */
const ENCODINGS = `ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255
  cp1256 cp1257 cp1258 cp874 cp932 cp949 gb18030 big5hkscs shift_jis euc-jp euc-kr koi8-r koi8-u cp866 cp850 mac-roman
  iso8859-1 iso8859-2 iso8859-5 iso8859-7 iso8859-8 iso8859-9 iso8859-15 iso2022_jp_2`.split(/\s+/);

/** Below this, the detector has seen too few letters beyond ASCII to tell code pages apart. */
const MIN_CONFIDENCE = 0.05;
/** The commonest code page. A weak guess at another has to score this many times as much. */
const [WESTERN, MIN_LEAD] = ["Windows-1252", 1.6];

/** A file's text, in the encoding that a server declared for it or else the one that it seems to have. */
export function decodeText({ bytes, charset }: Attachment): string {
  const encoding = charset && encodingExists(charset) ? charset : detect(bytes);
  // iconv-lite has no encodings that shift.
  return encoding === "ISO-2022-JP" ? new TextDecoder(encoding).decode(bytes) : decode(bytes, encoding);
}

function detect(bytes: Uint8Array): string {
  const options = { includeEncodings: ENCODINGS, maxBytes: bytes.length || 1, preferSuperset: true };
  const guesses = chardet.detectAll(bytes, { ...options, ignoreThreshold: true });
  const [{ encoding, confidence }] = guesses;
  if (!encoding) throw unreadable("The file is not text; check its extension, or save it as UTF-8");
  const western = guesses.find((guess) => guess.encoding === WESTERN)?.confidence ?? 0;
  if (confidence < Math.min(MIN_CONFIDENCE, MIN_LEAD * western) && decode(bytes, encoding) !== decode(bytes, WESTERN)) {
    throw unreadable(
      `The file's encoding could be ${WESTERN} or ${encoding}, which read it differently; save it as UTF-8`,
    );
  }
  return encoding;
}
