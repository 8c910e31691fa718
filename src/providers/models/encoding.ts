// What an embedder makes of a text. A local model also shows a vector for each word, which costs nothing extra.

import { addScaled, dot, normalized, SIGN_WORDS, writeSigns } from "../../support/vectors.ts";

/** Turns text into vectors of unit length. Its methods reject when the model cannot be had. */
export interface Embedder {
  /** Vectors from embedders with different ids are never mixed. */
  readonly id: string;
  /** Why there are no vectors at present, or null when all is well. */
  readonly problem: string | null;
  /** Why there are none for texts in other languages than English. */
  readonly languageProblem?: string | null;
  readonly isLocal?: boolean;
  /** Begins any download or loading, without waiting for it. */
  start(): void;
  encodeQuery(text: string): Promise<Encoding>;
  /**
   * `statements` has, for each text, the sentences that get a vector of their own. A text that the provider refuses
   * gets null, and one that has to wait (see `languageProblem`) undefined. Neither costs the others anything.
   */
  encodePassages(texts: readonly string[], statements?: Span[][]): Promise<(PassageEncoding | null | undefined)[]>;
  close(): Promise<void>;
}

/** A longer passage is matched as a whole only: its words' signs would take several times the room of its text. */
export const MAX_SIGNED_WORDS = 48;
/** The weight of the model's own pooling beside that of the words that carry content. */
const WHOLE_TEXT_WEIGHT = 0.3;
/** A sentence's words have read the whole passage, so this much of the passage is taken out of its vector. */
const CONTEXT_WEIGHT = 0.3;

/** A part of a text, as `slice` takes it. */
export type Span = [start: number, end: number];

export interface Encoding {
  /** The model's own vector for the text. */
  whole: Float32Array;
  /** Each word but the stop words, in its context. Empty if the model shows none. */
  words: { text: string; vector: Float32Array }[];
  /** The text is in a language that the model does not know, so its vectors say little. */
  isUnread?: boolean;
  /** A query's. */
  calibration?: Calibration;
}

/**
 * Turns cosines into closeness, which is 0 for unrelated texts and 1 for a request and what bears on it, with any
 * embedder: `(cosine - floor) * stretch`.
 */
export interface Calibration {
  /** The cosine of an unrelated passage to this query, and to another passage. */
  floor: number;
  passageFloor: number;
  stretch: number;
  /** A vector for each part of a life, laid end to end. */
  subjects: Float32Array;
  /** What people tell of themselves that bears on the query's subject. */
  bearsOn: Float32Array | null;
  /** The query's closeness to the nearest part of a life, and to the nearest kind of message that needs no memory. */
  personal: number;
  impersonal: number;
  asks: { aboutMe: number; lastTime: number };
}

export interface PassageEncoding {
  vector: Float32Array;
  /** `SIGN_WORDS` integers for each distinct word. */
  wordSigns: Int32Array;
  /** A vector for each span that was asked for. */
  statements?: Float32Array[];
  isUnread?: boolean;
}

/** Greetings and filler swamp the mean of a chat message's tokens, so its vector leans on its content words. */
export function passageEncoding({ whole, words, isUnread }: Encoding, spans: Float32Array[] = []): PassageEncoding {
  const sum = new Float32Array(whole.length);
  for (const { vector } of words) addScaled(sum, vector, 1);
  const distinct = [...new Map(words.map(({ text, vector }) => [text, vector])).values()];
  const signed = distinct.length <= MAX_SIGNED_WORDS ? distinct : [];
  const wordSigns = new Int32Array(signed.length * SIGN_WORDS);
  signed.forEach((vector, at) => writeSigns(vector, wordSigns, at * SIGN_WORDS, SIGN_WORDS));
  const vector = normalized(addScaled(normalized(sum), whole, WHOLE_TEXT_WEIGHT));
  const statements = spans.map((span) => normalized(addScaled(span, vector, -CONTEXT_WEIGHT * dot(span, span))));
  return { vector, wordSigns, statements, isUnread };
}
