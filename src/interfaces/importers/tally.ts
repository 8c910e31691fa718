export interface Skipped {
  reason: string;
  count: number;
  /** Where the first one is. */
  first: string;
}

/** Counts what an import leaves out, by reason. */
export class Tally {
  /** The place being read, such as `chat.jsonl, line 12`. */
  place = "";
  readonly #skipped = new Map<string, Skipped>();
  /** A file could not be read to its end. */
  incomplete = false;

  skip(reason: string, { count = 1, place = this.place }: { count?: number; place?: string } = {}): void {
    if (count > 0) this.#skipped.getOrInsert(reason, { reason, count: 0, first: place }).count += count;
  }

  get skipped(): Skipped[] {
    return [...this.#skipped.values()];
  }
}
