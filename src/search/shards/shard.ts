import { type Owner, ownerKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import type { Encoding } from "../../providers/models/encoding.ts";
import { MemoryBudget } from "../../store/memory_budget.ts";
import { MemoryReader } from "../../store/reader.ts";
import { Folders } from "../../store/root/folders.ts";
import { OwnerLocks } from "../../store/root/owner_locks.ts";
import { unavailable } from "../../support/errors.ts";
import { KeyedQueue } from "../../support/keyed_queue.ts";
import { OwnerIndex } from "../index/owner_index.ts";
import type { Job } from "../jobs.ts";
import type { Searcher } from "../retrieve.ts";
import type { VectorRecord } from "../vectors/vector_record.ts";
import { openVectorBackend, type VectorBackend, type VectorStore } from "../vectors/vector_store.ts";
import { VectorTable } from "../vectors/vector_table.ts";
import type { ShardHost, ShardSetup, Ticket } from "./protocol.ts";

/** Parsed records with their index and vectors take about this many bytes of memory for each byte of markdown. */
const MEMORY_PER_BYTE = 6;

/** Some of the owners' indexes. Each lives as long as the reader keeps its owner's memory, so one budget covers both. */
export class Shard {
  readonly #host: ShardHost;
  readonly #folders: Folders;
  readonly #reader: MemoryReader;
  readonly #indexes = new WeakMap<OwnerMemory, Promise<OwnerIndex>>();
  /** One writer to each owner's vectors and snapshot, among all nodes. */
  readonly #writers: KeyedQueue;
  #opening: Promise<VectorBackend> | undefined;
  #backend: VectorBackend | undefined;
  #notedProblem: string | null = null;
  #isClosed = false;

  constructor(
    private readonly setup: ShardSetup,
    private readonly jobs: Record<string, Job>,
    connect: (shard: Shard) => ShardHost,
  ) {
    this.#host = connect(this);
    const folders = this.#folders = new Folders(setup.root, setup.isShared);
    this.#writers = setup.isShared ? new OwnerLocks(folders, "vectors") : new KeyedQueue();
    this.#reader = new MemoryReader({
      feed: this.#host,
      folders,
      zone: setup.settings.memory.timezone,
      budget: new MemoryBudget(setup.budget, setup.seat),
      memoryPerByte: MEMORY_PER_BYTE,
    });
  }

  async run(name: string, owner: Owner, ticket: Ticket, request: unknown): Promise<unknown> {
    return await this.#usingBackend(this.jobs[name](await this.searcherOf(owner, ticket), request as never));
  }

  async searcherOf(owner: Owner, { id, version, now, embedder: traits }: Ticket): Promise<Searcher> {
    const embedder = {
      ...traits,
      encodeQuery: async (text: string): Promise<Encoding> => {
        const reply = await this.#host.encodeQuery(id, text);
        Object.assign(embedder, reply.embedder);
        if (!reply.encoding) throw new Error(`Cannot embed: ${embedder.problem}`);
        return reply.encoding;
      },
    };
    return { index: await this.#open(owner, version), embedder, now, zone: this.#reader.zone };
  }

  /** How many of the owner's passages lack a vector. */
  async missingVectors(owner: Owner): Promise<number> {
    return (await this.#open(owner)).missingVectors;
  }

  /** Gets a batch of the owner's missing vectors, and says how many are left. */
  async embedSome(owner: Owner): Promise<number> {
    const index = await this.#open(owner);
    await this.#usingBackend(index.embedSome());
    return index.missingVectors;
  }

  /** Whether the owner's index is mostly holes, so that a new one would be smaller and quicker. */
  async isWornOut(owner: Owner): Promise<boolean> {
    return (await this.#open(owner)).isWornOut;
  }

  /** Once this resolves, neither disk nor this thread holds anything of the owner's passages that are gone. */
  scrub(owner: Owner): Promise<void> {
    const key = ownerKey(owner);
    return this.#write(key, async () => {
      const { rows, supply: { store } } = await this.#open(owner);
      this.#reader.evict(key);
      await this.#usingBackend(store.keepOnly(new Set(rows.flatMap((passage) => passage?.textHash ?? []))));
      // A search may have read the store again meanwhile.
      this.#reader.evict(key);
    });
  }

  /** Without a key, every owner. */
  evict(key?: string): void {
    if (key === undefined) this.#reader.evictAll();
    else this.#reader.evict(key);
  }

  /** Resolves when it will write no more. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#backend?.[Symbol.asyncDispose]();
    await this.#writers.drained();
    this.#reader.evictAll();
  }

  /** The owner's index with every change so far. Its newest passages may still lack vectors. */
  async #open(owner: Owner, version?: number): Promise<OwnerIndex> {
    const memory = await this.#reader.open(owner, version);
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

  async #create(memory: OwnerMemory): Promise<OwnerIndex> {
    const { settings, embedderId } = this.setup;
    this.#backend = await (this.#opening ??= openVectorBackend(settings, this.#folders, embedderId));
    const store = this.#backend.storeOf(ownerKey(memory.owner));
    const vectors = new VectorTable();
    await vectors.add(await store.atHand());
    const save = (records: readonly VectorRecord[]): Promise<void> => this.#saveVectors(memory.owner, store, records);
    return new OwnerIndex(memory, vectors, { embedder: this.#host, store, save });
  }

  /** Looks at the owner again under the lock, since a text may have been erased while it was being embedded. */
  #saveVectors(owner: Owner, store: VectorStore, records: readonly VectorRecord[]): Promise<void> {
    return this.#write(ownerKey(owner), async () => {
      const awaited = (await this.#open(owner)).meaning.awaited(records);
      if (awaited.length > 0) await store.save(awaited);
    });
  }

  #write(key: string, work: () => Promise<void>): Promise<void> {
    return this.#writers.run(
      key,
      () => this.#isClosed ? Promise.reject(unavailable("The server is stopping")) : work(),
    );
  }

  /** Tells the host if the work showed that the backend has gone away or come back. */
  async #usingBackend<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } finally {
      const problem = this.#backend?.problem ?? null;
      if (problem !== this.#notedProblem) await this.#host.noteBackendProblem(this.#notedProblem = problem);
    }
  }
}
