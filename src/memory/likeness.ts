// How alike two texts are, by their words, in any script.

import { digest } from "../support/hash.ts";
import { foldedText } from "./text.ts";

/** A character of a script that has no spaces, or a run of any other letters and digits. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[[\p{L}\p{N}\p{M}]--[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]]+/gv;
const SKETCH_DIGITS = 3;
const MIN_SHARED = 0.75;

export function wordsOf(text: string): string[] {
  return foldedText(text).match(WORD) ?? [];
}

/** Equal for texts that differ only in case, spacing and punctuation. */
export function wordingOf(text: string): string {
  return wordsOf(text).join(" ");
}

/** Twelve bits of each word, unordered: enough to know a rewording by, too little to give the text back. */
export function sketchOf(text: string): string {
  return [...new Set(wordsOf(text).map((word) => digest(word, SKETCH_DIGITS)))].sort().join("");
}

export function sketchesMatch(one: string, other: string): boolean {
  const [these, those] = [one, other].map((sketch) => new Set(sketch.match(new RegExp(`.{${SKETCH_DIGITS}}`, "g"))));
  return these.intersection(those).size >= MIN_SHARED * these.union(those).size;
}
