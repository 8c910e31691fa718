import type { Embedder } from "../../providers/models/embedder.ts";
import { KeyedQueue } from "../../support/keyed_queue.ts";
import { withRoom } from "../index/arrays.ts";
import type { Passage } from "../index/passages.ts";
import { VectorRecord } from "./vector_record.ts";
import type { VectorStore } from "./vector_store.ts";
import type { VectorTable } from "./vector_table.ts";

const EMBEDDING_BATCH = 32;

/** Where an index gets the vectors that it lacks, and leaves those that it makes. */
export interface VectorSupply {
  embedder: Pick<Embedder, "encodePassages">;
  store: VectorStore;
  save(records: readonly VectorRecord[]): Promise<void>;
}

/** Links an index's rows to their vectors, and gets those that are missing. */
export class PassageVectors {
  /** By row: its slot in the table, or -1. */
  slots = new Int32Array([-1]);
  readonly #unembedded = new Set<number>();
  readonly #batches = new KeyedQueue();

  constructor(
    private readonly rows: readonly (Passage | undefined)[],
    readonly table: VectorTable,
    readonly supply: VectorSupply,
  ) {}

  get missing(): number {
    return this.#unembedded.size;
  }

  /** Notes that a row came or went. */
  link(row: number): void {
    const passage = this.rows[row];
    this.slots = withRoom(this.slots, row + 1);
    this.slots[row] = (passage && this.table.slotOf(passage.textHash)) ?? -1;
    if (passage && this.slots[row] < 0) this.#unembedded.add(row);
    else this.#unembedded.delete(row);
  }

  vectorOf(row: number): Float32Array | undefined {
    return this.slots[row] < 0 ? undefined : this.table.vectorAt(this.slots[row]);
  }

  /** Gives some of the passages that lack a vector theirs: from the store if it has any, or else a batch anew. */
  embedSome(): Promise<void> {
    return this.#batches.run("", async () => {
      if (this.#unembedded.size === 0) return;
      const { table, supply: { store } } = this;
      const { width } = table;
      const wanted = this.#unembedded.values().map((row) => this.rows[row]!.textHash);
      const wasStored = await table.add(await store.fetch(wanted, width)) > 0;
      const rows = wasStored ? this.#unembedded : await this.#embedBatch();
      for (const row of width === table.width ? rows : this.rows.keys()) this.link(row);
    });
  }

  /** Those of the records that a passage is waiting for. */
  awaited(records: readonly VectorRecord[]): VectorRecord[] {
    const unseen = new Set(records.map(({ textHash }) => textHash));
    for (const row of this.#unembedded) if (unseen.delete(this.rows[row]!.textHash) && unseen.size === 0) break;
    return records.filter(({ textHash }) => !unseen.has(textHash));
  }

  /** Returns the rows that now have a vector to be linked to. */
  async #embedBatch(): Promise<number[]> {
    const { table, supply: { embedder, save } } = this;
    const texts = new Map<string, string>();
    const rows = this.#unembedded.values().take(EMBEDDING_BATCH).toArray();
    for (const row of rows) {
      const { text, textHash } = this.rows[row]!;
      if (table.slotOf(textHash) === undefined) texts.set(textHash, text);
    }
    if (texts.size === 0) return rows;
    const encodings = await embedder.encodePassages([...texts.values()]);
    const width = encodings.find((encoding) => encoding !== null)?.vector.length ?? table.width;
    const refused = { vector: new Float32Array(width), wordSigns: new Int32Array(0) };
    const records = [...texts.keys()].map((hash, at) => VectorRecord.of(hash, encodings[at] ?? refused));
    await save(records);
    await table.add(records);
    return rows;
  }
}
