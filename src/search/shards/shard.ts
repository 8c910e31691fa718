import pLimit from "p-limit";
import { type Owner, ownerKey, ownerOfKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import type { Encoding } from "../../providers/models/encoding.ts";
import { MemoryBudget } from "../../store/memory_budget.ts";
import { MemoryReader } from "../../store/reader.ts";
import { Folders } from "../../store/root/folders.ts";
import { OwnerLocks } from "../../store/root/owner_locks.ts";
import { Debouncer } from "../../support/debouncer.ts";
import { messageOf, unavailable } from "../../support/errors.ts";
import { KeyedQueue } from "../../support/keyed_queue.ts";
import { log } from "../../support/log.ts";
import { OwnerIndex } from "../index/owner_index.ts";
import { SnapshotFile } from "../index/snapshot.ts";
import type { Job } from "../jobs.ts";
import type { Searcher } from "../retrieve.ts";
import type { VectorSupply } from "../vectors/passage_vectors.ts";
import type { VectorRecord } from "../vectors/vector_record.ts";
import { openVectorBackend } from "../vectors/backends.ts";
import type { VectorBackend, VectorStore } from "../vectors/vector_store.ts";
import { VectorTable } from "../vectors/vector_table.ts";
import type { ShardHost, ShardSetup, Ticket } from "./protocol.ts";

/** Parsed records with their index and vectors take about this many bytes of memory for each byte of markdown. */
const MEMORY_PER_BYTE = 7;
/** A snapshot is written whole, so it waits until its owner has been idle for some tens of times what that takes. */
const SAVE_AFTER_MS = 2000;
const SAVE_AFTER_MS_PER_ROW = 0.2;
const SAVE_AT_CLOSE_MS = 3000;
/** The budget cannot drop an owner who is being loaded. More than one, so that a large owner holds up nobody. */
export const LOADS_AT_ONCE = 4;

/** Some of the owners' indexes. Each lives as long as the reader keeps its owner's memory, so one budget covers both. */
export class Shard {
  readonly #host: ShardHost;
  readonly #folders: Folders;
  readonly #reader: MemoryReader;
  #indexes = new WeakMap<OwnerMemory, Promise<OwnerIndex>>();
  /** During a rebuild, searches go to an owner's former index until the new one has its vectors. */
  #former = new WeakMap<OwnerMemory, Promise<OwnerIndex>>();
  /** One writer to each owner's vectors and snapshot, among all nodes. */
  readonly #writers: KeyedQueue;
  readonly #surpriseMarks = new WeakMap<OwnerMemory, number>();
  readonly #loads = new KeyedQueue();
  readonly #limitLoads = pLimit(LOADS_AT_ONCE);
  readonly #unsaved = new Debouncer((key) => this.#saveSnapshot(key));
  #opening: Promise<VectorBackend> | undefined;
  #backend: VectorBackend | undefined;
  #notedProblem: string | null = null;
  #isClosing = false;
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

  async searcherOf(owner: Owner, { id, version, surpriseMark, now, embedder: traits }: Ticket): Promise<Searcher> {
    const embedder = {
      ...traits,
      encodeQuery: async (text: string): Promise<Encoding> => {
        const reply = await this.#host.encodeQuery(id, text);
        Object.assign(embedder, reply.embedder);
        if (!reply.encoding) throw new Error(`Cannot embed: ${embedder.problem}`);
        return reply.encoding;
      },
    };
    const index = await this.#open(owner, version, this.#former);
    if (surpriseMark > (this.#surpriseMarks.get(index.memory) ?? 0)) {
      await this.#reader.openChecked(owner);
      await index.update();
      this.#surpriseMarks.set(index.memory, surpriseMark);
    }
    return { index, embedder, now, zone: this.#reader.zone };
  }

  /** How many of the owner's passages lack a vector. */
  async missingVectors(owner: Owner): Promise<number> {
    return await this.#progressOf(await this.#open(owner));
  }

  /** Gets a batch of the owner's missing vectors, and says how many are left. */
  async embedSome(owner: Owner): Promise<number> {
    const index = await this.#open(owner);
    await this.#usingBackend(index.embedSome());
    return await this.#progressOf(index);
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
      await this.#snapshotOf(key).remove();
      this.#unsaved.touch(key, SAVE_AFTER_MS);
      this.#reader.evict(key);
      await this.#usingBackend(store.keepOnly(new Set(rows.flatMap((passage) => passage?.textHash ?? []))));
      // A search may have read the store again meanwhile.
      this.#reader.evict(key);
    });
  }

  evict(key: string): void {
    this.#reader.evict(key);
  }

  /** Has every index made again from the files, once the snapshots and vectors on disk have been taken away. */
  rebuild(): void {
    this.#former = this.#indexes;
    this.#indexes = new WeakMap();
  }

  /** Saves what it can in a moment, and resolves when it will write no more. */
  async close(): Promise<void> {
    this.#isClosing = true;
    await this.#unsaved.finish(SAVE_AT_CLOSE_MS);
    this.#isClosed = true;
    await this.#backend?.[Symbol.asyncDispose]();
    await this.#writers.drained();
    this.#reader.evictAll();
  }

  /** The owner's index with every change so far. Its newest passages may still lack vectors. */
  async #open(owner: Owner, version?: number, preferred = this.#indexes): Promise<OwnerIndex> {
    const key = ownerKey(owner);
    const loaded = this.#reader.holds(key) ? null : await this.#loads.run(key, () => this.#load(owner, version));
    return loaded ?? await this.#update(owner, version, preferred);
  }

  /** Null if a caller who came earlier has loaded the owner. */
  async #load(owner: Owner, version?: number): Promise<OwnerIndex | null> {
    if (this.#reader.holds(ownerKey(owner))) return null;
    return await this.#limitLoads(() => this.#restore(owner).then(() => this.#update(owner, version)));
  }

  async #update(owner: Owner, version?: number, preferred = this.#indexes): Promise<OwnerIndex> {
    const memory = await this.#reader.open(owner, version);
    let opening = preferred.get(memory) ?? this.#indexes.get(memory);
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
    if (this.#former.has(memory)) await this.#reader.reread(memory.owner);
    return this.#followed(OwnerIndex.of(memory, ...await this.#vectorsOf(memory.owner)), true);
  }

  /** How many vectors an index lacks. With the last, it takes over from the one that a rebuild left serving. */
  async #progressOf(index: OwnerIndex): Promise<number> {
    const former = await this.#former.get(index.memory);
    if (former && former !== index && index.missingVectors === 0) {
      this.#former.delete(index.memory);
      former.close();
    }
    return index.missingVectors;
  }

  /** Starts the owner from their snapshot, if they have a sound one. */
  async #restore(owner: Owner): Promise<void> {
    const key = ownerKey(owner);
    const file = this.#snapshotOf(key);
    if (this.#reader.holds(key) || !file.exists) return;
    try {
      const [snapshot, vectors] = await Promise.all([file.read(), this.#vectorsOf(owner)]);
      if (!snapshot) return;
      await this.#reader.restore(owner, snapshot.memory, async (memory) => {
        const index = await OwnerIndex.restored(memory, ...vectors, snapshot.index);
        this.#indexes.set(memory, Promise.resolve(this.#followed(index, false)));
      });
    } catch (error) {
      log.warn`An index is made again from the markdown, since its snapshot cannot be used: ${messageOf(error)}`;
    }
  }

  async #vectorsOf(owner: Owner): Promise<[VectorTable, VectorSupply]> {
    const { settings, embedderId } = this.setup;
    this.#backend = await (this.#opening ??= openVectorBackend(settings, this.#folders, embedderId));
    const store = this.#backend.storeOf(ownerKey(owner));
    const table = new VectorTable();
    await table.add(await store.atHand());
    return [table, { embedder: this.#host, store, save: (records) => this.#saveVectors(owner, store, records) }];
  }

  /** Has the index saved once it has changed and come to rest. */
  #followed(index: OwnerIndex, isNew: boolean): OwnerIndex {
    const key = ownerKey(index.memory.owner);
    const noteChange = (): void => this.#unsaved.touch(key, SAVE_AFTER_MS + index.size * SAVE_AFTER_MS_PER_ROW);
    index.memory.onChange(noteChange);
    if (isNew) noteChange();
    return index;
  }

  /** Looks at the owner again under the lock, so that it never writes what an erasure has taken. */
  #saveSnapshot(key: string): Promise<void> {
    return this.#write(key, async () => {
      const file = this.#snapshotOf(key);
      // There is no time to load it, and the old snapshot may hold what has since been deleted by hand.
      if (this.#isClosing && !this.#reader.holds(key)) return await file.remove();
      const index = await this.#open(ownerOfKey(key));
      if (index.size === 0) return await file.remove();
      const memory = index.isUpToDate ? this.#reader.save(index.memory) : null;
      if (memory) await file.write({ memory, index: index.save() });
      else this.#unsaved.touch(key, SAVE_AFTER_MS);
    }).catch((error) => log.warn`An index could not be saved, and the next start makes it again: ${messageOf(error)}`);
  }

  #snapshotOf(key: string): SnapshotFile {
    return new SnapshotFile(this.#folders.cacheOf(key), this.#reader.zone);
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
