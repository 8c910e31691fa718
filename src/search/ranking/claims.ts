// What a user's message tells, leaving aside what it asks: sentence by sentence, and whether it tells of a change.

import { ASKS, OF_SELF, sentencesIn, statementsOf } from "../index/sentences.ts";
import { tokenize } from "../index/tokenizer.ts";
import type { Evidence } from "./evidence.ts";
import type { Item } from "./threads.ts";
import { FRAME_TERMS } from "./wording.ts";

/** Something has ended or been replaced. */
const ENDS = new RegExp(
  String.raw`\b(?:no (?:longer|more)|any ?more|switch(?:ed|ing)|chang(?:ed|ing)|quit|stopped|g[ai]ve(?:n)? up|sold|` +
    String
      .raw`cancel+(?:ed|ing)|call(?:ed)? (?:\w+ )?off|(?:is|are|['’]s|been|gone|me) (?:\w+ )?off|replaced|traded|swapped|` +
    String.raw`(?:pull|dropp|back)ed out|dropp(?:ed|ing)|ditched|withdrew|moved|relocated|migrated|rewrote|postponed|` +
    String
      .raw`rescheduled|pushed|left|resigned|retired|laid off|broke up|split up|divorced|ended|the end of|closed|shut|` +
    String.raw`died|stolen?|fell through|after all|instead|not (?:\w+ )?(?:going|doing|happening)|n['’]t happening|` +
    String.raw`upgraded|went (?:back|over) to|got rid|scrapped|never going back|done with|paid off)\b`,
  "i",
);
/** Something has begun, which may or may not end something else. */
const BEGINS = new RegExp(
  String.raw`\b(?:now|these days|nowadays|lately|new|finally|started|joined|signed|became|promoted|hired|bought|` +
    String.raw`first (?:day|week|night)|unpacked|settled|as of|from now|officially|actually|since)\b`,
  "i",
);
/** Two changes have these words in common whatever they are of. */
const CUES = new RegExp(`${ENDS.source}|${BEGINS.source}`, "gi");
/** Of each of these a person has one at a time. The new one often shares no word and little meaning with the old. */
const ROLES = [
  // A home.
  String.raw`(?:live|living|based|settled|settling) (?:\w+ ){0,2}in|here in|is home|unpack\w*|got the keys|relocated|` +
  String.raw`moved (?:\w+ ){0,3}(?:to|into)|moved (?:in|house|here)|(?:new|own) (?:place|house|home|flat|apartment)|` +
  String.raw`(?:home|house|flat|apartment|condo|place|studio) (?:\w+ )?(?:in|outside)`,
  // A job.
  String.raw`work(?:ing)? (?:at|as|for)|job|employer|hired|promot(?:ed|ion)|resigned|laid off|(?:the|an|their) offer|` +
  String.raw`(?:first|last) (?:day|week) at|new (?:role|position|company)|(?:started|starting|start) at|joined`,
  // A way to get about.
  String
    .raw`(?:i|we) (?:drive|ride|bike|cycle|commute)|my (?:\w+ )?(?:car|truck)|new car|traded|take the (?:bus|train|subway)`,
  // A partner.
  String.raw`dating|seeing someone|met someone|girlfriend|boyfriend|broke up|split up|divorced?|single|engaged`,
  // A diet.
  String.raw`vegan|vegetarian|pescatarian|keto|meat`,
  // A journey that is planned.
  String
    .raw`trip|booked|booking|flights?|holiday|vacation|tickets|reserved|cancel+ed|call(?:ed)? (?:\w+ )?off|postponed`,
].map((source) => new RegExp(String.raw`\b(?:${source})\b`, "i"));
/** "My phone number is", "our new manager is". */
const ATTRIBUTE =
  /\b(?:my|our) (?:new |current )?((?:\w+ ){0,2}?\w+) (?:is|are|has changed|changed) (?!\w+ing\b|so |not |really |very )/gi;
const ADDS = /\b(?:also|too[.!,]|as well|another|second|still|again|same)(?!\w)/i;
const OF_ANOTHER =
  /^\W*(?:my|our) (?:\w+ )?(?:sister|brother|friend|cousin|colleague|neighbou?r|roommate|son|daughter|mum|mom|mother|dad|father|boss|aunt|uncle)/i;
const NAME = /(?<=[\p{L},] )\p{Lu}[\p{L}\d]+/gu;

export interface Telling {
  /** Empty if the message only asks. */
  text: string;
  terms: Set<string>;
  names: Set<string>;
  ends: boolean;
  begins: boolean;
  /** The places in `ROLES` of those that it speaks of as the speaker's own, and the attributes that it states. */
  roles: Set<number | string>;
  adds: boolean;
  ofSelf: boolean;
  ofAnother: boolean;
  /** Kept once the message has its vectors. */
  claims?: Claim[];
}

/** The message as a whole, or one of its statements. */
export interface Claim {
  text: string;
  /** Its place in the vector table, or -1. */
  slot: number;
  /** Its closeness to each part of a life. */
  subjects: number[];
}

export function tellsOfChange(text: string): boolean {
  return ENDS.test(text) || BEGINS.test(text);
}

export function tellingOf(item: Item): Telling {
  if (item.telling) return item.telling;
  const whole = item.passage.text;
  const told = sentencesIn(whole).map((span) => whole.slice(...span)).filter((sentence) => !ASKS.test(sentence));
  const text = told.join(" ");
  const own = told.filter((sentence) => !OF_ANOTHER.test(sentence)).join(" ");
  const attributes = own.matchAll(ATTRIBUTE).map(([, name]) => name.toLowerCase());
  return item.telling = {
    text,
    terms: new Set(tokenize(text.replace(CUES, "")).filter((term) => !FRAME_TERMS.has(term))),
    names: new Set(tokenize(text.match(NAME)?.join(" ") ?? "")),
    ends: ENDS.test(text),
    begins: BEGINS.test(text),
    roles: new Set([...ROLES.keys().filter((at) => ROLES[at].test(own)), ...attributes]),
    adds: ADDS.test(text),
    ofSelf: OF_SELF.test(text),
    ofAnother: own !== text,
  };
}

/** The whole first, and then its statements in the order of `statementsOf`. */
export function claimsOf({ index: { vectors, slots }, calibration }: Evidence, item: Item): Claim[] {
  const telling = tellingOf(item);
  if (telling.claims) return telling.claims;
  const { subjects, passageFloor, stretch } = calibration;
  const first = slots[item.row];
  const spans = statementsOf(item.passage);
  const hasOwnVectors = spans.length === vectors.statementCounts[first];
  const claims = [telling.text, ...spans.map((span) => item.passage.text.slice(...span))].map((text, at): Claim => {
    const slot = hasOwnVectors ? first + at : first;
    const length = slot < 0 ? 0 : subjects.length / vectors.width;
    const closeness = (_: unknown, subject: number): number =>
      (vectors.cosine(slot, subjects.subarray(subject * vectors.width)) - passageFloor) * stretch || 0;
    return { text, slot, subjects: Array.from({ length }, closeness) };
  });
  if (claims[0].subjects.length > 0) telling.claims = claims;
  return claims;
}
