// What a user's message tells, leaving aside what it asks: sentence by sentence, and whether it tells of a change.

import { dot } from "../../support/vectors.ts";
import { englishness } from "../../memory/language.ts";
import { ASKS, OF_SELF, sentencesIn, statementsOf } from "../index/sentences.ts";
import { tokenize } from "../index/tokenizer.ts";
import type { Evidence } from "./evidence.ts";
import type { Item } from "./threads.ts";
import { KIN, OF_ANOTHER } from "./traits.ts";
import { FRAME_TERMS } from "./wording.ts";

/** Something has ended or been replaced. */
const ENDS = new RegExp(
  String.raw`\b(?:no (?:longer|more)|any ?more|switch(?:ed|ing)|chang(?:ed|ing)|quit|stopped|g[ai]ve(?:n)? up|sold|` +
    String
      .raw`cancel+(?:ed|ing)|had to cancel|call(?:ed)? (?:\w+ )?off|(?:is|are|['’]s|been|gone|me) (?:\w+ )?off|replaced|traded|swapped|` +
    String
      .raw`(?:pull|dropp|back)ed out|dropp(?:ed|ing)|ditched|withdrew|moved(?! (?:in|the)\b)|relocated|migrated|rewrote|postponed|` +
    String
      .raw`rescheduled|deferred|delayed|uninstalled|pushed|left(?!-| (?:my|the|it|a) (?!job|company|team))|resigned|retired|laid off|broke up|split up|divorced|ended|the end of|closed|shut|` +
    String.raw`died|stolen?|fell through|after all|instead|not (?:\w+ )?(?:going|doing|happening)|n['’]t happening|` +
    String
      .raw`upgraded|went (?:back|over) to|got rid|scrapped|never going back|done with|paid off|parted ways|handed in|lost my|refunded|is over|went bust|lapse|forget it|turned in|days without|no way|gone|fired|former|used to)\b`,
  "i",
);
/** Something has taken another's place, which is then seldom named. */
const REPLACES = new RegExp(
  String.raw`\b(?:(?:switch|chang|mov|migrat|upgrad)(?:ed|ing)|went (?:back|over)) (?:\w+ ){0,3}to (?!the )|` +
    String.raw`\b(?:replaced|traded|swapped|instead|rewrote|rebuilt|ported|went with)\b`,
  "i",
);
/** Things are otherwise than they were. */
const DIFFERS =
  /\b(?:now|these days|nowadays|lately|as of|from now|officially|actually|raised|lowered|(?:n['’]t|not) (?:\w+ ){1,4}since)\b/i;
/** Something has begun, which may or may not end something else. */
const BEGINS =
  /\b(?:new|finally|started|joined|signed|became|promoted|hired|bought|got|first (?:day|week|night)|unpacked|settled)\b/i;
/** Each is common in other talk too, and more so where something has changed. */
const HINTS = [
  BEGINS,
  /n['’]t\b|\b(?:no|not|never|without|nothing)\b/i,
  /\b(?:the|my|our) (?:old|last|other)\b|\bex\b/i,
  /\b(?:since|ago|from (?:next|this|\w+day)|for good)\b/i,
  /\b(?:(?:up|down|back|over) to|off|out|away)\b/i,
  /\b(?:first|day one)\b/i,
  /\bso\b/i,
];
const WHEN =
  /\b(?:last|next|this|every|days?|weeks?|weekends?|months?|years?|mornings?|nights?|today|time|one|two|three|\w+days?)\b/i;
const LIGHT_VERB = /\b(?:play|us[ei]|tak[ei]|eat|drink|go|mak[ei]|watch)(?:s|ed|i?ng)?\b/i;
/** Two changes have these words in common whatever they are of. */
const CUES = new RegExp([ENDS, DIFFERS, BEGINS, WHEN, LIGHT_VERB].map(({ source }) => source).join("|"), "gi");
/** Of each of these a person has one at a time. The new one often shares no word and little meaning with the old. */
const ROLES = [
  // A home.
  String
    .raw`(?<!\b(?:a|the) )(?:live|living|based|settled|settling) (?:\w+ ){0,2}in|here in|is home|unpack\w*|got the keys|relocated|` +
  String
    .raw`(?<=^|[.!,] |\b(?:i|we|ve|just|and|finally|have) )moved (?:back |out |up |down |away )?(?:to|into)|moved (?:in|house|here)|(?:new|own) (?:place|house|home|flat|apartment)|` +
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
  // A tool for some purpose.
  String
    .raw`(?:i|we) (?:\w+ )?use|(?:written|built) (?:in|with|on)|runs on|rewrote|rebuilt|migrated|stack|backend|(?:switched|moved|went)(?: \w+)? over to|switched`,
  // A journey that is planned.
  String
    .raw`trip|booked|booking|flights?|holiday|vacation|tickets|reserved|cancel+ed|call(?:ed)? (?:\w+ )?off|postponed`,
].map((source) => new RegExp(String.raw`\b(?:${source})\b`, "i"));
/** "My favourite tea", "my phone number is 555", "our new manager is Tom". */
const ATTRIBUTE =
  /\b(?:[Mm]y|[Oo]ur) (?:new |current )?(?:(favou?rite \w+) |((?:\w+ ){0,2}?\w+) (?:is|are|(?:has )?changed to) (?:now )?(?:[A-Z\d$£€]|\S+@))/g;
const ONE_OF_MANY =
  /allerg|\b(?:i|we)(?:['’]m| am)? (?:\w+ly )?(?:like|love|enjoy|hate|collect|speak|play|eat|learning|have an? (?:dog|cat))\b/i;
const EVENT =
  /\b(?:\w{2,}[^e\W]ed|went|got|gave|took|made|came|sold|bought|left|put|won|lost|told|quit|did|ate|fell)\b/i;
const ADDS = /\b(?:also|too(?=[.!,]|$)|as well|another|second)(?!\w)/i;
const TENTATIVE = /\b(?:wonder\w*|considering|thinking (?:of|about)|trying to|not sure|hop(?:e|ing)|might|maybe|if)\b/i;
const GOES_ON = /\bstill\b/i;
const REQUEST =
  /^(?:please )?(?:write|explain|give|tell|make|draft|help|summari[sz]e|translate|fix|rewrite|list|show|let['’]s) /i;
/** In a chat, many leave the question mark off. */
const UNMARKED_QUESTION =
  /^(?:(?:wh(?:at|ere|en|y|o|ich)|how)s?\b(?! (?:i|we|my|a)\b)|(?:is it|(?:can|should|do) i|can you)\b)[^.!,]*$/i;
const CLAUSE_END = /[.!;]\s|, (?:so|and|but) /;
const NAME = /(?<=[\p{L},] )(?!\w+days?\b)\p{Lu}[\p{L}\d]+/gu;
const NO_TERMS: ReadonlySet<string> = new Set();

export interface Telling {
  /** Empty if the message only asks. */
  text: string;
  terms: Set<string>;
  names: Set<string>;
  ends: boolean;
  /** How strongly its wording tells of a change, from 0 to 2. */
  change: number;
  /** The terms of the clauses that tell of a change. */
  changed: ReadonlySet<string>;
  numbers: Set<string>;
  /** The places in `ROLES` of those that it speaks of as the speaker's own, and the attributes that it states. */
  roles: Set<number | string>;
  /** It is in the past tense, in part at least. */
  isEvent: boolean;
  /** A person can have any number of allergies, tastes, pets or languages. */
  isOneOfMany: boolean;
  adds: boolean;
  /** The terms of the clauses that say that something goes on. */
  ongoing: ReadonlySet<string>;
  /** It weighs something up, and so far nothing has changed. */
  isTentative: boolean;
  ofSelf: boolean;
  isForeign: boolean;
  /** It speaks of a relative, who stays one whatever else changes. */
  hasKin: boolean;
  /** Whom it is about, such as "sister", if not the speaker. */
  relation: string | undefined;
  /** Kept once the message has its vectors. */
  claims?: Claim[];
}

/** The message as a whole, or one of its statements. */
export interface Claim {
  text: string;
  /** Its place in the vector table, or -1. */
  slot: number;
  /** Worked out by `subjectsOf` on first need. */
  subjects?: number[];
}

const tellings = new WeakMap<Item, Telling>();

export function tellsOfChange(text: string): boolean {
  return ENDS.test(text) || DIFFERS.test(text) || BEGINS.test(text);
}

export function tellingOf(item: Item): Telling {
  return tellings.get(item) ?? tellings.set(item, readTelling(item)).get(item)!;
}

function readTelling(item: Item): Telling {
  const whole = item.passage.text;
  const told = sentencesIn(whole).map((span) => whole.slice(...span)).filter((sentence) =>
    !ASKS.test(sentence) && !UNMARKED_QUESTION.test(sentence) && !REQUEST.test(sentence)
  );
  const text = told.join(" ");
  const own = told.filter((sentence) => !OF_ANOTHER.test(sentence)).join(" ");
  const attributes = own.matchAll(ATTRIBUTE).map(([, favourite, name]) => (favourite ?? name).toLowerCase());
  const ends = ENDS.test(text) || REPLACES.test(text);
  const hints = [...HINTS, EVENT].filter((hint) => hint.test(text)).length;
  const termsWhere = (holds: (clause: string) => boolean): ReadonlySet<string> =>
    holds(text) ? termsOf(text.split(CLAUSE_END).filter(holds).join(" ")) : NO_TERMS;
  return {
    text,
    terms: termsOf(text),
    names: new Set(tokenize(text.match(NAME)?.join(" ") ?? "")),
    ends,
    change: Math.min(2, Number(ends) + Number(DIFFERS.test(text)) + hints / 2),
    changed: termsWhere((clause) => ENDS.test(clause) || DIFFERS.test(clause)),
    numbers: new Set(text.match(/\d+|\b\w+day\b(?<!today|yesterday|birthday|holiday)/gi)),
    roles: new Set([...ROLES.keys().filter((at) => ROLES[at].test(own)), ...attributes]),
    isOneOfMany: ONE_OF_MANY.test(text),
    isEvent: EVENT.test(text),
    adds: ADDS.test(text),
    ongoing: termsWhere((clause) => GOES_ON.test(clause)),
    isTentative: TENTATIVE.test(text),
    ofSelf: OF_SELF.test(text),
    isForeign: englishness(text) < 0,
    hasKin: KIN.test(text),
    relation: told.map((sentence) => OF_ANOTHER.exec(sentence)?.[1].toLowerCase()).find(Boolean),
  };
}

function termsOf(text: string): Set<string> {
  return new Set(tokenize(text.replace(CUES, "")).filter((term) => !FRAME_TERMS.has(term)));
}

/** The whole first, and then its statements in the order of `statementsOf`. */
export function claimsOf({ index: { vectors, slots } }: Evidence, item: Item): Claim[] {
  const telling = tellingOf(item);
  if (telling.claims) return telling.claims;
  const first = slots[item.row];
  const spans = statementsOf(item.passage);
  const hasOwnVectors = spans.length === vectors.statementCounts[first];
  const claims = [telling.text, ...spans.map((span) => item.passage.text.slice(...span))]
    .map((text, at): Claim => ({ text, slot: hasOwnVectors ? first + at : first }));
  if (first >= 0) telling.claims = claims;
  return claims;
}

/** Its closeness to each part of a life. Empty without a vector or a calibration. */
export function subjectsOf({ index: { vectors }, calibration }: Evidence, claim: Claim): number[] {
  const { subjects, passageFloor, stretch } = calibration;
  if (claim.slot < 0 || subjects.length === 0) return [];
  if (claim.subjects) return claim.subjects;
  const vector = vectors.vectorAt(claim.slot);
  return claim.subjects = Array.from(
    { length: subjects.length / vectors.width },
    (_, at) => (dot(vector, subjects.subarray(at * vectors.width)) - passageFloor) * stretch,
  );
}
