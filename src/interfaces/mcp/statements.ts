// Ids for single sentences, so that a model can correct or forget one and leave the rest of its episode.
// One is the episode's id and a hash of the sentence: nothing is stored for it, and it outlasts edits to its neighbours.

import { closestSentences, sentencesOf } from "../../memory/sentences.ts";
import { digest } from "../../support/hash.ts";

/** An id costs about as many tokens as a sentence, so in a longer text only those that bear on the query get one. */
const MAX_NAMED = 8;
/** How each message starts in an episode that is a transcript. */
const SPEAKER = /^\[\d{4}-[^\]]*\] .*?:(?: |$)/;

export function statementsOf(text: string): string[] {
  return [...new Set(sentencesOf(text).map(statementIn))].filter(Boolean);
}

export function markOf(statement: string): string {
  return digest(statement, 6);
}

/** The text with an id after its sentences. */
export function withStatementIds(text: string, episodeId: string, query: string): string {
  const all = statementsOf(text);
  const named = new Set(all.length <= MAX_NAMED ? all : closestSentences(all, query).slice(0, MAX_NAMED));
  return sentencesOf(text).map((sentence) => {
    const statement = statementIn(sentence);
    if (!named.has(statement)) return sentence;
    const { length } = sentence.trimEnd();
    return `${sentence.slice(0, length)} (id: ${episodeId}:${markOf(statement)})${sentence.slice(length)}`;
  }).join("");
}

/** The text with something else, or nothing, for each sentence that is this statement. Null if none is. */
export function withStatementReplaced(text: string, statement: string, replacement: string): string | null {
  if (!statementsOf(text).includes(statement)) return null;
  return sentencesOf(text).map((sentence) => {
    if (statementIn(sentence) !== statement) return sentence;
    const at = sentence.lastIndexOf(statement);
    const space = sentence.slice(at + statement.length);
    return sentence.slice(0, at) + replacement + (replacement ? space : space.replace(/^ /, ""));
  }).join("").trim();
}

function statementIn(sentence: string): string {
  return sentence.trim().replace(SPEAKER, "");
}
