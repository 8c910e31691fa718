import { episodeKind } from "./kinds/episode.ts";
import type { Kind, MemoryRecord } from "./kinds/kind.ts";
import { type BufferedMessage, fullTextOf } from "./message.ts";
import type { Owner } from "./owner.ts";

const BYTES_AROUND_A_MESSAGE = 400;

/** A cell that is still in the journal: open, or closed and waiting for its files. Its id is the cell's. */
export interface BufferedCell extends MemoryRecord {
  messages: BufferedMessage[];
}

/** Told of each record that came, changed or went. A buffered cell's kind is `buffered_cell`. */
export type ChangeListener = (kindName: string, record: MemoryRecord) => void;

/** Where a record came from. */
export interface Origin {
  path: string;
  /** When its file was last written, as of the record's last change. */
  updatedAt: number;
}

interface Shelf {
  records: Map<string, MemoryRecord>;
  origins: Map<string, Origin>;
  byParent: Map<string, Set<MemoryRecord>>;
}

/** Everything that one owner's files and buffers hold, parsed. Records are never changed in place. */
export class OwnerMemory {
  readonly #shelves = new Map<string, Shelf>();
  readonly #cells = new Map<string, BufferedCell>();
  readonly #listeners = new Set<ChangeListener>();
  readonly #derived = new Map<unknown, unknown>();
  #bufferedBytes = 0;

  constructor(readonly owner: Owner) {}

  get<T extends MemoryRecord>(kind: Kind<T>, id: string): T | undefined {
    return this.#shelf(kind).records.get(id) as T | undefined;
  }

  /** Every record of a kind, hidden ones too: see `visibility.ts` for what is served. */
  all<T extends MemoryRecord>(kind: Kind<T>): T[] {
    return [...this.#shelf(kind).records.values()] as T[];
  }

  count(kind: Kind): number {
    return this.#shelf(kind).records.size;
  }

  /** The records of a kind whose `parentId` is this, in the order read. */
  childrenOf<T extends MemoryRecord>(kind: Kind<T>, parentId: string | null): T[] {
    return [...this.#shelf(kind).byParent.get(parentId ?? "") ?? []] as T[];
  }

  originOf(kind: Kind, id: string): Origin | undefined {
    return this.#shelf(kind).origins.get(id);
  }

  get bufferedCells(): ReadonlyMap<string, BufferedCell> {
    return this.#cells;
  }

  /** About what the buffered messages will take as markdown. */
  get bufferedBytes(): number {
    return this.#bufferedBytes;
  }

  /**
   * Computes `derive(this)` once, and again only after a change. It must not read a cell that has no episode yet: those
   * change with every message of a chat, and do not count.
   */
  derived<T>(derive: (memory: OwnerMemory) => T): T {
    if (!this.#derived.has(derive)) this.#derived.set(derive, derive(this));
    return this.#derived.get(derive) as T;
  }

  /** The returned function stops it. */
  onChange(listener: ChangeListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  // The rest is for the store, which keeps this in step with the files and the journal.

  put(kind: Kind, record: MemoryRecord, origin: Origin): void {
    const { records, origins, byParent } = this.#shelf(kind);
    const previous = records.get(record.id);
    if (previous && JSON.stringify(previous) === JSON.stringify(record)) {
      if (origins.get(record.id)?.path !== origin.path) origins.set(record.id, origin);
      return;
    }
    if (previous) this.remove(kind, record.id);
    records.set(record.id, record);
    origins.set(record.id, origin);
    if (record.parentId) byParent.set(record.parentId, (byParent.get(record.parentId) ?? new Set()).add(record));
    this.#changed(kind.name, record);
  }

  remove(kind: Kind, id: string): void {
    const { records, origins, byParent } = this.#shelf(kind);
    const record = records.get(id);
    if (!record) return;
    records.delete(id);
    origins.delete(id);
    byParent.get(record.parentId ?? "")?.delete(record);
    this.#changed(kind.name, record);
  }

  putCell(cell: BufferedCell): void {
    this.#bufferedBytes += bytesOf(cell) - bytesOf(this.#cells.get(cell.id));
    if (cell.messages.length > 0) this.#cells.set(cell.id, cell);
    else this.#cells.delete(cell.id);
    this.#changed("buffered_cell", cell, this.childrenOf(episodeKind, cell.id).length > 0);
  }

  #changed(kindName: string, record: MemoryRecord, outdatesDerived = true): void {
    if (outdatesDerived && this.#derived.size > 0) this.#derived.clear();
    for (const listener of this.#listeners) listener(kindName, record);
  }

  #shelf({ name }: { name: string }): Shelf {
    let shelf = this.#shelves.get(name);
    if (!shelf) this.#shelves.set(name, shelf = { records: new Map(), origins: new Map(), byParent: new Map() });
    return shelf;
  }
}

function bytesOf(cell: BufferedCell | undefined): number {
  return cell?.messages.reduce((sum, message) => sum + BYTES_AROUND_A_MESSAGE + fullTextOf(message).length, 0) ?? 0;
}
