import type { Embedder } from "../../providers/models/embedder.ts";
import { KeyedQueue } from "../../support/keyed_queue.ts";
import { scratch, withRoom } from "../index/arrays.ts";
import type { Passage } from "../index/passages.ts";
import { statementsOf } from "../index/sentences.ts";
import { SignProbe } from "./sign_probe.ts";
import { VectorRecord } from "./vector_record.ts";
import type { VectorStore } from "./vector_store.ts";
import type { VectorTable } from "./vector_table.ts";

const EMBEDDING_BATCH = 32;
/**
 * Statements are scanned for this many rows, or this share if that is more: those that are closest as a whole. They
 * are most of the vectors, and a statement that stands out from so many lifts its passage too.
 */
const ROWS_WITH_STATEMENTS = 5000;
const CLOSEST_SHARE = 0.05;
const SAMPLE = 512;

const scratchDifferences = scratch(new Int32Array(0));

/** Where an index gets the vectors that it lacks, and leaves those that it makes. */
export interface VectorSupply {
  embedder: Pick<Embedder, "encodePassages">;
  store: VectorStore;
  save(records: readonly VectorRecord[]): Promise<void>;
}

/**
 * Orama's vector index for an owner, in place of its own, which keeps floats and compares them all. It links rows to
 * their int8 vectors, scans those, and gets the ones that are missing.
 */
export class PassageVectors {
  /** By row: its slot in the table, or -1. */
  slots = new Int32Array([-1]);
  /** By row: the signs of its vector. In the table they lie among the statements', which a scan would have to read past. */
  #signs = new Int32Array(0);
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

  lacksAny(matters: (passage: Passage) => boolean): boolean {
    return this.#unembedded.values().some((row) => matters(this.rows[row]!));
  }

  add(row: number): void {
    this.#link(row);
  }

  remove(row: number): void {
    this.#link(row, null);
  }

  /** Vectors have a store of their own, and stay out of Orama's snapshot. */
  toJSON(): null {
    return null;
  }

  /** Writes each row's rough likeness to a vector, by its closest statement: from 1 to 2, where it has a vector. */
  scan(vector: Float32Array, agreements: Float32Array): void {
    const { slots, table: { signs, signStride, statementCounts } } = this;
    const probe = new SignProbe(vector, signStride);
    const { length } = agreements;
    const perDifference = 1 / (probe.counted + 1);
    const differences = scratchDifferences(length, 0);
    probe.compare(this.#signs = withRoom(this.#signs, length * signStride), 0, length, differences);
    const bar = mostDifferences(differences, Math.max(CLOSEST_SHARE, ROWS_WITH_STATEMENTS / length));
    for (let row = 1; row < length; row++) {
      const slot = slots[row];
      if (slot < 0) continue;
      let fewest = differences[row];
      if (fewest <= bar && statementCounts[slot] > 0) {
        fewest = Math.min(fewest, probe.fewest(signs, (slot + 1) * signStride, statementCounts[slot]));
      }
      agreements[row] = 2 - fewest * perDifference;
    }
  }

  #link(row: number, passage: Passage | null | undefined = this.rows[row]): void {
    this.#deferred.delete(row);
    this.slots = withRoom(this.slots, row + 1);
    this.slots[row] = (passage && this.table.slotOf(passage.textHash)) ?? -1;
    if (passage && this.slots[row] < 0) this.#unembedded.add(row);
    else this.#unembedded.delete(row);
    if (this.slots[row] >= 0) this.#copySigns(row);
  }

  #copySigns(row: number): void {
    const { signs, signStride } = this.table;
    const [from, to] = [this.slots[row] * signStride, row * signStride];
    this.#signs = withRoom(this.#signs, to + signStride);
    for (let at = 0; at < signStride; at++) this.#signs[to + at] = signs[from + at];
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
      for (const row of width === table.width ? rows : this.rows.keys()) this.#link(row);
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

/** About the most differences that the closest `share` of the rows have. */
function mostDifferences(differences: Int32Array, share: number): number {
  if (share >= 1) return Infinity;
  const sample = Int32Array.from(
    { length: SAMPLE },
    (_, at) => differences[Math.floor(at * differences.length / SAMPLE)],
  );
  return sample.sort()[Math.floor(SAMPLE * share)];
}
