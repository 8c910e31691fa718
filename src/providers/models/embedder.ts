import { HOSTED_EMBEDDING, type Settings } from "../../support/settings/schema.ts";
import type { Encoding, PassageEncoding } from "./encoding.ts";
import { LocalEmbedder } from "./local_embedder.ts";
import { isConfigured } from "./provider.ts";
import { RemoteEmbedder } from "./remote_embedder.ts";

const DEFAULT_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2";

/** Turns text into vectors of unit length. Its methods reject when the model cannot be had. */
export interface Embedder {
  /** Vectors from embedders with different ids are never mixed. */
  readonly id: string;
  /** Why there are no vectors at present, or null when all is well. */
  readonly problem: string | null;
  /** The least cosine at which a passage is related to a query, for this kind of model. */
  readonly relatedCosine: number;
  /** Its vectors say little about other languages. Known once it has embedded something. */
  readonly englishOnly: boolean;
  /** Begins any download or loading, without waiting for it. */
  start(): void;
  embedQuery(text: string): Promise<Float32Array>;
  /** A text that the provider refuses gets null, and costs the others nothing. */
  embedPassages(texts: readonly string[]): Promise<(Float32Array | null)[]>;
  /** The same two with what the ranker needs to match word by word, where the model shows it. */
  encodeQuery(text: string): Promise<Encoding>;
  encodePassages(texts: readonly string[]): Promise<(PassageEncoding | null)[]>;
  close(): Promise<void>;
}

export function createEmbedder(settings: Settings["embedding"]): Embedder {
  if (isConfigured(settings, HOSTED_EMBEDDING.base_url)) return new RemoteEmbedder(settings);
  return new LocalEmbedder(
    [HOSTED_EMBEDDING.model, ""].includes(settings.model) ? DEFAULT_LOCAL_MODEL : settings.model,
    settings,
  );
}
