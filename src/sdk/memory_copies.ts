import { applyChanges, type Cursor, type Page } from "../memory/change_feed.ts";
import { type Owner, ownerKey } from "../memory/owner.ts";
import { OwnerMemory } from "../memory/owner_memory.ts";
import { KeyedQueue } from "../support/keyed_queue.ts";

/** In characters of JSON. Copies beyond it are dropped, but for the one in use. */
const BUDGET = 64 * 2 ** 20;
const WEIGHT_PER_OWNER = 256 * 1024;
/** An unused copy is not brought up to date, and may hold erased text. It is kept the longer, the dearer it was to make. */
const UNUSED_MS = { least: 30_000, perCharacter: 0.03, most: 600_000 };

interface Copy {
  memory: OwnerMemory;
  cursor: Cursor;
  weight: number;
  expiry?: ReturnType<typeof setTimeout>;
}

/** A worker's copies of owners' memories, shared by its runs. */
export class MemoryCopies {
  /** Least recently used first. */
  readonly #copies = new Map<string, Copy>();
  readonly #updates = new KeyedQueue();

  open(owner: Owner, changesSince: (cursor: Cursor | null) => Promise<Page>): Promise<OwnerMemory> {
    const key = ownerKey(owner);
    return this.#updates.run(key, async () => {
      let copy = this.#copies.get(key);
      for (let isBehind = true; isBehind;) {
        const page = await changesSince(copy?.cursor ?? null);
        const { cursor, changes, isLast } = page;
        if (copy?.cursor.feed !== cursor.feed) {
          copy = { memory: new OwnerMemory(owner), cursor, weight: WEIGHT_PER_OWNER };
        }
        applyChanges(copy.memory, page);
        copy.cursor = cursor;
        copy.weight += changes.length;
        isBehind = !isLast;
      }
      this.#keep(key, copy!);
      return copy!.memory;
    });
  }

  #keep(key: string, copy: Copy): void {
    this.#drop(key);
    let weight = this.#copies.values().reduce((sum, { weight }) => sum + weight, 0);
    for (const [other, old] of this.#copies) {
      if (weight <= BUDGET) break;
      this.#drop(other);
      weight -= old.weight;
    }
    this.#copies.set(key, copy);
    const { least, perCharacter, most } = UNUSED_MS;
    copy.expiry = setTimeout(() => this.#drop(key), Math.min(least + copy.weight * perCharacter, most)).unref();
  }

  #drop(key: string): void {
    clearTimeout(this.#copies.get(key)?.expiry);
    this.#copies.delete(key);
  }
}
