import type { Settings } from "../../support/settings/schema.ts";
import { messageOf } from "../../support/errors.ts";
import { log } from "../../support/log.ts";
import { EmbeddingThread, type Model } from "./embedding_thread.ts";
import { type Embedder, type Encoding, type PassageEncoding, type Span } from "./encoding.ts";
import { downloadModel, filesIn, type ModelFiles, modelFolder, platformProblem } from "./model_files.ts";

/** Less text than this is embedded in less time than another worker takes to start. */
const FEW_CHARACTERS = 4000;
/** With this many jobs waiting for every thread, one more is started. */
const CROWD = 4;
/** Embedding is most of a search's work, and each thread holds a copy of the model. */
const QUERY_THREADS = Math.min(4, navigator.hardwareConcurrency);
const MAX_RETRY_MS = 60_000;

/** Embeds in this process, in workers. Bulk work has its own, so that no query waits behind it. */
export class LocalEmbedder implements Embedder {
  readonly id: string;
  readonly isLocal = true;
  problem: string | null = null;
  readonly #folder: string;
  readonly #closing = new AbortController();
  readonly #forQueries = Array.from(
    { length: QUERY_THREADS },
    (_, at) => new EmbeddingThread((model) => this.#load(model, false), at === 0),
  );
  readonly #forBulk = new EmbeddingThread((model) => this.#load(model, true));
  #files: ModelFiles | null;
  #timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly model: string,
    private readonly settings: Settings["embedding"],
    private readonly readProjection?: () => Promise<Float32Array>,
  ) {
    this.id = `local:${model}:${settings.pooling}:${settings.passage_prefix}`;
    this.#folder = modelFolder(model, settings);
    this.#files = filesIn(this.#folder);
    this.problem = platformProblem() ?? (this.#files ? null : `the embedding model ${model} is being downloaded`);
  }

  start(): void {
    if (platformProblem()) return log.warn`Serving keyword search only: ${this.problem}`;
    if (!this.#files) void this.#download(1000);
  }

  async encodeQuery(query: string): Promise<Encoding> {
    this.#readyFiles();
    return await this.#freestThread().run((model) => model.encodeQuery(this.settings.query_prefix + query));
  }

  async encodePassages(passages: readonly string[], statements: Span[][] = []): Promise<PassageEncoding[]> {
    this.#readyFiles();
    const prefix = this.settings.passage_prefix;
    const texts = passages.map((text) => prefix + text);
    const spans = statements.map((own) =>
      own.map(([start, end]): Span => [prefix.length + start, prefix.length + end])
    );
    const isFew = !this.#forBulk.isLoaded && texts.reduce((sum, text) => sum + text.length + 50, 0) <= FEW_CHARACTERS;
    return await (isFew ? this.#freestThread() : this.#forBulk).run((model) => model.encodePassages(texts, spans));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    clearTimeout(this.#timer);
    await Promise.all([...this.#forQueries, this.#forBulk].map((thread) => thread.close()));
  }

  #freestThread(): EmbeddingThread {
    const freest = this.#forQueries.reduce((best, thread) =>
      thread.isLoaded && thread.jobs < best.jobs ? thread : best
    );
    const spare = freest.isLoaded && freest.jobs >= CROWD && this.#forQueries.find(({ isLoaded }) => !isLoaded);
    if (spare && spare.jobs === 0) spare.run(() => Promise.resolve()).catch(() => {});
    return freest;
  }

  async #load(model: Model, inBackground: boolean): Promise<void> {
    const files = this.#readyFiles();
    try {
      await model.load(
        files,
        { pooling: this.settings.pooling, projection: await this.readProjection?.() },
        inBackground,
      );
    } catch (error) {
      this.problem = `the embedding model in ${this.#folder} does not load: ${messageOf(error)}`;
      log.error`Serving keyword search only: ${this.problem}`;
      throw error;
    }
  }

  #readyFiles(): ModelFiles {
    if (!this.#files || this.problem) throw new Error(`Cannot embed: ${this.problem}`);
    return this.#files;
  }

  async #download(retryMs: number): Promise<void> {
    try {
      this.#files = filesIn(this.#folder) ??
        await downloadModel(this.model, this.#folder, this.settings, this.#closing.signal);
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
