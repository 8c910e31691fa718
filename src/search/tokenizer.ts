import { stemmer } from "@orama/stemmers/english";

const STOP_WORDS = new Set(
  (`a an and are as at be been but by can could did do does for from had has have he her him his how i if in into is it
    its me my of on or our she so than that the their them then there these they this those to was we were what when
    where which who whom why will with would you your s t d m ll re ve`).split(/\s+/),
);

/** Scripts that put no spaces between words. Korean does, but glues particles to its nouns. */
const UNSPACED = String
  .raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const RUN = new RegExp(String.raw`([[${UNSPACED}]&&[\p{L}\p{M}]]+)|[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]+`, "gv");
const MAX_WORD_LENGTH = 64;
const MAX_CACHED_STEMS = 50_000;

const stems = new Map<string, string>();

/** Search terms in any script: folded, stemmed words, or characters and their pairs where words are not marked. */
export function tokenize(text: string): string[] {
  const terms: string[] = [];
  for (const [run, unspaced] of text.normalize("NFKC").toLowerCase().matchAll(RUN)) {
    if (unspaced) {
      let previous = "";
      for (const character of run) {
        terms.push(character);
        if (previous) terms.push(previous + character);
        previous = character;
      }
    } else if (!STOP_WORDS.has(run)) {
      terms.push(stemOf(run.slice(0, MAX_WORD_LENGTH)));
    }
  }
  return terms;
}

function stemOf(word: string): string {
  let stem = stems.get(word);
  if (stem === undefined) {
    const folded = word.normalize("NFD").replace(/[\u0300-\u036f]/g, "").replaceAll("ß", "ss");
    stem = /^[a-z]+$/.test(folded) ? stemmer(folded) as string : folded;
    if (stems.size >= MAX_CACHED_STEMS) stems.clear();
    stems.set(word, stem);
  }
  return stem;
}
