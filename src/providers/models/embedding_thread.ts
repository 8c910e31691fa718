import { channelOf, connect, type Remote } from "../../support/rpc.ts";
import type { EmbeddingWorker } from "./embedding_worker.ts";

/** A few times what starting it again takes. */
const IDLE_MS = 1500;

export type Model = Remote<EmbeddingWorker>;

/**
 * A worker with its own copy of the model, which starts on first need. Unless it `stays`, it ends when it has had
 * nothing to do for a while, to give that memory back.
 */
export class EmbeddingThread {
  /** Whether a job would be answered promptly. */
  isLoaded = false;
  readonly #jobs = new Set<Promise<unknown>>();
  #running: { worker: Worker; model: Promise<Model> } | undefined;
  #isClosed = false;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly load: (model: Model) => Promise<void>, private readonly stays = false) {}

  get jobs(): number {
    return this.#jobs.size;
  }

  async run<T>(work: (model: Model) => Promise<T>): Promise<T> {
    if (this.#isClosed) throw new Error("Cannot embed: the embedder is closed");
    clearTimeout(this.#idleTimer);
    const job = (this.#running ??= this.#start()).model.then(work);
    this.#jobs.add(job);
    try {
      return await job;
    } finally {
      this.#jobs.delete(job);
      if (this.#jobs.size === 0 && !this.stays) this.#idleTimer = setTimeout(() => this.#end(), IDLE_MS).unref();
    }
  }

  /** Waits for the jobs under way: ending a thread in the middle of a native call can crash the process. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#jobs);
    await this.#end();
  }

  #start(): { worker: Worker; model: Promise<Model> } {
    const worker = new Worker(new URL("./embedding_worker.ts", import.meta.url), { type: "module" });
    const model = connect<EmbeddingWorker>({}, channelOf(worker));
    worker.onerror = (event) => {
      event.preventDefault();
      model.$close(new Error(`Cannot embed: ${event.message}`));
      this.#end();
    };
    const loaded = this.load(model).then(() => (this.isLoaded = true, model));
    loaded.catch(() => this.#end());
    return { worker, model: loaded };
  }

  async #end(): Promise<void> {
    clearTimeout(this.#idleTimer);
    const running = this.#running;
    this.#running = undefined;
    this.isLoaded = false;
    await running?.model.then((model) => model.unload()).catch(() => {});
    running?.worker.terminate();
  }
}
