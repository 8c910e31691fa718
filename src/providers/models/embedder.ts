import { HOSTED_EMBEDDING, type Settings } from "../../support/settings/schema.ts";
import { CalibratedEmbedder } from "./calibration.ts";
import type { Encoding, PassageEncoding, Span } from "./encoding.ts";
import { LocalEmbedder } from "./local_embedder.ts";
import { ENGLISH_MODEL, MultilingualEmbedder } from "./multilingual_embedder.ts";
import { isConfigured } from "./provider.ts";
import { RemoteEmbedder } from "./remote_embedder.ts";

/** Turns text into vectors of unit length. Its methods reject when the model cannot be had. */
export interface Embedder {
  /** Vectors from embedders with different ids are never mixed. */
  readonly id: string;
  /** Why there are no vectors at present, or null when all is well. */
  readonly problem: string | null;
  /** Why there are none for texts in other languages than English. */
  readonly languageProblem?: string | null;
  readonly isLocal?: boolean;
  /** Begins any download or loading, without waiting for it. */
  start(): void;
  encodeQuery(text: string): Promise<Encoding>;
  /**
   * `statements` has, for each text, the sentences that get a vector of their own. A text that the provider refuses
   * gets null, and one that has to wait (see `languageProblem`) undefined. Neither costs the others anything.
   */
  encodePassages(texts: readonly string[], statements?: Span[][]): Promise<(PassageEncoding | null | undefined)[]>;
  close(): Promise<void>;
}

export function createEmbedder(settings: Settings["embedding"]): Embedder {
  if (isConfigured(settings, HOSTED_EMBEDDING.base_url)) {
    return new CalibratedEmbedder(new RemoteEmbedder(settings), settings.related_cosine);
  }
  const isDefault = [HOSTED_EMBEDDING.model, ENGLISH_MODEL, ""].includes(settings.model);
  const local = isDefault ? new MultilingualEmbedder(settings) : new LocalEmbedder(settings.model, settings);
  return new CalibratedEmbedder(local, settings.related_cosine);
}
