/** Does something for each key once that key has been left alone for a while, and for one key at a time. */
export class Debouncer {
  readonly #waiting = new Map<string, { dueAt: number; timer: ReturnType<typeof setTimeout> }>();
  #lastTurn = Promise.resolve();
  #isFinished = false;

  /** `action` must not reject. */
  constructor(private readonly action: (key: string) => Promise<void>) {}

  /** Cheap enough for a tight loop: it only moves a time, which is looked at when the key's turn comes. */
  touch(key: string, afterMs: number): void {
    const dueAt = performance.now() + afterMs;
    const waiting = this.#waiting.get(key);
    if (waiting) waiting.dueAt = dueAt;
    else if (!this.#isFinished) this.#wait(key, dueAt);
  }

  /** Acts at once for the keys that are waiting, starting none after `withinMs`, and then never again. */
  async finish(withinMs: number): Promise<void> {
    this.#isFinished = true;
    const end = performance.now() + withinMs;
    const keys = [...this.#waiting.keys()];
    for (const { timer } of this.#waiting.values()) clearTimeout(timer);
    this.#waiting.clear();
    for (const key of keys) if (performance.now() < end) await this.action(key);
  }

  #wait(key: string, dueAt: number): void {
    const takeTurn = async (): Promise<void> => {
      if (this.#isFinished) return;
      const latest = this.#waiting.get(key)!.dueAt;
      this.#waiting.delete(key);
      if (latest > dueAt) this.#wait(key, latest);
      else await this.action(key);
    };
    const delay = Math.max(0, dueAt - performance.now());
    const timer = setTimeout(() => this.#lastTurn = this.#lastTurn.then(takeTurn), delay);
    this.#waiting.set(key, { dueAt, timer });
  }
}
