import { speakerOf } from "../memory/message.ts";
import type { OwnerIndex } from "./owner_index.ts";
import type { Passage } from "./passages.ts";
import { tokenize } from "./tokenizer.ts";

export interface Query {
  text: string;
  method: "keyword" | "vector" | "hybrid";
  /** Null when there is none to be had: only keywords then count. */
  vector: Float32Array | null;
  /** The least cosine of a passage that shares no word with the query. */
  radius: number;
  admits(passage: Passage): boolean;
}

export interface Hit {
  passage: Passage;
  score: number;
}

const WEIGHTS = { bias: -6, words: 2.5, meaning: 0.7, nearby: 2.5, question: 1.5, speaker: 2.5, cell: 2 };

/** Every matching passage, best first. Keyword scores are BM25, vector scores cosines, and hybrid ones within 0 to 1. */
export function rank(index: OwnerIndex, query: Query): Hit[] {
  const terms = tokenize(query.text);
  const words = query.method === "vector" ? new Float32Array(0) : index.postings.score(terms);
  const cosines = query.vector ? index.cosines(query.vector) : new Float32Array(0);
  const scores = query.method === "keyword"
    ? words
    : query.method === "vector"
    ? cosines
    : blend(index, terms, cosines);
  const hits: Hit[] = [];
  index.rows.forEach((passage, row) => {
    const matches = words[row] > 0 || cosines[row] >= query.radius;
    if (passage && matches && query.admits(passage)) hits.push({ passage, score: Math.max(0, scores[row]) });
  });
  return hits.sort((a, b) => b.score - a.score);
}

function blend({ rows, units, postings }: OwnerIndex, terms: string[], cosines: Float32Array): Float32Array {
  const speakers = new Set(rows.flatMap((passage) => passage?.message ? [speakerOf(passage.message)] : []));
  const named = [...speakers].filter((name) => tokenize(name).some((term) => terms.includes(term)));
  const nameTerms = named.flatMap(tokenize);
  const words = postings.score(terms.filter((term) => !nameTerms.includes(term)));
  const best = words.reduce((most, score) => Math.max(most, score), 1e-9);
  const base = (row: number | undefined): number =>
    row === undefined ? 0 : words[row] / best + WEIGHTS.meaning / WEIGHTS.words * 8 * (cosines[row] || 0);
  const scores = new Float32Array(rows.length);
  for (const unit of units.values()) {
    const bases = unit.map(base);
    const cellBest = Math.max(...bases);
    unit.forEach((row, at) => {
      const { message } = rows[row]!;
      const nearby = Math.max(...bases.slice(Math.max(0, at - 2), at + 3));
      const logit = WEIGHTS.bias + WEIGHTS.words * bases[at] + WEIGHTS.nearby * nearby / 2 +
        WEIGHTS.cell * cellBest / 2 +
        WEIGHTS.question * (rows[unit[at - 1]]?.text.includes("?") ? bases[at - 1] : 0) / 2 +
        WEIGHTS.speaker * Number(message !== undefined && named.includes(speakerOf(message)));
      scores[row] = 1 / (1 + Math.exp(-logit / 2));
    });
  }
  return scores;
}
