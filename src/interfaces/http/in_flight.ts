import { saturated } from "../../support/errors.ts";

export const MAX_REQUESTS = 4096;
export const MAX_BYTES = 2 ** 28;
/** A body this small is limited by the number of requests alone, so that large uploads never shut out a search. */
export const SMALL_BYTES = MAX_BYTES / MAX_REQUESTS;
/** JSON takes many times its size while it is worked on, so larger bodies take turns within a smaller budget. */
const LARGE_BYTES = 2 ** 20;
const MAX_WORKING_BYTES = 2 ** 25;

/** One request's share of the server, held until it is disposed of. */
export interface Place extends Disposable {
  /** Counts bytes that have arrived and stay in memory. Throws if there is no room for them. */
  keep(bytes: number): void;
  /** Stops counting them. */
  drop(): void;
  /** Resolves when there is room to work on what was kept. */
  turn(): Promise<void> | undefined;
}

/** Bounds the requests under way and their bodies, and with them the memory that callers can take. */
export class InFlight {
  #requests = 0;
  #bytes = 0;
  #workingBytes = 0;
  readonly #waiting: { bytes: number; begin(): void }[] = [];

  /** Throws if there is no room. A declared length reserves nothing, since those bytes may never come. */
  enter(): Place {
    if (this.#requests >= MAX_REQUESTS) throw saturated(`${MAX_REQUESTS} requests are under way`);
    this.#requests++;
    let [size, counted, working] = [0, 0, 0];
    const drop = (): void => {
      this.#bytes -= counted;
      size = counted = 0;
    };
    return {
      drop,
      keep: (bytes) => {
        if ((size += bytes) <= SMALL_BYTES) return;
        const others = this.#bytes - counted;
        if (others > 0 && others + size > MAX_BYTES) throw saturated("Too many large requests are under way");
        this.#bytes = others + (counted = size);
      },
      turn: () => {
        if (size <= LARGE_BYTES) return;
        const { promise, resolve } = Promise.withResolvers<void>();
        this.#waiting.push({ bytes: working = size, begin: resolve });
        this.#beginTurns();
        return promise;
      },
      [Symbol.dispose]: () => {
        drop();
        this.#requests--;
        this.#workingBytes -= working;
        this.#beginTurns();
      },
    };
  }

  #beginTurns(): void {
    for (let next; (next = this.#waiting[0]); this.#waiting.shift()) {
      if (this.#workingBytes > 0 && this.#workingBytes + next.bytes > MAX_WORKING_BYTES) return;
      this.#workingBytes += next.bytes;
      next.begin();
    }
  }
}
