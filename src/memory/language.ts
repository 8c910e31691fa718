// Tells English from the rest, which is all that an English embedder needs to know.

const ENGLISH = new Set(
  `the and of to is are were what when where which who how why did does has have had my you your it that this with for
  about from i we she they his her their would should can be not on at`.split(/\s+/),
);

/** Those of them that are words of other languages too. */
const SHARED = new Set("to i my on is of we was for at are has".split(" "));

/** Common words of other languages in the Latin script. Few are English words too, and those are rare ones. */
const OTHER = new Set(
  `der das dem ein eine einen einem und ist sind ich wir sie mein meine meinen meiner nicht mit von für auf wie wo wann
  wer welche welcher welches welchen warum habe haben ihr zu zum im nach bei gibt mir mich kein keine bitte
  die den bin bist auch aus sehr gern gerne wird kann seit dass sich er noch nur uns unser unsere sein seine jeden heute
  le les une un est je nous vous mon ma mes avec dans pour que qui quel quelle quels quelles pas du des et ai suis ce
  moi au aux sur où quoi la el los las una es yo mi mis para por donde cual como del de en y soy tengo estoy muy con al
  qué se te il che sono della di dove ho mio mia miei cosa quale quanti sto gli piace um uma eu meu minha meus onde com
  da na não sou tenho estou qual gosto het een ik mijn niet wat waar van heb zijn voor hoe och jag att vad är har på
  mitt jeg og ikke hva hvad hvor jest nie gdzie mam się jestem mój moja czy jak jsem kde ve bir bu ne benim çok var için
  mı hangi nerede yang saya aku dan apa tidak suka olen minun mikä missä että sunt și unde vagyok hogy egy hol tôi của
  không là ang ako ko mga sa ni wa ya mimi`.split(/\s+/),
);

/** A text's start shows its language. */
const SAMPLE_LENGTH = 1000;
/** With none of the common words above, it takes this many unknown words to show a language rather than jargon. */
const MIN_UNKNOWN_WORDS = 4;

/** Leaves out the words that say nothing of a subject, if the text is in another language than English. */
export function withoutForeignStopWords(text: string): string {
  return englishness(text) > -2
    ? text
    : text.replace(/[\p{L}\p{M}]+/gu, (word) => OTHER.has(word.toLowerCase()) ? "" : word);
}

function wordsOf(text: string): string[] {
  return text.slice(0, SAMPLE_LENGTH).match(/[\p{L}\p{M}]+/gu) ?? [];
}

/** Above zero if the text looks English, below if it looks like another language, and zero if it gives no sign. */
export function englishness(text: string): number {
  let balance = 0;
  for (const written of wordsOf(text)) {
    const word = written.toLowerCase();
    // In Italian, Polish and the Nordic languages a small "i" is a word of their own.
    if (ENGLISH.has(word)) balance += written === "i" ? 0.5 : 1;
    else if (OTHER.has(word)) balance -= 1;
    else if (/[^a-z]/.test(word)) balance -= /\p{sc=Latin}/u.test(word) ? 0.5 : word.length > 1 ? 1 : 0;
  }
  return balance;
}

/**
 * Whether a text is surely in another language. A common foreign word proves nothing by itself ("trash bin", "Las
 * Vegas"), so there must also be words that `isKnown` denies are English, and that are not names.
 */
export function isForeign(text: string, isKnown: (word: string) => boolean): boolean {
  const balance = englishness(text);
  if (balance > 0) return false;
  const words = wordsOf(text);
  const otherScript = words.filter((word) => word.length > 1 && !/\p{sc=Latin}/u.test(word));
  if (3 * otherScript.join("").length >= words.join("").length && otherScript.length > 0) return true;
  const plain = words.filter((word, at) => at === 0 || !/^\p{Lu}/u.test(word)).map((word) => word.toLowerCase());
  const common = plain.filter((word) => OTHER.has(word)).length;
  const unknown = plain.filter((word) => !OTHER.has(word) && !isKnown(word)).length;
  if (plain.filter((word) => ENGLISH.has(word) && !SHARED.has(word)).length >= Math.max(2, common)) return false;
  if (balance === 0) {
    return unknown >= MIN_UNKNOWN_WORDS && unknown >= 0.75 * plain.length && /^[\p{L}\p{M}\s,'’-]+[.!?]$/u.test(text);
  }
  const isSentence = /[.!?]\s*$/.test(text);
  if (unknown === 0) return common >= 2 && common >= plain.length / 2 && (isSentence || common >= 3);
  return common + unknown >= plain.length / 2 && (balance <= -2 || (isSentence && balance <= -1) || unknown >= 3);
}
