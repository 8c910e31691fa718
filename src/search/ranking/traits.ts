// What an item's wording shows, whatever the query. The patterns are English, and find nothing in other languages.

const ENDS_ASKING = /[?？]\s*(?:\[[^\]]*\])?$/;
const FIRST_PERSON = /\b(?:i|my|me|we|our)\b/gi;
const PROPER_NOUN = /(?<=[a-z] )[A-Z][a-z]+/g;
const QUANTITY = /\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|first|second|third|twice)\b/i;
const OWN_PAST = /\b(?:i|we)(?:['’]ve| have)? (?:\w+ )?(?:\w+ed|went|got|had|took|made|saw|met|bought|was|won)\b/i;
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
  firstPerson: number;
  properNouns: number;
  hasQuantity: boolean;
  hasTime: boolean;
  tellsOwnPast: boolean;
  isLasting: boolean;
  /** Each chunk's terms in order, read on first need. */
  terms: string[][];
}

/** `text` is the item's first chunk, followed by its last if it has several. */
export function traitsOf(text: string): Traits {
  const count = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  const asks = /[?？]/.test(text);
  return {
    asks,
    endsAsking: asks && ENDS_ASKING.test(text),
    firstPerson: count(FIRST_PERSON),
    properNouns: count(PROPER_NOUN),
    hasQuantity: QUANTITY.test(text),
    hasTime: TIME.test(text),
    tellsOwnPast: OWN_PAST.test(text),
    isLasting: LASTING.test(text),
    terms: [],
  };
}
