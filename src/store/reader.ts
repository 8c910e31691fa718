import { LIBRARY_TRACKS, type Owner, ownerKey } from "../memory/owner.ts";
import { OwnerMemory } from "../memory/owner_memory.ts";
import { KeyedQueue } from "../support/keyed_queue.ts";
import { filesChangedSince, inSameLife, versionOf } from "./catalogue/catalogue.ts";
import { cellsOf, messagesIn } from "./cells.ts";
import { OwnerFiles } from "./owner_files.ts";
import type { Folders } from "./root/folders.ts";
import type { Database } from "./sql/database.ts";

/** Parsed records with their index and vectors take about this many bytes of memory for each byte of markdown. */
const MEMORY_PER_BYTE = 6;
const MEMORY_PER_OWNER = 16_384;
const MEMORY_PER_BUFFERED_MESSAGE = 3_000;
/**
 * Small owners come and go all the time, and V8 lets what they leave behind grow to a few times what is in use.
 * So an owner's first megabytes count threefold.
 */
const CHURNING_BYTES = 2 ** 21;

interface Loaded {
  memory: OwnerMemory;
  files: OwnerFiles;
  /** The catalogue version that it reflects; -1 before it is first read. */
  version: number;
  cellVersions: Map<string, number>;
  weight: number;
}

/** Serves owners' memories from a cache under a byte budget. Every read checks the owner's version first. */
export class MemoryReader {
  /** Least recently used first. */
  readonly #loaded = new Map<string, Loaded>();
  readonly #refreshes = new KeyedQueue();
  #weight = 0;

  constructor(
    private readonly database: Database,
    private readonly folders: Folders,
    readonly zone: string,
    private readonly budgetBytes: number,
  ) {}

  /** The owner's memory with every commit and add so far. An unknown owner has an empty one. */
  async open(owner: Owner): Promise<OwnerMemory> {
    const key = ownerKey(owner);
    const version = await versionOf(this.database.sql, key);
    const loaded = this.#touch(key, owner);
    const checkFiles = loaded.files.isAheadOfCatalogue;
    if (loaded.version !== version || checkFiles) {
      await this.#refreshes.run(key, () => this.#refresh(key, loaded, checkFiles));
    }
    return loaded.memory;
  }

  /** Like `open`, but looks at the files too, for edits by hand that the catalogue has not heard of. */
  async openChecked(owner: Owner): Promise<OwnerMemory> {
    const key = ownerKey(owner);
    const loaded = this.#touch(key, owner);
    await this.#refreshes.run(key, () => this.#refresh(key, loaded, true));
    return loaded.memory;
  }

  get usage(): { owners: number; bytes: number } {
    return { owners: this.#loaded.size, bytes: this.#weight };
  }

  /** Drops an owner from memory, with their index. */
  evict(key: string): void {
    this.#weight -= this.#loaded.get(key)?.weight ?? 0;
    this.#loaded.delete(key);
  }

  evictAll(): void {
    for (const key of this.#loaded.keys()) this.evict(key);
  }

  #touch(key: string, owner: Owner): Loaded {
    let loaded = this.#loaded.get(key);
    if (!loaded) {
      const memory = new OwnerMemory(owner);
      loaded = { memory, files: new OwnerFiles(memory, this.zone), version: -1, cellVersions: new Map(), weight: 0 };
    }
    this.#loaded.delete(key);
    this.#loaded.set(key, loaded);
    return loaded;
  }

  async #refresh(key: string, loaded: Loaded, checkFiles: boolean): Promise<void> {
    const { sql } = this.database;
    const { memory, files, cellVersions } = loaded;
    const version = await versionOf(sql, key);
    if (version === loaded.version && !checkFiles) return;

    // Cells are read before files and dropped after them, so a message on its way to markdown is never in neither.
    const cells = new Map((await cellsOf(sql, { owner: key })).map(({ cell, version }) => [cell, version]));
    for (const [id, cellVersion] of cells) {
      const messages = cellVersions.get(id) === cellVersion ? [] : await messagesIn(sql, id);
      if (messages.length > 0) memory.putCell({ id, messages });
    }
    const since = inSameLife(version, loaded.version) ? loaded.version : -1;
    const rows = await filesChangedSince(sql, { owner: key, version: since });
    // A library keeps no rows for deleted files, whose paths hold titles, so only a scan shows that they went.
    const scans = checkFiles || since < 0 || LIBRARY_TRACKS.includes(memory.owner.track);
    const folder = scans || rows.length > 0 ? this.folders.find(memory.owner) : undefined;
    if (folder && !scans) await files.apply(folder, rows);
    else if (folder !== undefined) await files.scan(folder, rows);
    for (const id of cellVersions.keys()) if (!cells.has(id)) memory.putCell({ id, messages: [] });

    loaded.cellVersions = cells;
    loaded.version = version;
    this.#reweigh(key, loaded);
  }

  #reweigh(key: string, loaded: Loaded): void {
    if (this.#loaded.get(key) !== loaded) return;
    let weight = MEMORY_PER_OWNER + loaded.files.bytes * MEMORY_PER_BYTE;
    for (const { messages } of loaded.memory.bufferedCells.values()) {
      weight += messages.length * MEMORY_PER_BUFFERED_MESSAGE;
    }
    weight += 2 * Math.min(weight, CHURNING_BYTES);
    this.#weight += weight - loaded.weight;
    loaded.weight = weight;
    for (const other of this.#loaded.keys()) {
      if (this.#weight <= this.budgetBytes) break;
      if (other !== key) this.evict(other);
    }
  }
}
