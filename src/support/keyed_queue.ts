/** Runs jobs with the same key one at a time, in arrival order. An idle key costs no memory. */
export class KeyedQueue {
  readonly #tails = new Map<string, Promise<void>>();

  run<T>(key: string, job: () => Promise<T>): Promise<T> {
    const result = this.#tails.get(key)?.then(job) ?? job();
    const release = (): void => {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    };
    const tail = result.then(release, release);
    this.#tails.set(key, tail);
    return result;
  }

  isBusy(key: string): boolean {
    return this.#tails.has(key);
  }

  /** Resolves when every job queued so far has ended. */
  async drained(): Promise<void> {
    await Promise.all(this.#tails.values());
  }
}
