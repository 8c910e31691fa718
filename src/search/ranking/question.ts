// Reads a query against one owner's index: its terms, whom and which days it names, and what it asks for.

import { clip } from "../../memory/text.ts";
import { LATEST_TIMESTAMP } from "../../memory/time.ts";
import type { OwnerIndex } from "../index/owner_index.ts";
import { tokenize } from "../index/tokenizer.ts";
import { type Dating, datingOf } from "./periods.ts";
import type { Speakers } from "./speakers.ts";

/** Names, dates and intent are looked for this far into a query. All of it gives terms. */
const READ_LENGTH = 2000;
const MAX_TERMS = 256;
/** The weight of words that frame a question and are not expected in its answer. */
const FRAME_WEIGHT = 0.3;
const FRAME_TERMS = new Set(tokenize(
  `according across aspects comprehensive conversations describe different discussions items kind likely list many
  mention much only order provide sessions summarize summary tell through throughout type`,
));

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

const LOOKS_BACK =
  /\b(?:did|was|were|have|has|had|said|told|happened|discussed|mentioned|last|past|summar\w+|recap)\b/i;

const INTENTS = {
  answer: /\?|^\W*(?:wh(?:at|en|ere|ich|o|y)|how|did|do|does|is|are|was|were|has|have|can|could|would)\b/i,
  time:
    /^\W*when\b|\bhow long\b|\b(?:what|which) (?:year|month|date|day|time)\b|\bhow many (?:day|week|month|year)s\b/i,
  quantity: /\bhow (?:many|much|old|long|often)\b/i,
  name: /^\W*(?:where|who|which)\b|\b(?:names?|called|cit(?:y|ies)|countr(?:y|ies)|places?|titles?)\b/i,
  list: /^\W*(?:what|which) (?:\w+ ){0,3}\w+s (?:has|have|does|do|did|are)\b|\bhow many\b|\bhas\b/i,
  summary: /\bsummar|\brecap|\boverview\b/i,
  assistant: new RegExp(
    String.raw`\b(?:did|didn['’]t|have|had) (?:you|the (?:assistant|agent|bot))\b|` +
      String
        .raw`\b(?:you|assistant)(?:['’]ve| have| had)? (?:\w+ly )?(?:\w{2,}[^e\W]ed|said|told|gave|wrote|sent|made)\b|` +
      String.raw`\byour (?:\w+ )?(?:recommendation|suggestion|advice|answer|tip|explanation|idea)s?\b`,
    "i",
  ),
  latest: /\b(?:now|nowadays|currently|current|these days|at the moment|latest|still|any ?more)\b/i,
  present: /^\W*(?:wh\w+|how)(?:['’]s| (?:\w+ ){0,2}(?:do|does|am|is|are))\b/i,
};

export interface Question {
  /** Weightiest first. */
  terms: { term: string; weight: number }[];
  /** The terms in the order asked. */
  sequence: string[];
  weightOf(term: string): number;
  /** As its answer would put it: a speaker says "my", not their own name. This is what is embedded. */
  wording: string;
  /** For each name in the query, in order, the speakers who go by it. */
  named: string[][];
  nameTerms: string[];
  dating: Dating | null;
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
  const newest = (): number => index.times.reduce((latest, time) => time > latest ? time : latest, 0);
  const found = datingOf(head, Math.max(0, Math.min(now, LATEST_TIMESTAMP)), zone, newest);
  const dating = found && narrowsDown(found, head, now, index) ? found : null;
  // "Last week" is no word to look for: an older message means another week by it.
  const undated = (words: string): string => dating?.relative ? words.replace(dating.phrase, "") : words;

  const { named, nameTerms, wording } = readNames(index.speakers, undated(head), dating);
  const all = tokenize(undated(text));
  const topical = all.filter((term) => !nameTerms.includes(term));
  const weightOf = (term: string): number =>
    index.postings.rarity(term) * (FRAME_TERMS.has(term) || dating?.terms.includes(term) ? FRAME_WEIGHT : 1);
  const wants = Object.fromEntries(Object.entries(INTENTS).map(([intent, form]) => [intent, form.test(head)]));
  return {
    // A name alone asks for whatever mentions it.
    terms: weighed(index, topical.length > 0 ? topical : all, weightOf),
    sequence: topical.slice(0, MAX_TERMS),
    weightOf,
    wording: topical.length > 0 || dating ? wording + text.slice(head.length) : text,
    named,
    nameTerms,
    dating,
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

function readNames(
  known: Speakers,
  text: string,
  dating: Dating | null,
): Pick<Question, "named" | "nameTerms" | "wording"> {
  const named: string[][] = [];
  const nameTerms: string[] = [];
  let lastNameEnd = -2;
  const wording = text.replace(/([\p{L}\p{N}_]+)(['’]s\b)?/gu, (whole, word: string, possessive, at: number) => {
    const speakers = known.namedBy(word);
    if (speakers.length === 0 || dating?.phrase.includes(word)) return whole;
    nameTerms.push(...tokenize(word));
    const isRepeated = named.some((earlier) => earlier.includes(speakers[0]));
    const isSurname = isRepeated && at === lastNameEnd + 1;
    if (!isRepeated) named.push(speakers);
    lastNameEnd = at + whole.length;
    return isSurname ? "" : possessive ? "my" : "I";
  });
  if (named.length !== 1) return { named, nameTerms, wording };
  return { named, nameTerms, wording: wording.replace(THIRD_PERSON, (words) => FIRST_PERSON[words]) };
}

/** A very long query keeps its weightiest terms, of those that the owner has at all. */
function weighed({ postings }: OwnerIndex, terms: string[], weightOf: Question["weightOf"]): Question["terms"] {
  const distinct = [...new Set(terms)];
  return distinct.filter((term) => distinct.length < 32 || postings.holdersOf(term) > 0)
    .map((term) => ({ term, weight: weightOf(term) })).sort((a, b) => b.weight - a.weight).slice(0, MAX_TERMS);
}
