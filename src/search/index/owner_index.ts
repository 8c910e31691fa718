import { type AnyOrama, components, create, insert, remove } from "@orama/orama";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import type { Embedder } from "../../providers/models/embedder.ts";
import { KeyedQueue } from "../../support/keyed_queue.ts";
import { forEachPaced } from "../../support/pacing.ts";
import { Speakers } from "../ranking/speakers.ts";
import { type Item, itemsOf, rowsOf } from "../ranking/threads.ts";
import { VectorRecord } from "../vectors/vector_record.ts";
import type { VectorStore } from "../vectors/vector_store.ts";
import type { VectorTable } from "../vectors/vector_table.ts";
import { withRoom } from "./arrays.ts";
import { allUnits, type Passage, passagesOf, type Unit, unitsTouchedBy } from "./passages.ts";
import { Postings } from "./postings.ts";
import { tokenize } from "./tokenizer.ts";

const EMBEDDING_BATCH = 32;

/** Where an index gets the vectors that it lacks, and leaves those that it makes. */
export interface VectorSupply {
  embedder: Embedder;
  store: VectorStore;
  save(records: readonly VectorRecord[]): Promise<void>;
}

/** One owner's passages, by row, with their terms and vectors. It follows the memory that it was made from. */
export class OwnerIndex {
  /** A removed passage leaves a hole. Row 0 is never used. */
  readonly rows: (Passage | undefined)[] = [undefined];
  /** Each unit's rows in the order in which they were said. */
  readonly units = new Map<Unit, number[]>();
  readonly postings: Postings = new Postings((row) => this.rows[row]?.message ? this.times[row] : NaN);
  readonly speakers = new Speakers();
  /** By row: the item that it is a chunk of, when that was said, and its slot in `vectors` or -1. */
  readonly items: (Item | undefined)[] = [undefined];
  readonly times: number[] = [NaN];
  slots = new Int32Array([-1]);
  readonly #unembedded = new Set<number>();
  readonly #jobs = new KeyedQueue();
  readonly #orama: AnyOrama;
  #stale: Set<Unit>;
  #updating = 0;
  #liveRows = 0;

  constructor(readonly memory: OwnerMemory, readonly vectors: VectorTable, readonly supply: VectorSupply) {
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

  get missingVectors(): number {
    return this.#unembedded.size;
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

  /** Gives some of the passages that lack a vector theirs: from the store if it has any, or else a batch anew. */
  embedSome(): Promise<void> {
    return this.#jobs.run("embed", async () => {
      if (this.#unembedded.size === 0) return;
      const { vectors, supply: { store } } = this;
      const { width } = vectors;
      const wanted = this.#unembedded.values().map((row) => this.rows[row]!.textHash);
      const wasStored = await vectors.add(await store.fetch(wanted, width)) > 0;
      const rows = wasStored ? this.#unembedded : await this.#embedBatch();
      for (const row of width === vectors.width ? rows : this.rows.keys()) this.#link(row);
    });
  }

  /** Those of the records that a passage is waiting for. */
  awaited(records: readonly VectorRecord[]): VectorRecord[] {
    const unseen = new Set(records.map(({ textHash }) => textHash));
    for (const row of this.#unembedded) if (unseen.delete(this.rows[row]!.textHash) && unseen.size === 0) break;
    return records.filter(({ textHash }) => !unseen.has(textHash));
  }

  vectorOf(row: number): Float32Array | undefined {
    return this.slots[row] < 0 ? undefined : this.vectors.vectorAt(this.slots[row]);
  }

  /** Returns the rows that now have a vector to be linked to. */
  async #embedBatch(): Promise<number[]> {
    const { vectors, supply: { embedder, save } } = this;
    const texts = new Map<string, string>();
    const rows = this.#unembedded.values().take(EMBEDDING_BATCH).toArray();
    for (const row of rows) {
      const { text, textHash } = this.rows[row]!;
      if (vectors.slotOf(textHash) === undefined) texts.set(textHash, text);
    }
    if (texts.size === 0) return rows;
    const encodings = await embedder.encodePassages([...texts.values()]);
    const width = encodings.find((encoding) => encoding !== null)?.vector.length ?? vectors.width;
    const refused = { vector: new Float32Array(width), wordSigns: new Int32Array(0) };
    const records = [...texts.keys()].map((hash, at) => VectorRecord.of(hash, encodings[at] ?? refused));
    await save(records);
    await vectors.add(records);
    return rows;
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
        this.#link(row);
      }
      return row;
    });
    for (const row of [...reusable.values()].flat()) {
      remove(this.#orama, String(row));
      this.rows[row] = this.items[row] = undefined;
      this.times[row] = NaN;
      this.#liveRows--;
      this.#link(row);
    }
    for (const item of itemsOf(rows, this.rows)) for (const row of rowsOf(item)) this.items[row] = item;
    if (rows.length > 0) this.units.set(unit, rows);
    else this.units.delete(unit);
  }

  #link(row: number): void {
    const passage = this.rows[row];
    this.slots = withRoom(this.slots, row + 1);
    this.slots[row] = (passage && this.vectors.slotOf(passage.textHash)) ?? -1;
    if (passage && this.slots[row] < 0) this.#unembedded.add(row);
    else this.#unembedded.delete(row);
  }
}
