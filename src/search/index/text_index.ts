// An owner's Orama database. Its radix tree is the only text index, and its flat tree answers selective filters.
// Ours are the tokenizer, a document store that reads the passages where they are, the vector index, and the statistics
// behind BM25. Orama's own take an object for every passage, and its search is quadratic in a word's passages.

import { type AnyOrama, components, create, insert, load, type RawData, remove, save } from "@orama/orama";
import type { Passage } from "./passages.ts";
import { tokenize } from "./tokenizer.ts";
import { type Equalities, equalitiesOf } from "./where.ts";

const K1 = 1.2;
const B = 0.6;

/** What we read of a node of Orama's radix tree. */
interface RadixNode {
  /** The word that ends here. */
  w: string;
  /** Its children, by their first letters. */
  c: Map<string, RadixNode>;
  /** The rows that have the word. */
  d: Set<number>;
  removeWord(word: string): boolean;
}

interface Trees {
  text: { node: RadixNode };
  equalities: { node: { numberToDocumentId: Map<string, Set<number>> } };
}

/** What Orama calls on the index of a vector property. A row's vector is looked up by its text, so none is passed. */
export interface VectorIndex {
  add(row: number): void;
  remove(row: number): void;
  toJSON(): unknown;
}

interface Statistics {
  rowCount: number;
  totalLength: number;
  lengths: number[];
  novelties: number[];
  /** By term: the row that said it first. */
  firstRows: Map<string, number>;
  /** By term: the rows that have it more than once, with how often. */
  repeats: Map<string, Map<number, number>>;
}

export interface SavedText {
  orama: RawData;
  statistics: Statistics;
}

/** Passages by their rows, which are Orama's ids too. */
export class TextIndex {
  readonly #orama: AnyOrama;
  #statistics: Statistics = {
    rowCount: 0,
    totalLength: 0,
    lengths: [0],
    novelties: [0],
    firstRows: new Map(),
    repeats: new Map(),
  };
  /** Terms whose first row was removed. */
  readonly #orphaned = new Set<string>();

  constructor(private readonly rows: readonly (Passage | undefined)[], vectors: VectorIndex) {
    const nothing = (): void => {};
    const standard = components.index.createIndex();
    const vectorIndexes = { meaning: { type: "Vector", node: vectors, isArray: false } } as never;
    this.#orama = create({
      schema: { text: "string", equalities: "enum[]", meaning: "vector[1]" },
      sort: { enabled: false },
      components: {
        tokenizer: { language: "any", normalizationCache: new Map(), tokenize },
        validateSchema: () => undefined,
        getDocumentProperties: ({ text, equalities }) => ({ text, equalities, meaning: [] as never }),
        documentsStore: {
          ...components.documentsStore.createDocumentsStore(),
          get: (_store, id) => this.#documentAt(Number(id)) as never,
          store: () => true,
          remove: () => true,
        },
        index: {
          ...standard,
          create: (orama, ids, schema) => ({ ...standard.create(orama, ids, schema), vectorIndexes }),
          load: (ids, saved) => ({ ...standard.load(ids, { ...saved, vectorIndexes: {} }), vectorIndexes }),
          insertDocumentScoreParameters: (_index, _property, row, terms) => this.#count(Number(row), terms),
          insertTokenScoreParameters: nothing,
          removeDocumentScoreParameters: nothing,
          removeTokenScoreParameters: nothing,
        },
      },
    });
    // An id is its row, so the table between the two, a third of the time that a load takes, is not needed.
    Object.assign(this.#orama.internalDocumentIDStore, {
      idToInternalId: { get: Number },
      internalIdToId: { length: Infinity },
      save: nothing,
      load: nothing,
    });
  }

  /** By row: its number of terms. */
  get lengths(): readonly number[] {
    return this.#statistics.lengths;
  }

  /** By row: how many of its terms no earlier message has. */
  get novelties(): readonly number[] {
    return this.#statistics.novelties;
  }

  get size(): number {
    return this.#statistics.rowCount;
  }

  /** Takes in the passage that is now at a row. */
  add(row: number): void {
    insert(this.#orama, this.#documentAt(row));
  }

  /** Takes out the passage that is still at a row. Call `settle` after the last. */
  remove(row: number): void {
    const statistics = this.#statistics;
    const terms = tokenize(this.rows[row]!.text);
    remove(this.#orama, String(row));
    statistics.rowCount--;
    statistics.totalLength -= terms.length;
    statistics.lengths[row] = 0;
    for (const term of new Set(terms)) {
      const repeats = statistics.repeats.get(term);
      if (repeats?.delete(row) && repeats.size === 0) statistics.repeats.delete(term);
      if (statistics.firstRows.get(term) === row) {
        statistics.firstRows.delete(term);
        this.#orphaned.add(term);
      }
      // Orama would keep the word, and so would every later snapshot.
      if (this.#nodeOf(term)?.d.size === 0) this.#trees.text.node.removeWord(term);
    }
  }

  /** Brings `novelties` up to date after removals. */
  settle(): void {
    for (const term of this.#orphaned) for (const row of this.#nodeOf(term)?.d ?? []) this.#offer(term, row);
    this.#orphaned.clear();
  }

  holdersOf(term: string): number {
    return this.#nodeOf(term)?.d.size ?? 0;
  }

  rarity(term: string): number {
    const holders = this.holdersOf(term);
    return Math.log(1 + (this.size - holders + 0.5) / (holders + 0.5));
  }

  /** Adds a term's BM25 to the score of each row that has it, and `bit` to its mask. */
  score(term: string, weight: number, bit: number, scores: Float32Array, masks: Int32Array): void {
    const { lengths, repeats, rowCount, totalLength } = this.#statistics;
    const perTerm = K1 * B * rowCount / totalLength;
    const bm25 = (row: number, count: number): number =>
      weight * count * (K1 + 1) / (count + K1 * (1 - B) + perTerm * lengths[row]);
    for (const row of this.#nodeOf(term)?.d ?? []) {
      scores[row] += bm25(row, 1);
      masks[row] |= bit;
    }
    repeats.get(term)?.forEach((count, row) => scores[row] += bm25(row, count) - bm25(row, 1));
  }

  /** At most how many rows meet one of these. */
  countWhere(equalities: Equalities): number {
    const { numberToDocumentId: rowsByValue } = this.#trees.equalities.node;
    return equalities.reduce((sum, equality) => sum + (rowsByValue.get(equality)?.size ?? 0), 0);
  }

  /** The rows that meet one equality from each list. */
  rowsWhere(lists: Equalities[]): Set<number> {
    const { index, data, tokenizer } = this.#orama;
    const where = { and: lists.map((containsAny) => ({ equalities: { containsAny } })) };
    return index.searchByWhereClause(data.index, tokenizer, where as never, undefined);
  }

  /** The statistics are not copied, so it has to be serialised before the next change. */
  save(): SavedText {
    return { orama: save(this.#orama), statistics: this.#statistics };
  }

  load({ orama, statistics }: SavedText): void {
    load(this.#orama, orama);
    this.#statistics = statistics;
  }

  get #trees(): Trees {
    return (this.#orama.data.index as unknown as { indexes: Trees }).indexes;
  }

  #nodeOf(term: string): RadixNode | undefined {
    let node: RadixNode | undefined = this.#trees.text.node;
    while (node && node.w.length < term.length) node = node.c.get(term[node.w.length]);
    return term !== "" && node?.w === term ? node : undefined;
  }

  #documentAt(row: number): { id: string; text: string; equalities: Equalities } {
    const passage = this.rows[row]!;
    return { id: String(row), text: passage.text, equalities: equalitiesOf(passage) };
  }

  #count(row: number, terms: string[]): void {
    const statistics = this.#statistics;
    statistics.rowCount++;
    statistics.totalLength += statistics.lengths[row] = terms.length;
    statistics.novelties[row] = 0;
    const seen = new Set<string>();
    for (const term of terms) {
      if (seen.has(term)) {
        const repeats = statistics.repeats.get(term) ?? new Map<number, number>();
        statistics.repeats.set(term, repeats.set(row, (repeats.get(row) ?? 1) + 1));
      } else {
        seen.add(term);
        this.#offer(term, row);
      }
    }
  }

  /** Makes a row the first to have said a term, if it was. What only retells messages is never the first. */
  #offer(term: string, row: number): void {
    const { firstRows, novelties } = this.#statistics;
    const { message } = this.rows[row]!;
    const first = firstRows.get(term);
    if (!message || (first && (this.rows[first]!.message?.timestamp ?? Infinity) <= message.timestamp)) return;
    if (first) novelties[first]--;
    firstRows.set(term, row);
    novelties[row]++;
  }
}
