import { z } from "zod";
import { clip } from "../../memory/text.ts";
import { HOSTED_EMBEDDING, type Settings } from "../../support/settings/schema.ts";
import { mapInBatches } from "../../support/batches.ts";
import { messageOf } from "../../support/errors.ts";
import { log } from "../../support/log.ts";
import { asModelCall } from "../../support/model_calls.ts";
import type { Embedder, Encoding, PassageEncoding, Span } from "./encoding.ts";
import { exchange, type FailureKind, type Provider, ProviderError } from "./provider.ts";
import { normalized } from "../../support/vectors.ts";

const DEFAULT_WIDTH = 1024;
const MAX_CHARACTERS = 6000;
/** Fits llama.cpp's default batch of 512 tokens in any script. */
const SHORTENED_CHARACTERS = 400;
/** Failures that may be about one text rather than the service. So may a plain 500, which is how llama.cpp refuses. */
const REFUSALS: FailureKind[] = ["oversized", "refused", "rejected"];

/** `z.array(z.number())` would cost more than all else that is done with a vector. */
const numbers = z.custom<number[]>((value) => Array.isArray(value) && value.every(Number.isFinite));

const replySchema = z.object({
  data: z.array(z.object({ index: z.number().nullish(), embedding: numbers })),
});

const usageSchema = z.object({ usage: z.object({ prompt_tokens: z.number() }) });

/** Embeds through any server with OpenAI's embeddings protocol. Retrying later is left to the caller. */
export class RemoteEmbedder implements Embedder {
  readonly id: string;
  problem: string | null = null;
  readonly #provider: Provider;
  readonly #closing = new AbortController();
  #statesFormat = true;
  /** The failure with which the provider asked to be left alone, and until when. */
  #pause: { failure: ProviderError; until: number } | null = null;

  constructor(private readonly settings: Settings["embedding"]) {
    const base_url = (settings.base_url || HOSTED_EMBEDDING.base_url).replace(/\/+$/, "");
    this.#provider = { ...settings, section: "embedding", base_url };
    const url = `${base_url}/embeddings`;
    this.id = ["remote", url, settings.model, settings.dim, settings.dimensions, settings.passage_prefix].join(
      ":",
    );
  }

  start(): void {}

  async encodeQuery(text: string): Promise<Encoding> {
    return { whole: (await this.#request([this.settings.query_prefix + text]))[0], words: [] };
  }

  async encodePassages(texts: readonly string[], statements: Span[][] = []): Promise<(PassageEncoding | null)[]> {
    const parts = texts.map((text, at) => [text, ...statements[at]?.map((span) => text.slice(...span)) ?? []]);
    const prefixed = parts.flat().map((text) => this.settings.passage_prefix + text);
    const vectors = await mapInBatches(prefixed, this.settings, (batch) => this.#embedAroundRefusals(batch));
    return parts.map(({ length }) => {
      const [vector, ...own] = vectors.splice(0, length);
      return vector && { vector, wordSigns: new Int32Array(0), statements: own.map((each) => each ?? vector) };
    });
  }

  close(): Promise<void> {
    this.#closing.abort();
    return Promise.resolve();
  }

  async #embedAroundRefusals(texts: readonly string[]): Promise<(Float32Array | null)[]> {
    const refusedAsNull = (error: unknown): null => {
      if (mayBeAboutText(error)) return null;
      throw error;
    };
    const whole = await this.#request(texts).catch(refusedAsNull);
    if (whole) return whole;
    // If a harmless text is refused too, the service is at fault and no passage is given up on.
    await this.#request(["hello"], { isTest: true });
    const vectors: (Float32Array | null)[] = [];
    for (const text of texts) {
      const single = await this.#request([text]).catch(refusedAsNull) ??
        await this.#request([clip(text, SHORTENED_CHARACTERS)]).catch(refusedAsNull);
      vectors.push(single?.[0] ?? null);
    }
    if (vectors.includes(null)) await this.#request(["hello"], { isTest: true });
    return vectors;
  }

  async #request(texts: readonly string[], { isTest = false } = {}): Promise<Float32Array[]> {
    const { model } = this.settings;
    if (this.#pause && performance.now() < this.#pause.until) throw this.#pause.failure;
    try {
      const vectors = await asModelCall({ kind: "embedding", name: "embedding", model }, async (tokens) => {
        const reply = await this.#post(texts);
        tokens.inputTokens = usageSchema.safeParse(reply).data?.usage.prompt_tokens ?? 0;
        return this.#vectorsIn(reply, texts.length);
      });
      this.problem = null;
      return vectors;
    } catch (error) {
      const problem = `the embedding model ${messageOf(error)}`;
      const isNews = problem !== this.problem && !this.#closing.signal.aborted;
      if (isNews && (isTest || !mayBeAboutText(error))) log.warn`Serving keyword search only: ${problem}`;
      this.problem = problem;
      if (error instanceof ProviderError && error.retryAfterMs) {
        this.#pause = { failure: error, until: performance.now() + error.retryAfterMs };
      }
      throw error;
    }
  }

  async #post(texts: readonly string[]): Promise<unknown> {
    const { model, dimensions } = this.settings;
    const statedFormat = this.#statesFormat;
    const input = texts.map((text) => clip(text, MAX_CHARACTERS).trim() || "-");
    const body = { model, dimensions, input, encoding_format: statedFormat ? "float" : undefined };
    try {
      return await exchange(this.#provider, "/embeddings", JSON.stringify(body), this.#closing.signal);
    } catch (error) {
      if (!(statedFormat && error instanceof ProviderError && error.mentions("encoding_format"))) throw error;
      this.#statesFormat = false;
      return await this.#post(texts);
    }
  }

  #vectorsIn(reply: unknown, count: number): Float32Array[] {
    const items = replySchema.safeParse(reply).data?.data;
    if (items?.length !== count) throw new Error(`sent a reply that does not hold ${count} vectors`);
    const { dim } = this.settings;
    return items.map((item, position) => ({ ...item, index: item.index ?? position }))
      .sort((a, b) => a.index - b.index)
      .map(({ embedding }) => {
        if (embedding.length < (dim ?? 1)) {
          throw new Error(`gives vectors ${embedding.length} wide: lower dim under [embedding], which is ${dim}`);
        }
        return normalized(new Float32Array(embedding.slice(0, dim ?? DEFAULT_WIDTH)));
      });
  }
}

function mayBeAboutText(error: unknown): boolean {
  return error instanceof ProviderError &&
    (REFUSALS.includes(error.kind) || (error.kind === "unclear" && error.status === 500));
}
