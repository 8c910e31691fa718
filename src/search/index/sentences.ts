// A turn is often about several things. Its sentences let the one that matters be found, and be served alone.

import type { Span } from "../../providers/models/encoding.ts";
import type { Passage } from "./passages.ts";
import { tokenize } from "./tokenizer.ts";

const MAX_STATEMENTS = 8;
const MIN_STATEMENT_TERMS = 2;
/** A longer message is a document that was pasted in, and its sentences' vectors would take four times its size. */
const MAX_MESSAGE_CHARACTERS = 50_000;
const BREAK =
  /(?<=[.!?…]["'”’)]?)(?<!\b(?:[A-Z]|Mrs?|Ms|Dr|St|Prof|vs|e\.g|i\.e|^\d+)\.)[ \t]+|(?<=[。！？])|\s*\n\s*/gm;
const CODE = /[{}=<>|`]|\w\(|;$/;

export const OF_SELF = /\b(?:i|im|ive|my|me|mine|myself|we|our|us)\b/i;
export const ASKS = /[?？]\W*$/;
const OF_LISTENER = /\byour?\b/i;

export function sentencesIn(text: string): Span[] {
  const spans: Span[] = [];
  let start = 0;
  for (const { index, 0: gap } of text.matchAll(BREAK)) {
    if (index > start) spans.push([start, index]);
    start = index + gap.length;
  }
  return start < text.length ? [...spans, [start, text.length]] : spans;
}

/**
 * The sentences in which a user tells something, each of which gets a vector of its own. None if the passage is one
 * sentence, which its own vector stands for.
 */
export function statementsOf({ message, text }: Passage): Span[] {
  const sentences = message?.role === "user" && message.text.length <= MAX_MESSAGE_CHARACTERS ? sentencesIn(text) : [];
  if (sentences.length < 2) return [];
  const { own = [], other = [] } = Object.groupBy(sentences, (span) => {
    const sentence = text.slice(...span);
    if (CODE.test(sentence) || tokenize(sentence).length < MIN_STATEMENT_TERMS) return "none";
    return OF_SELF.test(sentence) ? "own" : ASKS.test(sentence) || OF_LISTENER.test(sentence) ? "none" : "other";
  });
  return [...own, ...other].slice(0, MAX_STATEMENTS).sort((a, b) => a[0] - b[0]);
}
