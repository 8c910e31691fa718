import { Buffer } from "node:buffer";
import type { Settings } from "../../support/settings/schema.ts";
import type { Embedder, Encoding, PassageEncoding, Span } from "./encoding.ts";
import { LocalEmbedder } from "./local_embedder.ts";

export const ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2";
export const MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";

/**
 * The default embedder. A small English model reads what it can. Other languages go to a multilingual model, whose
 * vectors a fitted matrix projects into the English model's space, so that one index serves every language. That
 * model is fetched and loaded when the first such text comes.
 */
export class MultilingualEmbedder implements Embedder {
  readonly id: string;
  readonly isLocal = true;
  readonly #english: LocalEmbedder;
  #multilingual: LocalEmbedder | undefined;
  #isClosed = false;

  constructor(private readonly settings: Settings["embedding"]) {
    this.#english = new LocalEmbedder(ENGLISH_MODEL, settings);
    this.id = `${this.#english.id}+${MULTILINGUAL_MODEL}`;
  }

  get problem(): string | null {
    return this.#english.problem;
  }

  get languageProblem(): string | null {
    return this.#multilingual?.problem ?? null;
  }

  start(): void {
    this.#english.start();
  }

  async encodeQuery(text: string): Promise<Encoding> {
    const encoding = await this.#english.encodeQuery(text);
    return encoding.isUnread ? await this.#forOtherLanguages().encodeQuery(text) : encoding;
  }

  async encodePassages(texts: readonly string[], statements?: Span[][]): Promise<(PassageEncoding | undefined)[]> {
    const encodings: (PassageEncoding | undefined)[] = await this.#english.encodePassages(texts, statements);
    for (const [at, text] of texts.entries()) {
      if (!encodings[at]!.isUnread) continue;
      const model = this.#forOtherLanguages();
      // One at a time, so that they share the queries' worker and its large copy of the model.
      [encodings[at]] = model.problem ? [] : await model.encodePassages([text], statements?.slice(at, at + 1));
    }
    return encodings;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([this.#english.close(), this.#multilingual?.close()]);
  }

  #forOtherLanguages(): LocalEmbedder {
    if (this.#isClosed) throw new Error("Cannot embed: the embedder is closed");
    if (!this.#multilingual) {
      this.#multilingual = new LocalEmbedder(MULTILINGUAL_MODEL, this.settings, readProjection);
      this.#multilingual.start();
    }
    return this.#multilingual;
  }
}

/** `scripts/ranking/fit_projection.ts` writes it. Its scale does not matter, since its products are normalised. */
async function readProjection(): Promise<Float32Array> {
  const { default: { int8 } } = await import("../../../config/projection.json", { with: { type: "json" } });
  return new Float32Array(new Int8Array(Buffer.from(int8, "base64")));
}
