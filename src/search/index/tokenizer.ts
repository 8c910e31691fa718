import { stemmer as englishStem } from "@orama/stemmers/english";
import { stemmer as russianStem } from "@orama/stemmers/russian";
import { STOP_WORDS } from "../../memory/stop_words.ts";
import { foldedText } from "../../memory/text.ts";

/** A question has the plain form ("did she buy") and its answer the past one, which no suffix rule connects. */
const PLAIN_FORMS = new Map(
  `ate:eat eaten:eat began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build came:come
  caught:catch children:child chose:choose chosen:choose drank:drink drawn:draw drew:draw driven:drive drove:drive
  felt:feel flew:fly flown:fly forgot:forget found:find gave:give given:give gone:go got:get gotten:get grew:grow
  heard:hear held:hold kept:keep left:leave lost:lose made:make met:meet paid:pay people:person ran:run rode:ride
  said:say sang:sing saw:see seen:see sent:send slept:sleep sold:sell spent:spend spoke:speak swam:swim taken:take
  taught:teach thought:think told:tell took:take went:go won:win wore:wear written:write wrote:write`
    .split(/\s+/).map((pair) => pair.split(":") as [string, string]),
);

/** Scripts that put no spaces between words. Korean does, but glues particles to its nouns. */
const UNSPACED = String
  .raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const RUN = new RegExp(String.raw`([[${UNSPACED}]&&[\p{L}\p{M}]]+)|[[\p{L}\p{N}\p{M}]--[${UNSPACED}]]+`, "gv");
const BEYOND_ASCII = /[\x80-\uffff]/;
const ASCII_RUN = /[a-z\d]+/g;
/** Accents, and the vowel signs that Hebrew and Arabic mostly go without. */
const OPTIONAL_MARKS = /[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]|\u0640/g;
const ARABIC_ARTICLE = /^(?:[\u0648\u0628\u0643\u0641]?\u0627|\u0644)\u0644(?=...)/;
/** Letters that have no accent to take off. */
const PLAIN_LETTERS: Record<string, string> = { ß: "ss", ı: "i", ł: "l", ø: "o", đ: "d" };
const MAX_WORD_LENGTH = 64;
const MAX_CACHED_STEMS = 50_000;

const stems = new Map<string, string>();

/** Search terms in any script: folded, stemmed words, or characters and their pairs where words are not marked. */
export function tokenize(text: string): string[] {
  const terms: string[] = [];
  const addWord = (word: string): unknown => STOP_WORDS.has(word) || terms.push(stemOf(word.slice(0, MAX_WORD_LENGTH)));
  // Most text is plain, and needs none of the slow tables of Unicode.
  if (!BEYOND_ASCII.test(text)) {
    text.toLowerCase().match(ASCII_RUN)?.forEach(addWord);
    return terms;
  }
  for (const [run, unspaced] of foldedText(text).matchAll(RUN)) {
    if (unspaced) {
      let previous = "";
      for (const character of run) {
        terms.push(character);
        if (previous) terms.push(previous + character);
        previous = character;
      }
    } else addWord(run);
  }
  return terms;
}

function stemOf(word: string): string {
  let stem = stems.get(word);
  if (stem === undefined) {
    const unsuffixed = /^[а-яё]{4,}$/.test(word) ? russianStem(word.replaceAll("ё", "е")) as string : word;
    const folded = unsuffixed.normalize("NFD").replace(OPTIONAL_MARKS, "").replace(ARABIC_ARTICLE, "")
      .replace(/[ßıłøđ]/g, (letter) => PLAIN_LETTERS[letter]);
    stem = /^[a-z]+$/.test(folded) ? englishStem(PLAIN_FORMS.get(folded) ?? folded) as string : folded;
    if (stems.size >= MAX_CACHED_STEMS) stems.clear();
    stems.set(word, stem);
  }
  return stem;
}
