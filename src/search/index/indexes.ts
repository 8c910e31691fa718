import { type Owner, ownerKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import type { Embedder } from "../../providers/models/embedder.ts";
import type { MemoryReader } from "../../store/reader.ts";
import type { Folders } from "../../store/root/folders.ts";
import { locksFor } from "../../store/root/owner_locks.ts";
import type { Database } from "../../store/sql/database.ts";
import type { Clock } from "../../support/clock.ts";
import type { Job } from "../jobs.ts";
import type { Searcher } from "../retrieve.ts";
import type { KeyedQueue } from "../../support/keyed_queue.ts";
import type { VectorRecord } from "../vectors/vector_record.ts";
import type { VectorBackend, VectorStore } from "../vectors/vector_store.ts";
import { VectorTable } from "../vectors/vector_table.ts";
import { OwnerIndex } from "./owner_index.ts";

const SCRUBBED = "scrubbed";

export interface IndexesParts<Jobs> {
  jobs: Jobs;
  clock: Clock;
  database: Database;
  folders: Folders;
  reader: MemoryReader;
  embedder: Embedder;
  backend: VectorBackend;
}

/** Owners' indexes. Each lives as long as the reader keeps its owner's memory, so one budget covers both. */
export class Indexes<Jobs extends Record<keyof Jobs, Job> = object> {
  readonly backend: VectorBackend;
  readonly #indexes = new WeakMap<OwnerMemory, Promise<OwnerIndex>>();
  /** One writer to each owner's store, among all nodes. */
  readonly #writers: KeyedQueue;

  constructor(private readonly parts: IndexesParts<Jobs>) {
    this.backend = parts.backend;
    this.#writers = locksFor(parts, "vectors");
    parts.database.listen(SCRUBBED, (key) => parts.reader.evict(key));
  }

  /** The owner's index with every change so far. Its newest passages may still lack vectors. */
  async open(owner: Owner): Promise<OwnerIndex> {
    const memory = await this.parts.reader.open(owner);
    let opening = this.#indexes.get(memory);
    if (!opening) {
      opening = this.#create(memory);
      opening.catch(() => this.#indexes.delete(memory));
      this.#indexes.set(memory, opening);
    }
    const index = await opening;
    await index.update();
    return index;
  }

  /** Runs a job on the owner's index. */
  async run<Name extends keyof Jobs>(
    name: Name,
    owner: Owner,
    request: Parameters<Jobs[Name]>[1],
  ): Promise<Awaited<ReturnType<Jobs[Name]>>> {
    const answer = await this.parts.jobs[name](await this.searcherOf(owner), structuredClone(request));
    return structuredClone(answer) as Awaited<ReturnType<Jobs[Name]>>;
  }

  async searcherOf(owner: Owner): Promise<Searcher> {
    const { embedder, clock, reader: { zone } } = this.parts;
    return { index: await this.open(owner), embedder, now: clock.now(), zone };
  }

  /** Once this resolves, neither disk nor memory holds anything of the owner's passages that are gone. */
  scrub(owner: Owner): Promise<void> {
    const key = ownerKey(owner);
    return this.#writers.run(key, async () => {
      const { rows, supply: { store } } = await this.open(owner);
      this.parts.reader.evict(key);
      this.parts.database.notify(SCRUBBED, key);
      await store.keepOnly(new Set(rows.flatMap((passage) => passage?.textHash ?? [])));
      // A search may have read the store again meanwhile.
      this.parts.reader.evict(key);
    });
  }

  async #create(memory: OwnerMemory): Promise<OwnerIndex> {
    const store = this.backend.storeOf(ownerKey(memory.owner));
    const vectors = new VectorTable();
    await vectors.add(await store.atHand());
    const save = (records: readonly VectorRecord[]): Promise<void> => this.#save(memory.owner, store, records);
    return new OwnerIndex(memory, vectors, { embedder: this.parts.embedder, store, save });
  }

  /** Looks at the owner again under the lock, since a text may have been erased while it was being embedded. */
  #save(owner: Owner, store: VectorStore, records: readonly VectorRecord[]): Promise<void> {
    return this.#writers.run(ownerKey(owner), async () => {
      const awaited = (await this.open(owner)).meaning.awaited(records);
      if (awaited.length > 0) await store.save(awaited);
    });
  }
}
