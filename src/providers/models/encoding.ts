// What an embedder makes of a text. A local model also shows a vector for each word, which costs nothing extra.

import { addScaled, normalized, SIGN_WORDS, writeSigns } from "./vectors.ts";

/** A longer passage is matched as a whole only: its words' signs would take several times the room of its text. */
export const MAX_SIGNED_WORDS = 48;
/** The weight of the model's own pooling beside that of the words that carry content. */
const WHOLE_TEXT_WEIGHT = 0.3;

export interface Encoding {
  /** The model's own vector for the text. */
  whole: Float32Array;
  /** Each word but the stop words, in its context. Empty if the model shows none. */
  words: { text: string; vector: Float32Array }[];
}

export interface PassageEncoding {
  vector: Float32Array;
  /** `SIGN_WORDS` integers for each distinct word. */
  wordSigns: Int32Array;
}

/** Greetings and filler swamp the mean of a chat message's tokens, so its vector leans on its content words. */
export function passageEncoding({ whole, words }: Encoding): PassageEncoding {
  const sum = new Float32Array(whole.length);
  for (const { vector } of words) addScaled(sum, vector, 1);
  const distinct = [...new Map(words.map(({ text, vector }) => [text, vector])).values()];
  const signed = distinct.length <= MAX_SIGNED_WORDS ? distinct : [];
  const wordSigns = new Int32Array(signed.length * SIGN_WORDS);
  signed.forEach((vector, at) => writeSigns(vector, wordSigns, at * SIGN_WORDS, SIGN_WORDS));
  return { vector: normalized(addScaled(normalized(sum), whole, WHOLE_TEXT_WEIGHT)), wordSigns };
}
