import { type Owner, ownerKey } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import type { Embedder } from "../models/embedder.ts";
import type { Folders } from "../store/folders.ts";
import type { MemoryReader } from "../store/reader.ts";
import { KeyedQueue } from "../support/keyed_queue.ts";
import { OwnerIndex } from "./owner_index.ts";
import { VectorFile } from "./vector_file.ts";

/** Owners' indexes. Each lives as long as the reader keeps its owner's memory, so one budget covers both. */
export class Indexes {
  readonly #indexes = new WeakMap<OwnerMemory, Promise<OwnerIndex>>();

  /** The vector file that each owner's newest index writes to. An evicted index may still be finishing a batch. */
  readonly #writers = new Map<string, WeakRef<VectorFile>>();
  readonly #forget = new FinalizationRegistry<string>((key) =>
    this.#writers.get(key)?.deref() ?? this.#writers.delete(key)
  );
  readonly #fileJobs = new KeyedQueue();

  constructor(
    private readonly reader: MemoryReader,
    private readonly folders: Folders,
    private readonly embedder: Embedder,
  ) {}

  /** The owner's index with every change so far. Its newest passages may still lack vectors. */
  async open(owner: Owner): Promise<OwnerIndex> {
    const memory = await this.reader.open(owner);
    let opening = this.#indexes.get(memory);
    if (!opening) {
      opening = this.#openVectors(ownerKey(owner)).then((vectors) => new OwnerIndex(memory, vectors, this.embedder));
      opening.catch(() => this.#indexes.delete(memory));
      this.#indexes.set(memory, opening);
    }
    const index = await opening;
    await index.update();
    return index;
  }

  /** The vector of each message of a cell (of a long one's first chunk), by message id. */
  async vectorsOfCell(owner: Owner, cellId: string): Promise<Map<string, Float32Array>> {
    const index = await this.open(owner);
    const rows = (): number[] => index.units.get(`cell:${cellId}`) ?? [];
    while (rows().some((row) => !index.vectorOf(row))) await index.embedSome();
    return new Map(rows().toReversed().map((row) => [index.rows[row]!.id, index.vectorOf(row)!]));
  }

  /** Looks up the vector of a record's first passage. It waits for those of `wanted`, unless the embedder fails. */
  async vectorsOfRecords(
    owner: Owner,
    kind: "episode" | "agent_case",
    wanted: readonly string[],
  ): Promise<(id: string) => Float32Array | undefined> {
    const index = await this.open(owner);
    const rowOf = (id: string): number | undefined => index.units.get(`${kind}:${id}`)?.[0];
    const vectorOf = (id: string): Float32Array | undefined => index.vectorOf(rowOf(id) ?? 0);
    const isMissing = (id: string): boolean => rowOf(id) !== undefined && !vectorOf(id);
    while (wanted.some(isMissing) && index.missingVectors > 0) {
      if (await index.embedSome().catch(() => null) === null) break;
    }
    return vectorOf;
  }

  /** Once this resolves, neither disk nor memory holds anything of the owner's passages that are gone. */
  async scrub(owner: Owner): Promise<void> {
    const key = ownerKey(owner);
    const { rows, vectors } = await this.open(owner);
    await this.#fileJobs.run(key, () => {
      this.#writers.get(key)?.deref()?.retire();
      this.reader.evict(key);
      return vectors.keepOnly(new Set(rows.flatMap((passage) => passage?.textHash ?? [])));
    });
  }

  #openVectors(key: string): Promise<VectorFile> {
    return this.#fileJobs.run(key, async () => {
      this.#writers.get(key)?.deref()?.retire();
      const vectors = await VectorFile.open(this.folders.cacheOf(key), this.embedder.id);
      this.#writers.set(key, new WeakRef(vectors));
      this.#forget.register(vectors, key);
      return vectors;
    });
  }
}
