// What an item's wording shows, whatever the query. The patterns are English, and find nothing in other languages.

import { OF_SELF } from "../index/sentences.ts";

const ENDS_ASKING = /[?？]\s*(?:\[[^\]]*\])?$/;
const PROPER_NOUN = /(?<=[a-z] )[A-Z][a-z]/;
/** A taste, a habit, a limit or a standing fact of the speaker's. */
export const LASTING = new RegExp(
  String.raw`\b(?:i|we)(?:['’]d| would| do)? (?:\w+ly |always |never |only |just |still |also |much )*` +
    String
      .raw`(?:prefer|like|love|enjoy|hate|dislike|avoid|refuse|tend|live|work|own|drive|use|play|eat|drink|speak|study|` +
    String.raw`teach|wear|take|have (?:an?|two|three|no)|do(?:n['’]?t| not) (?!know|think|understand|see)\w+|` +
    String.raw`can(?:['’]?t|not) (?:stand|eat|have|drink|do|afford|handle|tolerate)|always|never|usually|rarely)\b|` +
    String
      .raw`\b(?:i['’]?m|i am|we['’]re|we are) (?:\w+ly |not |very )*(?:an? |allergic|afraid|scared|from|into|on |vegan|` +
    String.raw`vegetarian|married|single|\w+ intolerant|\d)|\bmy (?:favou?rite|name|\w+ (?:allergy|intolerance))\b`,
  "i",
);
/** "Always give prices in euros." */
const INSTRUCTION =
  /(?:^|[.!?]\s)(?:please,? )?(?:always|never(?! mind| been| \w+ed\b)|from now on|going forward|in (?:the )?future)\b/i;
export const OF_ANOTHER =
  /^\W*(?:my|our) (?:\w+ )?(sister|brother|friend|cousin|colleague|neighbou?r|roommate|son|daughter|mum|mom|mother|dad|father|boss|aunt|uncle)/i;
export const KIN =
  /\b(?:mum|mom|dad|mother|father|sister|brother|son|daughter|gran(?:d(?:ma|pa|\w+(?:er|son)))?|niece|nephew|cousin|aunt|uncle|wife|husband)\b/i;
const TIME = new RegExp(
  String
    .raw`\b(?:yesterday|today|tonight|tomorrow|ago|recently|the other day|(?:19|20)\d\d|(?:years|months|weeks|days)|` +
    "(?:last|next|this|past) (?:night|week|weekend|month|year|summer|winter|spring|fall|morning|mon|tues?|wed|fri|sat|sun)|" +
    "(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|june|july|august|september|october|" +
    String.raw`november|december)\b`,
  "i",
);

export interface Traits {
  asks: boolean;
  endsAsking: boolean;
  /** A question that tells nothing of whoever asks it. */
  onlyAsks: boolean;
  hasName: boolean;
  hasTime: boolean;
  isLasting: boolean;
  instructs: boolean;
  isOfAnother: boolean;
  /** Each chunk's terms in order, read on first need. */
  terms: string[][];
}

/** `text` is the item's first chunk, followed by its last if it has several. */
export function traitsOf(text: string): Traits {
  const asks = /[?？]/.test(text);
  return {
    asks,
    endsAsking: asks && ENDS_ASKING.test(text),
    onlyAsks: asks && !/[.!]/.test(text) && !OF_SELF.test(text),
    hasName: PROPER_NOUN.test(text),
    hasTime: TIME.test(text),
    isLasting: LASTING.test(text),
    instructs: INSTRUCTION.test(text),
    isOfAnother: OF_ANOTHER.test(text),
    terms: [],
  };
}
