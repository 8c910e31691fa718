import type { Embedder } from "../../providers/models/embedder.ts";
import { KeyedQueue } from "../../support/keyed_queue.ts";
import { withRoom } from "../index/arrays.ts";
import type { Passage } from "../index/passages.ts";
import { statementsOf } from "../index/sentences.ts";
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
  /** Those of them that the embedder has put off, since it lacks the model for their language. */
  readonly #deferred = new Set<number>();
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
    this.#deferred.delete(row);
    this.slots = withRoom(this.slots, row + 1);
    this.slots[row] = (passage && this.table.slotOf(passage.textHash)) ?? -1;
    if (passage && this.slots[row] < 0) this.#unembedded.add(row);
    else this.#unembedded.delete(row);
  }

  vectorOf(row: number): Float32Array | undefined {
    return this.slots[row] < 0 ? undefined : this.table.vectorAt(this.slots[row]);
  }

  /**
   * Gives some of the passages that lack a vector theirs: from the store if it has any, or else a batch anew. Rejects
   * when none that is left can have one yet.
   */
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
    const isRetry = this.#deferred.size === this.#unembedded.size;
    const rows = this.#unembedded.values().filter((row) => isRetry || !this.#deferred.has(row))
      .take(isRetry ? 1 : EMBEDDING_BATCH).toArray();
    const lacking = rows.map((row) => this.rows[row]!).filter(({ textHash }) => table.slotOf(textHash) === undefined);
    const passages = [...new Map(lacking.map((passage) => [passage.textHash, passage])).values()];
    if (passages.length === 0) return rows;
    const encodings = await embedder.encodePassages(passages.map(({ text }) => text), passages.map(statementsOf));
    if (isRetry && encodings[0] === undefined) throw new Error("Cannot embed: a model for the language is missing");
    if (isRetry) this.#deferred.clear();
    const width = encodings.find(Boolean)?.vector.length ?? table.width;
    const refused = { vector: new Float32Array(width), wordSigns: new Int32Array(0) };
    const records = passages.flatMap(({ textHash }, at) =>
      encodings[at] === undefined ? [] : VectorRecord.of(textHash, encodings[at] ?? refused)
    );
    await save(records);
    await table.add(records);
    const isWaiting = (row: number): boolean =>
      this.#unembedded.has(row) && table.slotOf(this.rows[row]!.textHash) === undefined;
    for (const row of rows.filter(isWaiting)) this.#deferred.add(row);
    return rows.filter((row) => !this.#deferred.has(row));
  }
}
