import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { digest } from "../../support/hash.ts";
import { KeyedQueue } from "../../support/keyed_queue.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { Speakers } from "../ranking/speakers.ts";
import { type Item, itemsOf, rowsOf } from "../ranking/threads.ts";
import { PassageVectors, type VectorSupply } from "../vectors/passage_vectors.ts";
import type { VectorTable } from "../vectors/vector_table.ts";
import { allUnits, type Passage, passagesOf, type Unit, unitsTouchedBy } from "./passages.ts";
import { type SavedText, TextIndex } from "./text_index.ts";
import { tokenize } from "./tokenizer.ts";
import { demandsOf, equalitiesOf, type FilterSubject } from "./where.ts";

/** About this many of the restored rows are checked against their texts. */
const CHECKED_ROWS = 50;
/** A filter that leaves a greater share of the rows is quicker applied to the best of all rows. */
const SELECTIVE_SHARE = 0.05;
/** Orama unites the rows of several values in quadratic time. */
const MAX_ALTERNATIVES = 16;

export interface SavedIndex {
  text: SavedText;
  units: Map<Unit, number[]>;
  /** By row. */
  textHashes: (string | undefined)[];
}

/** One owner's passages, by row, with their terms and vectors. It follows the memory that it was made from. */
export class OwnerIndex {
  /** A removed passage leaves a hole. Row 0 is never used. */
  readonly rows: (Passage | undefined)[] = [undefined];
  /** Each unit's rows in the order in which they were said. */
  readonly units = new Map<Unit, number[]>();
  readonly postings: TextIndex;
  readonly speakers = new Speakers();
  /** By row: the item that it is a chunk of, and when that was said. */
  readonly items: (Item | undefined)[] = [undefined];
  readonly times: number[] = [NaN];
  readonly meaning: PassageVectors;
  /** Stops following the memory, which then no longer keeps the index alive. */
  readonly close: () => void;
  readonly #updates = new KeyedQueue();
  #stale = new Set<Unit>();

  private constructor(readonly memory: OwnerMemory, readonly vectors: VectorTable, readonly supply: VectorSupply) {
    this.meaning = new PassageVectors(this.rows, vectors, supply);
    this.postings = new TextIndex(this.rows, this.meaning);
    this.close = memory.onChange((kindName, record) =>
      unitsTouchedBy(memory, kindName, record).forEach((unit) => this.#stale.add(unit))
    );
  }

  /** An index that its first `update` fills. */
  static of(memory: OwnerMemory, vectors: VectorTable, supply: VectorSupply): OwnerIndex {
    const index = new OwnerIndex(memory, vectors, supply);
    index.#stale = allUnits(memory);
    return index;
  }

  /** `memory` is as it was when the index was saved. Throws if its passages or their terms now come out otherwise. */
  static async restored(
    memory: OwnerMemory,
    vectors: VectorTable,
    supply: VectorSupply,
    { text, units, textHashes }: SavedIndex,
  ): Promise<OwnerIndex> {
    const index = new OwnerIndex(memory, vectors, supply);
    index.postings.load(text);
    // Filled in order first, or V8 would keep them as dictionaries.
    for (let row = 1; row < textHashes.length; row++) {
      index.#place(row, undefined);
      index.meaning.remove(row);
    }
    const checkEvery = Math.ceil(textHashes.length / CHECKED_ROWS);
    await forEachPaced(units, ([unit, rows]) => {
      const passages = passagesOf(memory, unit);
      if (passages.length !== rows.length) throw new Error("its passages are cut another way");
      rows.forEach((row, at) => {
        passages[at].textHash = textHashes[row]!;
        index.#place(row, passages[at]);
        index.meaning.add(row);
        if (row % checkEvery === 0) index.#check(row);
      });
      index.#noteUnit(unit, rows);
    });
    return index;
  }

  /** How many passages it holds. */
  get size(): number {
    return this.postings.size;
  }

  /** By row: its slot in `vectors`, or -1. */
  get slots(): Int32Array {
    return this.meaning.slots;
  }

  get missingVectors(): number {
    return this.meaning.missing;
  }

  /** Mostly holes: a new index would be smaller and quicker. */
  get isWornOut(): boolean {
    return Math.max(this.rows.length, this.vectors.size) > 2 * this.size + 64;
  }

  get isUpToDate(): boolean {
    return this.#stale.size === 0 && !this.#updates.isBusy("");
  }

  async update(): Promise<void> {
    if (this.isUpToDate) return;
    await this.#updates.run("", async () => {
      const stale = this.#stale;
      this.#stale = new Set();
      await forEachPaced(stale, (unit) => this.#rebuild(unit));
      this.postings.settle();
    });
  }

  /** Rows among which are all that a valid filter admits, if it singles out few enough for that to be of use. */
  rowsWithin(filters: unknown, subject: FilterSubject): number[] | undefined {
    const selective = demandsOf(filters, subject).filter((equalities) =>
      equalities.length <= MAX_ALTERNATIVES && this.postings.countWhere(equalities) <= this.size * SELECTIVE_SHARE
    );
    return selective.length > 0
      ? [...this.postings.rowsWhere(selective.slice(0, MAX_ALTERNATIVES))].sort((a, b) => a - b)
      : undefined;
  }

  embedSome(): Promise<void> {
    return this.meaning.embedSome();
  }

  vectorOf(row: number): Float32Array | undefined {
    return this.meaning.vectorOf(row);
  }

  /** It shares parts with the index, so it has to be serialised before the next change. */
  save(): SavedIndex {
    return { text: this.postings.save(), units: this.units, textHashes: this.rows.map((passage) => passage?.textHash) };
  }

  /** A passage whose text is unchanged keeps its row, its terms and its vector. */
  #rebuild(unit: Unit): void {
    const reusable = Map.groupBy(this.units.get(unit) ?? [], (row) => this.rows[row]!.text);
    const rows = passagesOf(this.memory, unit).map((passage) => {
      const row = reusable.get(passage.text)?.shift() ?? this.rows.length;
      const former = this.rows[row];
      const isIndexed = former !== undefined && String(equalitiesOf(former)) === String(equalitiesOf(passage));
      if (former && !isIndexed) this.postings.remove(row);
      passage.textHash = former?.textHash ?? digest(passage.text);
      this.#place(row, passage);
      if (!isIndexed) this.postings.add(row);
      return row;
    });
    for (const row of [...reusable.values()].flat()) {
      this.postings.remove(row);
      this.#place(row, undefined);
    }
    this.#noteUnit(unit, rows);
  }

  #place(row: number, passage: Passage | undefined): void {
    this.speakers.count(this.rows[row]?.message, -1);
    this.speakers.count(passage?.message, 1);
    this.rows[row] = passage;
    this.items[row] = undefined;
    this.times[row] = passage?.facets.timestamp ?? NaN;
  }

  #noteUnit(unit: Unit, rows: number[]): void {
    for (const item of itemsOf(rows, this.rows)) for (const row of rowsOf(item)) this.items[row] = item;
    if (rows.length > 0) this.units.set(unit, rows);
    else this.units.delete(unit);
  }

  #check(row: number): void {
    const { text, textHash } = this.rows[row]!;
    const terms = tokenize(text);
    const isSame = digest(text) === textHash && terms.length === this.postings.lengths[row] &&
      terms.every((term) => term === "" || this.postings.holdersOf(term) > 0);
    if (!isSame) throw new Error("its passages are read another way");
  }
}
