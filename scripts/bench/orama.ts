// Why BM25 and typos are our own loops over Orama's index: times both against Orama's `search` on the same passages.
//
//   deno run -A scripts/bench/orama.ts <folder with locomo*.json> [passages...]

import { create, insert, search } from "@orama/orama";
import type { OwnerIndex } from "../../src/search/index/owner_index.ts";
import type { Passage } from "../../src/search/index/passages.ts";
import { TextIndex } from "../../src/search/index/text_index.ts";
import { tokenize } from "../../src/search/index/tokenizer.ts";
import { withoutTypos } from "../../src/search/index/typos.ts";
import { takeBestRows } from "../../src/search/ranking/best_rows.ts";
import { Speakers } from "../../src/search/ranking/speakers.ts";
import { readConversations } from "../ranking/conversations.ts";
import { msOf, percentile, rounded } from "./support/measures.ts";

const [data, ...sizes] = Deno.args;
const conversations = readConversations(data).filter(({ set }) => set === "LoCoMo");
const texts = conversations.flatMap(({ sessions }) => sessions.flat().map(({ content }) => content));
const queries = conversations.flatMap(({ questions }) => questions.map(({ text }) => text)).filter((_, at) =>
  at % 10 === 0
);
const words = [...new Set(texts.join(" ").match(/\b[a-z]{6,}\b/g))].filter((word, at) =>
  at % 10 === 0 && tokenize(word)[0]
);
/** A letter dropped, doubled, changed, or swapped with the next, anywhere but at the start. */
const typos = words.map((word, at) => {
  const place = 1 + at % (word.length - 2);
  const [head, letter, next, tail] = [word.slice(0, place), word[place], word[place + 1], word.slice(place + 2)];
  return head + [next, letter + letter + next, `x${next}`, next + letter][at % 4] + tail;
});

const table: Record<string, object> = {};
for (const size of sizes.length > 0 ? sizes.map(Number) : [6000, 50_000]) {
  const rows: (Passage | undefined)[] = [undefined];
  const ours = new TextIndex(rows, { add() {}, remove() {}, toJSON: () => null });
  // The mark keeps Orama from matching a word's beginning.
  const marked = (text: string): string[] => tokenize(text).map((term) => `${term}$`);
  const tokenizer = { language: "any", normalizationCache: new Map(), tokenize: marked };
  const theirs = create({ schema: { text: "string" }, components: { tokenizer } });
  for (let at = 0; at < size; at++) {
    const text = texts[at % texts.length];
    ours.add(rows.push({ text, facets: {}, group: { facets: {} } } as Passage) - 1);
    insert(theirs, { text });
  }
  const bestTen = (query: string): void => {
    const [scores, masks] = [new Float32Array(rows.length), new Int32Array(rows.length)];
    for (const term of new Set(tokenize(query))) ours.score(term, ours.rarity(term), 1, scores, masks);
    let taken = 0;
    takeBestRows(scores, 10, () => true, () => ++taken < 10);
  };
  const index = { postings: ours, speakers: new Speakers() } as OwnerIndex;
  table[size] = {
    "ms, ours": await medianMs(bestTen),
    "ms, Orama's": await medianMs((term) => search(theirs, { term })),
    "typos found, ours": await shareFound(async (typo) => tokenize(await withoutTypos(index, typo))),
    "typos found, Orama's": await shareFound(async (term) =>
      (await search(theirs, { term, tolerance: 1, limit: 1000 })).hits.flatMap(({ document }) =>
        tokenize(document.text)
      )
    ),
  };
}
console.table(table);

async function medianMs(ask: (query: string) => unknown): Promise<number> {
  const times: number[] = [];
  for (const query of [...queries, ...queries]) times.push(await msOf(() => Promise.resolve(ask(query))));
  return percentile(times.slice(queries.length), 0.5);
}

async function shareFound(termsFound: (typo: string) => Promise<string[]>): Promise<number> {
  let found = 0;
  for (const [at, typo] of typos.entries()) found += Number((await termsFound(typo)).includes(tokenize(words[at])[0]));
  return rounded(found / typos.length);
}
