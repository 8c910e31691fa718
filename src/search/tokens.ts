// Counts a model's tokens closely and from above. A real tokenizer would add 27 MB to the install and 40 MB to each shard.

import { Buffer } from "node:buffer";
import wholeWords from "../../config/whole_words.txt" with { type: "text" };
import { estimateTokens } from "../memory/text.ts";

/** As OpenAI's tokenizers cut a text before they look anything up. No token spans two of these pieces. */
const PIECE =
  /'(?:[stdm]|re|ve|ll)\b| ?[A-Z]?[a-z]+| ?[A-Z]+(?![a-z])|\d{1,3}| ?[!-/:-@[-`{-~]+\n*| ?[^\0-\x7f]+|\s*\n| {1,16}(?= )|[^]/g;
/** Accented Latin, Greek, Cyrillic, Hebrew, Arabic, Devanagari, Thai, kana and common Han. The rest may take a token a byte. */
const COMMON_SCRIPTS =
  /[\u00a0-\u017f\u0386-\u045f\u05d0-\u05ea\u0621-\u0652\u0900-\u097f\u0e01-\u0e4e\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7a3]/g;
const VOWELLESS_RUN = /[^aeiouy ]{3}/gi;
/** The pieces' costs are right on average. This covers their spread, and other makers' tokenizers in part. */
const MARGIN = 1.01;

/** Each after its space. */
let known: Set<string> | undefined;

export function countTokens(text: string): number {
  known ??= new Set(wholeWords.split("\n").map((word) => ` ${word}`));
  let tokens = 0;
  for (const piece of text.match(PIECE) ?? []) tokens += known.has(piece) ? 1 : costOf(piece, known);
  return Math.ceil(tokens * MARGIN);
}

function costOf(piece: string, known: Set<string>): number {
  const isSpaced = piece[0] === " " && piece.length > 1;
  const body = isSpaced ? piece.slice(1) : piece;
  const code = body.charCodeAt(0);
  if (code > 0x7f) {
    if (/^[’‘“”—–…]$/.test(body)) return 1;
    const rare = body.replace(COMMON_SCRIPTS, "");
    return estimateTokens(body) - estimateTokens(rare) + Buffer.byteLength(rare) + Number(isSpaced && rare !== "");
  }
  if (body.length === 1) return 1;
  if (code <= 0x20 || (code >= 0x30 && code <= 0x39)) return 1;
  if (!/[a-z]/i.test(body[0])) return /^'[a-z]/.test(body) ? 1 : Math.ceil(body.trimEnd().length / 1.5 - 0.4) || 1;
  if (known.has(` ${body}`) || known.has(` ${body.toLowerCase()}`)) {
    return Math.min(3, 1 + body.length / (/^.[A-Z]/.test(body) ? 4 : 9));
  }
  const perToken = /^.[A-Z]/.test(body) ? 1.5 : 2.8;
  return Math.max(1.2, body.length / perToken + 0.3 + 0.7 * (body.match(VOWELLESS_RUN)?.length ?? 0));
}
