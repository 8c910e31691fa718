// The sentences of a long passage that tell most for a query.

import { cutsIn } from "../memory/text.ts";
import type { Span } from "../providers/models/encoding.ts";
import { ASKS, sentencesIn, statementsOf } from "./index/sentences.ts";
import { tokenize } from "./index/tokenizer.ts";
import type { Question } from "./ranking/question.ts";
import { type Hit, SHORT_TEXT } from "./ranking/ranker.ts";
import { LASTING } from "./ranking/traits.ts";

const CHARACTERS_PER_TOKEN = 4.2;
/** A passage that is little longer than what is wanted is left whole. */
const SLACK = 1.4;
/** A longer sentence is taken in parts. */
const MAX_SENTENCE_LENGTH = 260;
const WORTH = { words: 1.2, lasting: 0.25, lastingForAdvice: 0.6, asks: -0.15, opens: 0.05 };
const GAP = "…";

/** About `tokens` of the passage, and at least its best sentence, in the order said. A gap is shown by an ellipsis. */
export function excerptOf({ passage, statementScores }: Hit, { terms, wants }: Question, tokens: number): string {
  const { text } = passage;
  const wanted = tokens * CHARACTERS_PER_TOKEN;
  if (text.length <= Math.max(SHORT_TEXT, wanted * SLACK)) return text;

  const statements = statementScores.length > 0 ? statementsOf(passage) : [];
  const total = terms.reduce((sum, { weight }) => sum + weight, 0) || 1;
  const worthOf = ([start, end]: Span): number => {
    const sentence = text.slice(start, end);
    const own = new Set(tokenize(sentence));
    const words = terms.reduce((sum, { term, weight }) => own.has(term) ? sum + weight : sum, 0) / total;
    const meaning = statementScores[statements.findIndex(([from, to]) => from <= start && end <= to)] ?? 0;
    const isLasting = passage.message?.role === "user" && LASTING.test(sentence);
    return Math.max(0, meaning) + WORTH.words * words + WORTH.asks * Number(ASKS.test(sentence)) +
      WORTH.opens * Number(start === 0) + Number(isLasting) * (wants.advice ? WORTH.lastingForAdvice : WORTH.lasting);
  };
  const parts = sentencesIn(text).flatMap((span) => inParts(text, span))
    .map((span, at) => ({ span, at, worth: worthOf(span) }));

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

function inParts(text: string, [start, end]: Span): Span[] {
  return cutsIn(text.slice(start, end), MAX_SENTENCE_LENGTH)
    .map((cut, at, cuts) => [start + cut, at + 1 < cuts.length ? start + cuts[at + 1] : end]);
}
