// The sentences of a long passage that tell most for a query.

import { cutsIn } from "../memory/text.ts";
import type { Span } from "../providers/models/encoding.ts";
import type { Passage } from "./index/passages.ts";
import { ASKS, sentencesIn, statementsOf } from "./index/sentences.ts";
import { tokenize } from "./index/tokenizer.ts";
import type { Question } from "./ranking/question.ts";
import type { Hit } from "./ranking/ranker.ts";
import { LASTING } from "./ranking/traits.ts";

const CHARACTERS_PER_TOKEN = 4.2;
/** No excerpt is made of a passage of this many characters. */
const SHORT_TEXT = 100;
/** A passage that is little longer than what is wanted is left whole. */
const SLACK = 1.4;
/** A longer sentence is taken in parts. */
const MAX_SENTENCE_LENGTH = 260;
const WORTH = { words: 1.2, lasting: 0.25, lastingForAdvice: 0.6, asks: -0.15, opens: 0.05 };
const GAP = "…";

/** A sentence, or a part of a long one, and what it shows whatever the query. */
interface Part {
  span: Span;
  terms: string[];
  /** The place of the statement that it lies in, or -1. */
  statement: number;
  asks: boolean;
  isLasting: boolean;
}

const partsRead = new WeakMap<Passage, Part[]>();

/** About `tokens` of the passage, and at least its best sentence, in the order said. A gap is shown by an ellipsis. */
export function excerptOf({ passage, statementScores }: Hit, { terms, wants }: Question, tokens: number): string {
  const { text } = passage;
  const wanted = tokens * CHARACTERS_PER_TOKEN;
  if (text.length <= Math.max(SHORT_TEXT, wanted * SLACK)) return text;

  const scores = statementScores();
  const total = terms.reduce((sum, { weight }) => sum + weight, 0) || 1;
  const worthOf = ({ span: [start], terms: own, statement, asks, isLasting }: Part): number => {
    const words = terms.reduce((sum, { term, weight }) => own.includes(term) ? sum + weight : sum, 0) / total;
    return Math.max(0, scores[statement] ?? 0) + WORTH.words * words + WORTH.asks * Number(asks) +
      WORTH.opens * Number(start === 0) + Number(isLasting) * (wants.advice ? WORTH.lastingForAdvice : WORTH.lasting);
  };
  if (!partsRead.has(passage)) partsRead.set(passage, partsOf(passage));
  const parts = partsRead.get(passage)!.map((part, at) => ({ span: part.span, at, worth: worthOf(part) }));

  let left = wanted;
  const chosen = parts.toSorted((a, b) => b.worth - a.worth)
    .filter(({ span: [start, end] }, place) => (left -= end - start) >= 0 || place === 0).sort((a, b) => a.at - b.at);
  return chosen.map(({ span: [start, end], at }, place) => {
    const goesOn = chosen[place + 1]?.at === at + 1;
    const opening = place === 0 && at > 0 ? `${GAP} ` : "";
    if (goesOn) return opening + text.slice(start, parts[at + 1].span[0]);
    return `${opening}${text.slice(start, end).trimEnd()}${at + 1 < parts.length ? ` ${GAP} ` : ""}`;
  }).join("").trimEnd();
}

function partsOf(passage: Passage): Part[] {
  const { text, message } = passage;
  const statements = statementsOf(passage);
  return sentencesIn(text).flatMap((span) => inParts(text, span)).map((span) => {
    const [start, end] = span;
    const sentence = text.slice(start, end);
    return {
      span,
      terms: tokenize(sentence),
      statement: statements.findIndex(([from, to]) => from <= start && end <= to),
      asks: ASKS.test(sentence),
      isLasting: message?.role === "user" && LASTING.test(sentence),
    };
  });
}

function inParts(text: string, [start, end]: Span): Span[] {
  return cutsIn(text.slice(start, end), MAX_SENTENCE_LENGTH)
    .map((cut, at, cuts) => [start + cut, at + 1 < cuts.length ? start + cuts[at + 1] : end]);
}
