import { getHeapStatistics } from "node:v8";

const FIGURES = 2;
const [BYTES, OWNERS] = [0, 1];

/** V8 sets its heap's limit by the memory of the machine or the container, and garbage takes a multiple of what is kept. */
export function defaultBudget(): number {
  return Math.min(512 * 2 ** 20, getHeapStatistics().heap_size_limit / 4);
}

/** A budget as it is handed to another thread. */
export interface SharedBudget {
  limit: number;
  ledger: SharedArrayBuffer;
}

/**
 * One reader's seat at a budget that several threads share. A reader may use what the others leave, so one large owner
 * fits wherever it is loaded. Each writes only its own figures, which is why they need no lock.
 */
export class MemoryBudget {
  readonly #figures: Float64Array;

  constructor(readonly shared: SharedBudget, private readonly seat: number) {
    this.#figures = new Float64Array(shared.ledger);
    this.note(0, 0);
  }

  /** The first of `seats` seats at a new budget. */
  static of(limit: number, seats: number): MemoryBudget {
    return new MemoryBudget(
      { limit, ledger: new SharedArrayBuffer(seats * FIGURES * Float64Array.BYTES_PER_ELEMENT) },
      0,
    );
  }

  /** What all the readers hold together. */
  get bytes(): number {
    return this.#total(BYTES);
  }

  /** How many owners the readers in other threads hold. */
  get ownersElsewhere(): number {
    return this.#total(OWNERS) - this.#figures[this.seat * FIGURES + OWNERS];
  }

  /** Whether this reader has to let go of something: the budget is spent, and it holds more than an even share. */
  get isOverdrawn(): boolean {
    const { limit } = this.shared;
    return this.bytes > limit && this.#figures[this.seat * FIGURES + BYTES] > limit * FIGURES / this.#figures.length;
  }

  note(bytes: number, owners: number): void {
    this.#figures[this.seat * FIGURES + BYTES] = bytes;
    this.#figures[this.seat * FIGURES + OWNERS] = owners;
  }

  #total(figure: number): number {
    let total = 0;
    for (let at = figure; at < this.#figures.length; at += FIGURES) total += this.#figures[at];
    return total;
  }
}
