const K1 = 1.2;
const B = 0.6;

interface List {
  /** Rows and counts, interleaved. */
  entries: number[];
  holders: number;
  /** The row that said it first. */
  pioneer: number;
}

/** An inverted index over numbered rows, scored by BM25. A removed row keeps its postings, with a length of zero. */
export class Postings {
  /** By row: its number of terms, and how many of them no earlier row has. */
  readonly lengths: number[] = [0];
  readonly novelties: number[] = [0];
  readonly #lists = new Map<string, List>();
  /** Terms whose pioneer was removed. */
  readonly #orphaned = new Set<List>();
  #rowCount = 0;
  #totalLength = 0;

  /** `saidAt` is NaN for a row that only retells others, and so is never the first to say anything. */
  constructor(private readonly saidAt: (row: number) => number) {}

  add(row: number, terms: readonly string[]): void {
    this.lengths[row] = terms.length;
    this.novelties[row] = 0;
    for (const term of terms) {
      let list = this.#lists.get(term);
      if (!list) this.#lists.set(term, list = { entries: [], holders: 0, pioneer: 0 });
      const { entries } = list;
      if (entries.at(-2) === row) {
        entries[entries.length - 1]++;
        continue;
      }
      entries.push(row, 1);
      list.holders++;
      this.#offer(list, row);
    }
    this.#rowCount++;
    this.#totalLength += terms.length;
  }

  remove(row: number, terms: readonly string[]): void {
    this.#totalLength -= terms.length;
    this.#rowCount--;
    this.lengths[row] = 0;
    for (const term of new Set(terms)) {
      const list = this.#lists.get(term)!;
      if (--list.holders === 0) this.#lists.delete(term);
      else if (list.pioneer === row) this.#orphaned.add(list);
      if (list.pioneer === row) list.pioneer = 0;
    }
  }

  /** Brings `novelties` up to date after removals. */
  settle(): void {
    for (const list of this.#orphaned) {
      const { entries } = list;
      for (let at = 0; at < entries.length; at += 2) if (this.lengths[entries[at]] > 0) this.#offer(list, entries[at]);
    }
    this.#orphaned.clear();
  }

  holdersOf(term: string): number {
    return this.#lists.get(term)?.holders ?? 0;
  }

  rarity(term: string): number {
    const holders = this.holdersOf(term);
    return Math.log(1 + (this.#rowCount - holders + 0.5) / (holders + 0.5));
  }

  /** Adds a term's BM25 to the score of each row that has it, and `bit` to its mask. */
  score(term: string, weight: number, bit: number, scores: Float32Array, masks: Int32Array): void {
    const { lengths } = this;
    const entries = this.#lists.get(term)?.entries ?? [];
    const perTerm = K1 * B * this.#rowCount / this.#totalLength;
    for (let at = 0; at < entries.length; at += 2) {
      const row = entries[at];
      const count = entries[at + 1];
      if (lengths[row] === 0) continue;
      scores[row] += weight * count * (K1 + 1) / (count + K1 * (1 - B) + perTerm * lengths[row]);
      masks[row] |= bit;
    }
  }

  #offer(list: List, row: number): void {
    const isFirst = this.saidAt(row) < (list.pioneer === 0 ? Infinity : this.saidAt(list.pioneer));
    if (!isFirst) return;
    this.novelties[list.pioneer]--;
    this.novelties[list.pioneer = row]++;
  }
}
