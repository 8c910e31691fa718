import { type Owner, ownerKey } from "../memory/owner.ts";
import { type BufferedCell, OwnerMemory } from "../memory/owner_memory.ts";
import { inBatches } from "../support/batches.ts";
import { hastenCollection } from "../support/idle_memory.ts";
import { KeyedQueue } from "../support/keyed_queue.ts";
import { giveWay } from "../support/pacing.ts";
import { inSameLife } from "./catalogue/versions.ts";
import { CELLS_AT_ONCE, type ChangeFeed, type Changes } from "./changes.ts";
import type { MemoryBudget } from "./memory_budget.ts";
import { OwnerFiles, type SavedFile } from "./owner_files.ts";
import type { Folders } from "./root/folders.ts";

const MEMORY_PER_OWNER = 16_384;
/** Small owners come and go all the time, and leave garbage. So an owner's first megabytes count threefold. */
const CHURNING_BYTES = 2 ** 21;
/** The most of the budget that a reader's largest owner counts for. */
const HEAVIEST_SHARE = 0.25;
/** How much a reader evicts before it has that collected: a share of the budget, but enough to be worth the work. */
const GARBAGE = { share: 0.25, leastBytes: 2 ** 25 };

export interface ReaderParts {
  feed: ChangeFeed;
  folders: Folders;
  zone: string;
  budget: MemoryBudget;
  /** How many bytes of memory each byte of markdown comes to, with whatever is built on the parsed records. */
  memoryPerByte: number;
}

/** An owner's memory at one version, as plain data. */
export interface SavedMemory {
  version: number;
  cells: BufferedCell[];
  files: SavedFile[];
}

interface Loaded {
  memory: OwnerMemory;
  files: OwnerFiles;
  /** The catalogue version that it reflects; -1 before it is first read. */
  version: number;
  /** That of the saved memory that it began as, until it is first read. */
  savedVersion?: number;
  cellVersions: Map<string, number>;
  weight: number;
}

/** Serves owners' memories from a cache under a byte budget. Every read checks the owner's version first. */
export class MemoryReader {
  readonly zone: string;
  readonly budget: MemoryBudget;
  /** Least recently used first. */
  readonly #loaded = new Map<string, Loaded>();
  readonly #refreshes = new KeyedQueue();
  #weight = 0;
  #garbage = 0;
  #heaviest: Loaded | undefined;

  constructor(private readonly parts: ReaderParts) {
    this.zone = parts.zone;
    this.budget = parts.budget;
  }

  /**
   * The owner's memory with every commit and add so far. An unknown owner has an empty one.
   * A caller who has just looked up the owner's `version` saves it doing so.
   */
  async open(owner: Owner, version?: number): Promise<OwnerMemory> {
    const key = ownerKey(owner);
    version ??= await this.parts.feed.versionOf(key);
    const loaded = this.#touch(key, owner);
    const checkFiles = loaded.files.isAheadOfCatalogue;
    if (loaded.version !== version || checkFiles) {
      await this.#refreshes.run(key, () => this.#refresh(key, loaded, checkFiles));
    }
    this.#makeRoom(key);
    return loaded.memory;
  }

  /** Like `open`, but looks at the files too, for edits by hand that the catalogue has not heard of. */
  async openChecked(owner: Owner): Promise<OwnerMemory> {
    const key = ownerKey(owner);
    const loaded = this.#touch(key, owner);
    await this.#refreshes.run(key, () => this.#refresh(key, loaded, true));
    this.#makeRoom(key);
    return loaded.memory;
  }

  /** Changes whenever it reads an edit of the owner's that no version tells of yet. 0 if it never has. */
  surpriseMark(key: string): number {
    return this.#loaded.get(key)?.files.surprisedAt ?? 0;
  }

  holds(key: string): boolean {
    return this.#loaded.has(key);
  }

  /** Null unless this is the memory that it serves, and no change to it is under way. */
  save(memory: OwnerMemory): SavedMemory | null {
    const key = ownerKey(memory.owner);
    const loaded = this.#loaded.get(key);
    if (loaded?.memory !== memory || this.#refreshes.isBusy(key)) return null;
    return { version: loaded.version, cells: [...memory.bufferedCells.values()], files: loaded.files.save() };
  }

  /**
   * Starts an owner from a saved memory, which the next `open` brings up to date. `prepare` gets it as it was saved,
   * and nothing is kept if that throws.
   */
  async restore(owner: Owner, saved: SavedMemory, prepare: (memory: OwnerMemory) => Promise<void>): Promise<void> {
    const loaded = { ...this.#empty(owner), savedVersion: saved.version };
    await loaded.files.restore(saved.files);
    for (const cell of saved.cells) {
      loaded.memory.putCell(cell);
      loaded.cellVersions.set(cell.id, NaN);
    }
    await prepare(loaded.memory);
    this.evict(ownerKey(owner));
    this.#loaded.set(ownerKey(owner), loaded);
  }

  /** Drops an owner from memory, with whatever was built on their records. */
  evict(key: string): void {
    const loaded = this.#loaded.get(key);
    if (loaded === this.#heaviest) this.#heaviest = undefined;
    this.#weight -= loaded?.weight ?? 0;
    this.#loaded.delete(key);
    this.#noteWeight();
  }

  /** Parses every file of the owner's again. Reads go on meanwhile, and records that come out the same stay. */
  reread(owner: Owner): Promise<OwnerMemory> {
    this.#loaded.get(ownerKey(owner))?.files.distrust();
    return this.openChecked(owner);
  }

  evictAll(): void {
    for (const key of this.#loaded.keys()) this.evict(key);
  }

  #empty(owner: Owner): Loaded {
    const memory = new OwnerMemory(owner);
    return { memory, files: new OwnerFiles(memory, this.zone), version: -1, cellVersions: new Map(), weight: 0 };
  }

  #touch(key: string, owner: Owner): Loaded {
    const loaded = this.#loaded.get(key) ?? this.#empty(owner);
    this.#loaded.delete(key);
    this.#loaded.set(key, loaded);
    return loaded;
  }

  async #refresh(key: string, loaded: Loaded, checkFiles: boolean): Promise<void> {
    const { feed, folders } = this.parts;
    const { memory, files, cellVersions } = loaded;
    const changes = await feed.changesSince(key, loaded.version);
    const { version } = changes;
    if (version === loaded.version && !checkFiles) return;
    const since = inSameLife(version, loaded.version) ? loaded.version : -1;

    // Cells are read before files and dropped after them, so a message on its way to markdown is never in neither.
    const gone = await this.#readCells(loaded, changes);
    const { savedVersion = Infinity } = loaded;
    const followsSaved = since < 0 && savedVersion <= version && inSameLife(version, savedVersion);
    const rows = changes.contents?.files ?? await feed.filesSince(key, followsSaved ? savedVersion : since);
    const scans = checkFiles || since < 0;
    const folder = scans || rows.length > 0 ? folders.find(memory.owner) : undefined;
    if (folder && !scans) await files.apply(folder, rows);
    else if (folder !== undefined) await files.scan(folder, rows);
    for (const id of gone) {
      cellVersions.delete(id);
      memory.putCell({ id, messages: [] });
    }

    loaded.version = version;
    loaded.savedVersion = undefined;
    this.#reweigh(key, loaded);
  }

  /** Takes in the cells that have changed, and returns those that are gone. */
  async #readCells({ memory, cellVersions }: Loaded, { changed, hidden, contents }: Changes): Promise<string[]> {
    const unread = changed.filter(({ cell, version }) => cellVersions.get(cell) !== version);
    for (const batch of inBatches(unread, CELLS_AT_ONCE)) {
      for (const cell of contents?.cells ?? await this.parts.feed.readCells(batch.map(({ cell }) => cell))) {
        if (cell.messages.length > 0) memory.putCell(cell);
      }
      for (const { cell, version } of batch) cellVersions.set(cell, version);
      await giveWay();
    }
    const present = new Set(changed.map(({ cell }) => cell));
    return (hidden ?? [...cellVersions.keys()]).filter((id) => cellVersions.has(id) && !present.has(id));
  }

  #reweigh(key: string, loaded: Loaded): void {
    if (this.#loaded.get(key) !== loaded) return;
    const bytes = loaded.files.bytes + loaded.memory.bufferedBytes;
    let weight = MEMORY_PER_OWNER + bytes * this.parts.memoryPerByte;
    weight += 2 * Math.min(weight, CHURNING_BYTES);
    this.#weight += weight - loaded.weight;
    loaded.weight = weight;
    if (weight > (this.#heaviest?.weight ?? 0)) this.#heaviest = loaded;
    this.#noteWeight();
  }

  /** One owner has to fit whatever their size. Counted in full, they and their neighbours would evict each other in turn. */
  #noteWeight(): void {
    const excess = (this.#heaviest?.weight ?? 0) - this.budget.shared.limit * HEAVIEST_SHARE;
    this.budget.note(this.#weight - Math.max(0, excess), this.#loaded.size);
  }

  #makeRoom(keptKey: string): void {
    const before = this.#weight;
    for (const key of this.#loaded.keys()) {
      if (!this.budget.isOverdrawn) break;
      if (key !== keptKey) this.evict(key);
    }
    this.#garbage += before - this.#weight;
    if (this.#garbage < Math.max(this.budget.shared.limit * GARBAGE.share, GARBAGE.leastBytes)) return;
    this.#garbage = 0;
    hastenCollection();
  }
}
