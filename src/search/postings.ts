const K1 = 1.2;
const B = 0.75;

/** An inverted index over numbered rows, scored by BM25. A removed row keeps its postings, with a length of zero. */
export class Postings {
  /** For each term, its rows and counts, interleaved. */
  readonly #lists = new Map<string, number[]>();
  readonly #lengths: number[] = [];
  #rowCount = 0;
  #totalLength = 0;

  add(row: number, terms: readonly string[]): void {
    for (const term of terms) {
      const list = this.#lists.get(term);
      if (!list) this.#lists.set(term, [row, 1]);
      else if (list[list.length - 2] === row) list[list.length - 1]++;
      else list.push(row, 1);
    }
    this.#lengths[row] = terms.length;
    this.#rowCount++;
    this.#totalLength += terms.length;
  }

  remove(row: number): void {
    this.#totalLength -= this.#lengths[row];
    this.#rowCount--;
    this.#lengths[row] = 0;
  }

  /** A score for every row. */
  score(terms: readonly string[]): Float32Array {
    const lengths = this.#lengths;
    const scores = new Float32Array(lengths.length);
    const meanLength = this.#totalLength / this.#rowCount;
    for (const term of new Set(terms)) {
      const list = this.#lists.get(term) ?? [];
      let holders = 0;
      for (let at = 0; at < list.length; at += 2) if (lengths[list[at]] > 0) holders++;
      const rarity = Math.log(1 + (this.#rowCount - holders + 0.5) / (holders + 0.5));
      for (let at = 0; at < list.length; at += 2) {
        const length = lengths[list[at]];
        const count = list[at + 1];
        if (length > 0) {
          scores[list[at]] += rarity * count * (K1 + 1) / (count + K1 * (1 - B + B * length / meanLength));
        }
      }
    }
    return scores;
  }
}
