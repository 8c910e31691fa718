import type { Settings } from "../../support/settings/schema.ts";
import { messageOf } from "../../support/errors.ts";
import { log } from "../../support/log.ts";
import type { Embedder } from "./embedder.ts";
import { EmbeddingThread } from "./embedding_thread.ts";
import { type Encoding, type PassageEncoding, passageEncoding } from "./encoding.ts";
import { downloadModel, filesIn, type ModelFiles, modelFolder } from "./model_files.ts";
import { type Encoder, loadEncoder } from "./onnx_encoder.ts";

/** Less text than this takes a few milliseconds, and is not worth a worker's memory. */
const INLINE_CHARACTERS = 1200;
/** With this many queries under way, the main thread is better spent on ranking them. */
const OVERLAP = 2;
const WARM_UP_DELAY_MS = 250;
const MAX_RETRY_MS = 60_000;

/** Embeds in this process: a lone query on the main thread; bulk work, and queries that overlap, in a worker. */
export class LocalEmbedder implements Embedder {
  readonly id: string;
  readonly relatedCosine = 0.3;
  problem: string | null = null;
  englishOnly = false;
  readonly #folder: string;
  readonly #closing = new AbortController();
  readonly #thread = new EmbeddingThread();
  #files: ModelFiles | null;
  #encoder: Promise<Encoder> | undefined;
  #queriesUnderWay = 0;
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

  async encodeQuery(query: string): Promise<Encoding> {
    const text = this.settings.query_prefix + query;
    const model = { files: this.#readyFiles(), pooling: this.settings.pooling };
    const overlaps = this.#queriesUnderWay++ >= OVERLAP;
    try {
      return await (overlaps && this.#thread.offersQuery(model)
        ? this.#thread.encodeQuery(model, text)
        : this.#encode(text));
    } finally {
      this.#queriesUnderWay--;
    }
  }

  async encodePassages(passages: readonly string[]): Promise<PassageEncoding[]> {
    const texts = passages.map((text) => this.settings.passage_prefix + text);
    if (texts.reduce((sum, text) => sum + text.length + 50, 0) <= INLINE_CHARACTERS) {
      return await Promise.all(texts.map(async (text) => passageEncoding(await this.#encode(text))));
    }
    return await this.#thread.encodePassages({ files: this.#readyFiles(), pooling: this.settings.pooling }, texts);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#timer);
    await Promise.allSettled([this.#thread.close(), this.#encoder]);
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
