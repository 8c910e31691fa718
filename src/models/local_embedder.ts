import type { Settings } from "../settings/schema.ts";
import { messageOf } from "../support/errors.ts";
import { KeyedQueue } from "../support/keyed_queue.ts";
import { log } from "../support/log.ts";
import type { Embedder } from "./embedder.ts";
import type { EmbeddingJob, EmbeddingReply } from "./embedding_worker.ts";
import { type Encoding, type PassageEncoding, passageEncoding } from "./encoding.ts";
import { downloadModel, filesIn, type ModelFiles, modelFolder } from "./model_files.ts";
import { type Encoder, loadEncoder } from "./onnx_encoder.ts";

/** Less text than this takes a few milliseconds, and is not worth a worker's memory. */
const INLINE_CHARACTERS = 1200;
const WARM_UP_DELAY_MS = 250;
const MAX_RETRY_MS = 60_000;

/** Embeds in this process: queries on the main thread, bulk work in a worker. */
export class LocalEmbedder implements Embedder {
  readonly id: string;
  readonly relatedCosine = 0.3;
  problem: string | null = null;
  englishOnly = false;
  readonly #folder: string;
  readonly #closing = new AbortController();
  readonly #workerJobs = new KeyedQueue();
  #files: ModelFiles | null;
  #encoder: Promise<Encoder> | undefined;
  #worker: Worker | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly model: string, private readonly settings: Settings["embedding"]) {
    this.id = `local:${model}:${settings.pooling}:${settings.passage_prefix}`;
    this.#folder = modelFolder(model, settings);
    this.#files = filesIn(this.#folder);
    if (!this.#files) this.problem = `the embedding model ${model} is being downloaded`;
  }

  start(): void {
    // Loading blocks for a moment, so the server answers first.
    if (this.#files) this.#timer = setTimeout(() => this.embedQuery("").catch(() => {}), WARM_UP_DELAY_MS);
    else void this.#download(1000);
  }

  async embedQuery(text: string): Promise<Float32Array> {
    return passageEncoding(await this.encodeQuery(text)).vector;
  }

  async embedPassages(texts: readonly string[]): Promise<Float32Array[]> {
    return (await this.encodePassages(texts)).map(({ vector }) => vector);
  }

  encodeQuery(text: string): Promise<Encoding> {
    return this.#encode(this.settings.query_prefix + text);
  }

  async encodePassages(passages: readonly string[]): Promise<PassageEncoding[]> {
    const texts = passages.map((text) => this.settings.passage_prefix + text);
    if (texts.reduce((sum, text) => sum + text.length + 50, 0) <= INLINE_CHARACTERS) {
      return await Promise.all(texts.map(async (text) => passageEncoding(await this.#encode(text))));
    }
    const job: EmbeddingJob = { files: this.#readyFiles(), pooling: this.settings.pooling, texts };
    const reply = await this.#workerJobs.run("", () =>
      new Promise<EmbeddingReply>((resolve) => {
        if (this.#closing.signal.aborted) return resolve({ error: "the embedder is closed" });
        this.#worker ??= new Worker(new URL("./embedding_worker.ts", import.meta.url), { type: "module" });
        this.#worker.onmessage = ({ data }) => resolve(data);
        this.#worker.onerror = (event) => {
          event.preventDefault();
          this.#worker = undefined;
          resolve({ error: event.message });
        };
        this.#worker.postMessage(job);
      }));
    if ("error" in reply) throw new Error(`Cannot embed: ${reply.error}`);
    return reply.encodings;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#timer);
    // Ending a thread in the middle of a native call can crash the process.
    await this.#workerJobs.drained();
    await this.#encoder?.catch(() => {});
    this.#worker?.terminate();
  }

  async #encode(text: string): Promise<Encoding> {
    this.#encoder ??= loadEncoder(this.#readyFiles(), this.settings.pooling).catch((error) => {
      this.problem = `the embedding model in ${this.#folder} does not load: ${messageOf(error)}`;
      log.error`Serving keyword search only: ${this.problem}`;
      throw error;
    });
    const encoder = await this.#encoder;
    this.englishOnly = encoder.englishOnly;
    return await encoder.encode(text);
  }

  #readyFiles(): ModelFiles {
    if (!this.#files || this.problem) throw new Error(`Cannot embed: ${this.problem}`);
    return this.#files;
  }

  async #download(retryMs: number): Promise<void> {
    try {
      this.#files = filesIn(this.#folder) ??
        await downloadModel(this.model, this.#folder, this.settings.hub_url, this.#closing.signal);
      this.problem = null;
      log.info`The embedding model ${this.model} is ready`;
    } catch (error) {
      if (this.#closing.signal.aborted) return;
      this.problem = `the embedding model ${this.model} could not be downloaded: ${messageOf(error)}`;
      if (retryMs <= 1000) log.warn`Serving keyword search only, and trying again meanwhile: ${this.problem}`;
      this.#timer = setTimeout(() => this.#download(Math.min(retryMs * 2, MAX_RETRY_MS)), retryMs);
    }
  }
}
