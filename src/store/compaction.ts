import { setTimeout as sleep } from "node:timers/promises";
import { EverkeepError } from "../support/errors.ts";

/** Writers wait during a compaction, so the next one leaves them this many times as long, up to a limit. */
const REST_FACTOR = 10;
const MAX_REST_MS = 5000;

/** Rewrites a SQLite file without its deleted rows, on another thread so that reads go on. */
export class Compaction {
  readonly #closing = new AbortController();
  #next: Promise<void> | null = null;
  #last: Promise<unknown> = Promise.resolve();
  #restsUntil = 0;

  /** `holdingWrites` runs a job while this process starts no transaction. */
  constructor(
    private readonly path: string,
    private readonly holdingWrites: (job: () => Promise<void>) => Promise<void>,
  ) {}

  /** Resolves after a compaction that began after this call. Callers share one where they can. */
  request(): Promise<void> {
    if (!this.#next) {
      this.#next = this.#last.then(() => this.#restThenCompact());
      this.#last = this.#next.catch(() => {});
    }
    return this.#next;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#last;
  }

  async #restThenCompact(): Promise<void> {
    await sleep(Math.max(0, this.#restsUntil - performance.now()), null, { signal: this.#closing.signal });
    const worker = new Worker(new URL("./compaction_worker.ts", import.meta.url), { type: "module" });
    const started = performance.now();
    try {
      await this.holdingWrites(() => {
        this.#next = null;
        return this.#compactIn(worker);
      });
    } finally {
      worker.terminate();
      this.#restsUntil = performance.now() + Math.min((performance.now() - started) * REST_FACTOR, MAX_REST_MS);
    }
  }

  async #compactIn(worker: Worker): Promise<void> {
    const problem = await new Promise<string | null>((resolve) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = (event) => {
        event.preventDefault();
        resolve(event.message);
      };
      worker.postMessage(this.path);
    });
    if (problem === null) return;
    throw new EverkeepError("STORAGE_UNAVAILABLE", `Cannot compact the journal: ${problem}`, { retryAfterMs: 1000 });
  }
}
