import { type Owner, ownerKey } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import type { Embedder } from "../models/embedder.ts";
import type { Folders } from "../store/folders.ts";
import type { MemoryReader } from "../store/reader.ts";
import { OwnerIndex } from "./owner_index.ts";
import { VectorFile } from "./vector_file.ts";

/** Owners' indexes. Each lives as long as the reader keeps its owner's memory, so one budget covers both. */
export class Indexes {
  readonly #indexes = new WeakMap<OwnerMemory, Promise<OwnerIndex>>();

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
      opening = VectorFile.open(this.folders.cacheOf(ownerKey(owner)), this.embedder.id)
        .then((vectors) => new OwnerIndex(memory, vectors, this.embedder));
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

  /** Drops the vectors of texts that are gone, and lets the index be built afresh. */
  async compact(index: OwnerIndex): Promise<void> {
    await index.vectors.keepOnly(new Set(index.rows.flatMap((passage) => passage?.textHash ?? [])));
    this.reader.evict(ownerKey(index.memory.owner));
  }
}
