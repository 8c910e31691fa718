// Tells English from the rest, which is all that an English embedder needs to know.

const ENGLISH = new Set(
  `the and of to is are were what when where which who how why did does has have had my you your it that this with for
  about from i we she they his her their would should can be not on at`.split(/\s+/),
);

/** Common words of other languages in the Latin script, none of them English. */
const OTHER = new Set(
  `der das dem ein eine einen einem und ist sind ich wir sie mein meine meinen meiner nicht mit von für auf wie wo wann
  wer welche welcher welches welchen warum habe haben ihr zu zum im nach bei gibt
  die den bin bist auch aus sehr gern gerne wird kann seit dass sich er noch nur uns unser unsere sein seine jeden heute
  le les une est je nous vous mon mes avec dans pour que qui quel quelle pas du des et
  el los las una es yo mi para por donde cual como del de en y
  il che sono della di dove um uma eu meu minha onde com
  het een ik mijn niet wat waar och jag att vad jest nie gdzie ve bir yang saya`.split(/\s+/),
);

/** Above zero if the text looks English, below if it looks like another language, and zero if it gives no sign. */
export function englishness(text: string): number {
  let balance = 0;
  for (const word of text.toLowerCase().match(/\p{L}+/gu) ?? []) {
    if (ENGLISH.has(word)) balance += 1;
    else if (OTHER.has(word)) balance -= 1;
    else if (/[^a-z]/.test(word)) balance -= /\p{sc=Latin}/u.test(word) ? 0.5 : 1;
  }
  return balance;
}
