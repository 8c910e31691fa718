import type { VectorRecord } from "./vector_record.ts";

/** Where one owner's vectors from one embedder are kept, for this node and the others. */
export interface VectorStore {
  /** Why it cannot be used just now, if it depends on a service. */
  readonly problem?: string | null;
  /** What can be had at once, without depending on a service. */
  atHand(): Promise<VectorRecord[]>;
  /** Looks for at least the first batch of these texts, and may return others. `width` is 0 until one is known. */
  fetch(textHashes: Iterable<string>, width: number): Promise<VectorRecord[]>;
  /** This and `keepOnly` are called by one writer at a time. */
  save(records: readonly VectorRecord[]): Promise<void>;
  /** Also drops what other embedders made. */
  keepOnly(textHashes: ReadonlySet<string>): Promise<void>;
  /** The cosines of the closest texts, by hash, if the store can search. */
  nearest?(vector: Float32Array, count: number): Promise<Map<string, number>>;
}

export interface VectorBackend extends AsyncDisposable {
  /** Changes when vectors would have to be stored again. */
  readonly id: string;
  /** Why it cannot be used just now, or null. */
  readonly problem: string | null;
  storeOf(ownerKey: string): VectorStore;
}
