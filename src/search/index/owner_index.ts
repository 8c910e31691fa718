import { type AnyOrama, components, create, insert, remove } from "@orama/orama";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { KeyedQueue } from "../../support/keyed_queue.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { Speakers } from "../ranking/speakers.ts";
import { type Item, itemsOf, rowsOf } from "../ranking/threads.ts";
import { PassageVectors, type VectorSupply } from "../vectors/passage_vectors.ts";
import type { VectorTable } from "../vectors/vector_table.ts";
import { allUnits, type Passage, passagesOf, type Unit, unitsTouchedBy } from "./passages.ts";
import { Postings } from "./postings.ts";
import { tokenize } from "./tokenizer.ts";

/** One owner's passages, by row, with their terms and vectors. It follows the memory that it was made from. */
export class OwnerIndex {
  /** A removed passage leaves a hole. Row 0 is never used. */
  readonly rows: (Passage | undefined)[] = [undefined];
  /** Each unit's rows in the order in which they were said. */
  readonly units = new Map<Unit, number[]>();
  readonly postings: Postings = new Postings((row) => this.rows[row]?.message ? this.times[row] : NaN);
  readonly speakers = new Speakers();
  /** By row: the item that it is a chunk of, and when that was said. */
  readonly items: (Item | undefined)[] = [undefined];
  readonly times: number[] = [NaN];
  readonly meaning: PassageVectors;
  readonly #jobs = new KeyedQueue();
  readonly #orama: AnyOrama;
  #stale: Set<Unit>;
  #updating = 0;
  #liveRows = 0;

  constructor(readonly memory: OwnerMemory, readonly vectors: VectorTable, readonly supply: VectorSupply) {
    this.meaning = new PassageVectors(this.rows, vectors, supply);
    this.#stale = allUnits(memory);
    memory.onChange((kindName, record) =>
      unitsTouchedBy(memory, kindName, record).forEach((unit) => this.#stale.add(unit))
    );
    this.#orama = create({
      schema: { text: "string" },
      sort: { enabled: false },
      components: {
        tokenizer: { language: "any", normalizationCache: new Map(), tokenize },
        // Orama's own postings are quadratic in a passage's length and give no dense scores.
        index: {
          ...components.index.createIndex(),
          insert: (_self, _data, _property, _id, row, text) => this.postings.add(row, tokenize(text as string)),
          remove: (_self, _data, _property, _id, row, text) => {
            this.postings.remove(row, tokenize(text as string));
            return true;
          },
        },
      },
    });
  }

  /** How many passages it holds. */
  get size(): number {
    return this.#liveRows;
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
    return Math.max(this.rows.length, this.vectors.size) > 2 * this.#liveRows + 64;
  }

  async update(): Promise<void> {
    if (this.#stale.size === 0 && this.#updating === 0) return;
    this.#updating++;
    await this.#jobs.run("update", () => {
      const stale = this.#stale;
      this.#stale = new Set();
      return forEachPaced(stale, (unit) => this.#rebuild(unit));
    }).finally(() => {
      this.postings.settle();
      this.#updating--;
    });
  }

  embedSome(): Promise<void> {
    return this.meaning.embedSome();
  }

  vectorOf(row: number): Float32Array | undefined {
    return this.meaning.vectorOf(row);
  }

  #rebuild(unit: Unit): void {
    const before = this.units.get(unit) ?? [];
    for (const row of before) this.speakers.count(this.rows[row]!.message, -1);
    const reusable = Map.groupBy(before, (row) => this.rows[row]!.textHash);
    const rows = passagesOf(this.memory, unit).map((passage) => {
      const kept = reusable.get(passage.textHash)?.shift();
      const row = kept ?? this.rows.length;
      this.rows[row] = passage;
      this.items[row] = undefined;
      this.times[row] = passage.facets.timestamp ?? NaN;
      this.speakers.count(passage.message, 1);
      if (kept === undefined) {
        insert(this.#orama, { id: String(row), text: passage.text });
        this.#liveRows++;
        this.meaning.link(row);
      }
      return row;
    });
    for (const row of [...reusable.values()].flat()) {
      remove(this.#orama, String(row));
      this.rows[row] = this.items[row] = undefined;
      this.times[row] = NaN;
      this.#liveRows--;
      this.meaning.link(row);
    }
    for (const item of itemsOf(rows, this.rows)) for (const row of rowsOf(item)) this.items[row] = item;
    if (rows.length > 0) this.units.set(unit, rows);
    else this.units.delete(unit);
  }
}
