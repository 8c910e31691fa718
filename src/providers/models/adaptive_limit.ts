import { untilAborted } from "../../support/pacing.ts";

const FIRST_LIMIT = 4;

/**
 * How many requests may be out at once. A server that answers one at a time queues the rest, where their deadlines run
 * out. So the limit starts low, grows while answers come well within the deadline, and falls when they do not.
 */
export class AdaptiveLimit {
  #limit: number;
  #taken = 0;
  readonly #urgent: (() => void)[] = [];
  readonly #waiting: (() => void)[] = [];

  constructor(private readonly max: number, private readonly deadlineMs: number) {
    this.#limit = Math.min(max, FIRST_LIMIT);
  }

  /** Waits for a place, ahead of the others if `urgent`. Dispose of the result to give the place up. */
  async take(urgent: boolean, signal = new AbortController().signal): Promise<Disposable> {
    signal.throwIfAborted();
    const { promise: admitted, resolve } = Promise.withResolvers<void>();
    const release = (): void => {
      this.#taken--;
      this.#admit();
    };
    (urgent ? this.#urgent : this.#waiting).push(resolve);
    this.#admit();
    await untilAborted(signal, admitted).catch((reason) => {
      admitted.then(release);
      throw reason;
    });
    return { [Symbol.dispose]: release };
  }

  answeredIn(ms: number): void {
    if (ms > this.deadlineMs / 2) this.#limit = Math.max(1, this.#limit - 1);
    // An idle server's speed says nothing of how much more it can take.
    else if (ms < this.deadlineMs / 4 && this.#taken >= this.#limit) this.#limit = Math.min(this.max, this.#limit + 1);
  }

  backOff(): void {
    this.#limit = Math.ceil(this.#limit / 2);
  }

  #admit(): void {
    for (; this.#taken < this.#limit; this.#taken++) {
      const next = this.#urgent.shift() ?? this.#waiting.shift();
      if (!next) return;
      next();
    }
  }
}
