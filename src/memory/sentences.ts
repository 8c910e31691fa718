// Finding one statement in a text, so that it can be corrected or erased while the rest stays.

import { wordsOf } from "./likeness.ts";
import { STOP_WORDS } from "./stop_words.ts";

/** After a line, or a full stop that is not that of a title or an initial. */
const SENTENCE_END =
  /(?<=\n)(?!\n)|(?<=[.!?]["'”’)]?[ \t]{1,8})(?<!\b(?:Mrs?|Ms|Dr|Prof|St|vs|e\.g|[A-Za-z]\.[A-Za-z]|[A-Z])\. )(?=\S)|(?<=[。！？।][」』]?)(?![」』\n])/;

/** Each keeps the space that follows it, so joined they are the text. */
export function sentencesOf(text: string): string[] {
  return text.split(SENTENCE_END).filter(Boolean);
}

/** The words that say something of a text's subject. */
export function subjectWordsOf(text: string): Set<string> {
  return new Set(wordsOf(text)).difference(STOP_WORDS);
}

/** The words that pick out one thing: numbers, and those with a capital that start no sentence or clause. */
export function namesIn(text: string): Set<string> {
  const names = text.match(/(?<=[\p{L}\p{N},] +|\p{Ll}[-_/(])\p{Lu}[\p{L}\p{N}]+|[\p{L}\p{N}]*\p{N}{3}[\p{L}\p{N}]*/gu);
  return subjectWordsOf(names?.join(" ") ?? "");
}

/** The sentence that comes closest to a statement, and any with the same words of it. None if none shares a word. */
export function closestSentences(sentences: readonly string[], statement: string): string[] {
  const wanted = stemsOf(subjectWordsOf(statement));
  const shared = sentences.map((sentence) => stemsOf(subjectWordsOf(sentence)).intersection(wanted));
  // A word that many sentences have, such as the speaker's name, says little about which is meant.
  const uses = Map.groupBy(shared.flatMap((stems) => [...stems]), (stem) => stem);
  const weights = shared.map((stems) => [...stems].reduce((sum, stem) => sum + 1 + 1 / uses.get(stem)!.length, 0));
  const closest = shared[weights.indexOf(weights.reduce((most, weight) => Math.max(most, weight), 0))];
  return closest?.size ? sentences.filter((_, at) => shared[at].isSupersetOf(closest)) : [];
}

/** The closest sentences, where nothing else tells that one of them says it: they need most of its words, or a name. */
export function sentencesSaying(sentences: readonly string[], statement: string): string[] {
  // A fact begins with whom it is about, and may carry a date that we worked out.
  const gist = statement.replace(/^(The user|\p{Lu}\p{Ll}+)(['’]s)? (?=.*\s)|\d{4}-\d\d-\d\d/gu, "");
  const [wanted, names] = [stemsOf(subjectWordsOf(gist)), namesIn(gist)];
  return closestSentences(sentences, gist).filter((sentence) => {
    const words = subjectWordsOf(sentence);
    return 2 * stemsOf(words).intersection(wanted).size > wanted.size || !words.isDisjointFrom(names);
  });
}

/** The text with another statement in the place of one. Those of `others` that shared its sentence are kept. */
export function restated(text: string, old: string, statement: string, others: readonly string[]): string {
  const sentences = sentencesOf(text);
  const replaced = sentencesSaying(sentences, old);
  const displaced = others.filter((other) => sentencesSaying(sentences, other).some((one) => replaced.includes(one)));
  const wording = [statement, ...displaced].map((one) => one.trim().replace(/(?<=[\p{L}\p{N}])$/u, ".")).join(" ");
  if (replaced.length === 0) return `${text}\n${wording}`;
  const first = sentences.indexOf(replaced[0]);
  return sentences.map((sentence, at) =>
    at === first ? wording + sentence.slice(sentence.trimEnd().length) : replaced.includes(sentence) ? "" : sentence
  ).join("").trim();
}

/** The text with something else, or nothing, wherever it has the quote as whole words. Null if it has it nowhere. */
export function withQuoteReplaced(text: string, quote: string, replacement: string): string | null {
  const sought = quote.trim();
  const joins = (left = "", right = ""): boolean => wordsOf(left + right).length < wordsOf(`${left} ${right}`).length;
  let [result, copied] = ["", 0];
  for (let at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, Math.max(at + 1, copied))) {
    const end = at + sought.length;
    if (joins(text[at - 1], sought[0]) || joins(sought.at(-1), text[end])) continue;
    result += text.slice(copied, at) + replacement;
    copied = replacement === "" && text[end] === " " && !/\S/.test(text[at - 1] ?? "") ? end + 1 : end;
  }
  return copied === 0 ? null : (result + text.slice(copied)).trim();
}

/** The text without the sentences that `goes` picks. */
export function withoutSentences(text: string, goes: (sentence: string) => boolean): string {
  const kept = sentencesOf(text).map((sentence) => !goes(sentence) ? sentence : sentence.endsWith("\n") ? "\n" : "");
  return kept.join("") === text ? text : kept.join("").replace(/\n{3,}/g, "\n\n").trim();
}

function stemsOf(words: Set<string>): Set<string> {
  return new Set([...words].map((word) => word.replace(/(?<=\p{L}{3})(ing|ed|es|s|e)$/u, "")));
}
