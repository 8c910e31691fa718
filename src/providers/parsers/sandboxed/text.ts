import { decode, encodingExists } from "iconv-lite";
import { chardet } from "jschardet";
import { type Attachment, unreadable } from "../formats.ts";

/** What people's programs save. With every rarer encoding in the running, short texts are guessed wrongly. */
const ENCODINGS = `ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255
  cp1256 cp1257 cp1258 cp874 cp932 cp949 gb18030 big5hkscs shift_jis euc-jp euc-kr koi8-r koi8-u cp866 cp850 mac-roman
  iso8859-1 iso8859-2 iso8859-5 iso8859-7 iso8859-8 iso8859-9 iso8859-15`.split(/\s+/);

/** A file's text, in the encoding that a server declared for it or else the one that it seems to have. */
export function decodeText({ bytes, charset }: Attachment): string {
  const options = { includeEncodings: ENCODINGS, maxBytes: bytes.length || 1, preferSuperset: true };
  const encoding = charset && encodingExists(charset) ? charset : chardet.detect(bytes, options).encoding;
  if (!encoding) throw unreadable("The file is not text; check its extension, or save it as UTF-8");
  return decode(bytes, encoding);
}
