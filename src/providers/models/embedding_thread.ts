import type { EmbeddingJob, EmbeddingReply } from "./embedding_worker.ts";
import type { Encoding, PassageEncoding } from "./encoding.ts";

/** A worker holds its own copy of the model, so it ends when it has had nothing to do for this long. */
const IDLE_MS = 30_000;

type Model = Pick<EmbeddingJob, "files" | "pooling">;

/** The worker that embeds off the main thread. It starts on first need. */
export class EmbeddingThread {
  readonly #jobs = new Map<number, PromiseWithResolvers<EmbeddingReply> & { isQuery: boolean }>();
  #worker: Worker | undefined;
  #isLoaded = false;
  #isClosed = false;
  #lastId = 0;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  /** Whether a query would be answered promptly. If the worker is not running, asking starts it. */
  offersQuery(model: Model): boolean {
    if (!this.#worker) this.encodePassages(model, []).catch(() => {});
    return this.#isLoaded && this.#jobs.values().every(({ isQuery }) => isQuery);
  }

  async encodeQuery(model: Model, text: string): Promise<Encoding> {
    return (await this.#run({ ...model, texts: [text], isQuery: true }))[0] as Encoding;
  }

  async encodePassages(model: Model, texts: readonly string[]): Promise<PassageEncoding[]> {
    return await this.#run({ ...model, texts, isQuery: false }) as PassageEncoding[];
  }

  /** Waits for the jobs under way: ending a thread in the middle of a native call can crash the process. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#jobs.values().map(({ promise }) => promise));
    this.#end();
  }

  async #run(job: Omit<EmbeddingJob, "id">): Promise<(Encoding | PassageEncoding)[]> {
    if (this.#isClosed) throw new Error("Cannot embed: the embedder is closed");
    const id = ++this.#lastId;
    const pending = { ...Promise.withResolvers<EmbeddingReply>(), isQuery: job.isQuery };
    this.#jobs.set(id, pending);
    clearTimeout(this.#idleTimer);
    (this.#worker ??= this.#start()).postMessage({ ...job, id } satisfies EmbeddingJob);
    const reply = await pending.promise;
    if ("error" in reply) throw new Error(`Cannot embed: ${reply.error}`);
    return reply.encodings;
  }

  #start(): Worker {
    const worker = new Worker(new URL("./embedding_worker.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => this.#settle(data);
    worker.onerror = (event) => {
      event.preventDefault();
      for (const id of this.#jobs.keys()) this.#settle({ id, error: event.message });
      this.#end();
    };
    return worker;
  }

  #settle(reply: EmbeddingReply): void {
    this.#isLoaded = !("error" in reply);
    this.#jobs.get(reply.id)?.resolve(reply);
    this.#jobs.delete(reply.id);
    if (this.#jobs.size > 0) return;
    this.#idleTimer = setTimeout(() => this.#end(), IDLE_MS);
    Deno.unrefTimer(Number(this.#idleTimer));
  }

  #end(): void {
    clearTimeout(this.#idleTimer);
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#isLoaded = false;
  }
}
