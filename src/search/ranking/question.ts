// Reads a query against one owner's index: its terms, whom and which days it names, and what it asks for.

import { type Dating, datingOf } from "../../memory/dating.ts";
import { englishness, withoutForeignStopWords } from "../../memory/language.ts";
import { clip } from "../../memory/text.ts";
import { LATEST_TIMESTAMP } from "../../memory/time.ts";
import type { OwnerIndex } from "../index/owner_index.ts";
import { OF_SELF } from "../index/sentences.ts";
import { tokenize } from "../index/tokenizer.ts";
import type { Speakers } from "./speakers.ts";
import { FRAME_PHRASES, FRAME_TERMS, INTENTS, LOOKS_BACK, YES_OR_NO } from "./wording.ts";

/** Names, dates and intent are looked for this far into a query. All of it gives terms. */
const READ_LENGTH = 2000;
const MAX_TERMS = 256;
const MAX_BARE_WORDS = 6;
/** The weight of words that frame a question and are not expected in its answer. */
const FRAME_WEIGHT = 0.15;

const FIRST_PERSON: Record<string, string> = {
  he: "I",
  she: "I",
  his: "my",
  her: "my",
  "does I": "do I",
  "has I": "have I",
  "is I": "am I",
};
const THIRD_PERSON = new RegExp(String.raw`\b(?:${Object.keys(FIRST_PERSON).join("|")})\b`, "g");

export interface Question {
  /** Weightiest first. A term that only frames the question is no match by itself. */
  terms: { term: string; weight: number; isFrame: boolean }[];
  /** A few words to look for, rather than a sentence. */
  isBare: boolean;
  /** It looks like another language than English. */
  isForeign: boolean;
  /** The terms in the order asked. */
  sequence: string[];
  weightOf(term: string): number;
  /** As its answer would put it: a speaker says "my", not their own name. This is what is embedded. */
  wording: string;
  /** For each name in the query, in order, the speakers who go by it. */
  named: string[][];
  nameTerms: string[];
  /** `isAll` if the query has no subject but its date: "What happened yesterday?" */
  dating: (Dating & { isAll: boolean }) | null;
  wants: Record<keyof typeof INTENTS, boolean>;
}

export interface Moment {
  /** What "last week" is counted from. */
  now: number;
  zone: string;
}

/** Takes every term at its word, as `keyword` and `vector` searches do. */
export function literalQuestion(index: OwnerIndex, text: string): Question {
  const sequence = tokenize(text);
  const weightOf = (term: string): number => index.postings.rarity(term);
  const wants = Object.fromEntries(Object.keys(INTENTS).map((intent) => [intent, false])) as Question["wants"];
  return {
    terms: weighed(index, sequence, weightOf),
    isBare: true,
    isForeign: false,
    sequence,
    weightOf,
    wording: text,
    named: [],
    nameTerms: [],
    dating: null,
    wants,
  };
}

export function readQuestion(index: OwnerIndex, text: string, { now, zone }: Moment): Question {
  const head = clip(text, READ_LENGTH);
  // A message that is stamped in the future does not say which year is meant.
  const newest = (): number =>
    index.times.reduce((latest, time) => time > latest && time <= now ? time : latest, 0) || now;
  const found = datingOf(head, Math.max(0, Math.min(now, LATEST_TIMESTAMP)), zone, newest);
  const dating = found && narrowsDown(found, head, now, index) ? found : null;
  // "Last week" is no word to look for: an older message means another week by it.
  const undated = (words: string): string => dating?.relative ? words.replace(dating.phrase, "") : words;

  const { named, nameTerms, subjectTerms, wording } = readNames(index.speakers, undated(head), dating);
  const dateTerms = new Set(tokenize(dating?.phrase ?? ""));
  const framing = dateTerms.union(new Set(head.match(FRAME_PHRASES)?.flatMap(tokenize)));
  const all = tokenize(withoutForeignStopWords(undated(text)));
  const topical = all.filter((term) => !subjectTerms.includes(term));
  const weightOf = (term: string): number =>
    index.postings.rarity(term) * (FRAME_TERMS.has(term) || framing.has(term) ? FRAME_WEIGHT : 1);
  const wants = Object.fromEntries(Object.entries(INTENTS).map(([intent, form]) => [intent, form.test(head)]));
  return {
    // A name alone asks for whatever mentions it.
    terms: weighed(index, topical.length > 0 ? topical : all, weightOf, tokenize(YES_OR_NO.exec(head)?.[1] ?? "")),
    isBare: !wants.answer && head.split(/\s+/, MAX_BARE_WORDS + 1).length <= Math.min(MAX_BARE_WORDS, all.length),
    isForeign: englishness(wording) < 0,
    sequence: topical.slice(0, MAX_TERMS),
    weightOf,
    wording: topical.length > 0 || dating ? wording + text.slice(head.length) : text,
    named,
    nameTerms,
    dating: dating && { ...dating, isAll: new Set(topical).difference(dateTerms).size <= 1 },
    wants: wants as Question["wants"],
  };
}

function narrowsDown(
  { relative, periods: [{ start, end }] }: Dating,
  query: string,
  now: number,
  { times }: OwnerIndex,
): boolean {
  if (!relative) return true;
  // "What should I cook today?" is not about what was said today.
  if (end > now && !LOOKS_BACK.test(query)) return false;
  // If nothing has been said since, the query may be quoting an older message.
  return times.some((time) => time >= start);
}

/**
 * "What did Ines cook?" is about the speaker, whose own messages lack her name, so that is no term to look for. In "What
 * did I say about Python?" and "Python script" it is one, whoever goes by it.
 */
function readNames(
  known: Speakers,
  text: string,
  dating: Dating | null,
): Pick<Question, "named" | "nameTerms" | "wording"> & { subjectTerms: string[] } {
  const named: string[][] = [];
  const nameTerms: string[] = [];
  const isOfOthers = !OF_SELF.test(text.replace(/\btell (?:me|us)\b/i, "")) &&
    (INTENTS.answer.test(text) || INTENTS.summary.test(text) || /['’]s\b|\btell me\b/i.test(text));
  let lastNameEnd = -2;
  const wording = text.replace(/([\p{L}\p{N}_]+)(['’]s\b)?/gu, (whole, word: string, possessive, at: number) => {
    const speakers = known.namedBy(word, text);
    const isNoun = /\b(?:an?|the|my|our) $/i.test(text.slice(Math.max(0, at - 5), at));
    if (speakers.length === 0 || isNoun || dating?.phrase.includes(word)) return whole;
    nameTerms.push(...tokenize(word));
    const isRepeated = named.some((earlier) => earlier.includes(speakers[0]));
    const isSurname = isRepeated && at === lastNameEnd + 1;
    if (!isRepeated) named.push(speakers);
    lastNameEnd = at + whole.length;
    return isSurname ? "" : possessive ? "my" : "I";
  });
  if (!isOfOthers) return { named, nameTerms, subjectTerms: [], wording: text };
  const asSaid = named.length === 1 ? wording.replace(THIRD_PERSON, (words) => FIRST_PERSON[words]) : wording;
  return { named, nameTerms, subjectTerms: nameTerms, wording: asSaid };
}

/** A very long query keeps its weightiest terms, of those that the owner has at all. */
function weighed(
  { postings }: OwnerIndex,
  terms: string[],
  weightOf: Question["weightOf"],
  verbs: string[] = [],
): Question["terms"] {
  const distinct = [...new Set(terms)];
  const frames = (term: string): boolean => FRAME_TERMS.has(term) || verbs.includes(term);
  const hasSubject = !distinct.every(frames);
  return distinct.filter((term) => distinct.length < 32 || postings.holdersOf(term) > 0)
    .map((term) => ({ term, weight: weightOf(term), isFrame: hasSubject && frames(term) })).sort((a, b) =>
      b.weight - a.weight
    ).slice(0, MAX_TERMS);
}
