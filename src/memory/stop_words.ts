/** English words that say nothing of a text's subject, and what contractions leave behind. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  `a about all also am an and any are as at be been being both but by can cannot could did do does doing don each for from had
  has have having he her here hers him his how i if in into is it its just me might mine my myself no not of on or other
  our out over she should so some such than that the their them then there these they this those to too up us very was
  we were what when where which who whom whose why will with would you your yours s t d m ll re ve`.split(/\s+/),
);
