import { HOSTED_EMBEDDING, isConfigured, type Settings } from "../../support/settings/schema.ts";
import { CalibratedEmbedder } from "./calibration.ts";
import type { Embedder } from "./encoding.ts";
import { LocalEmbedder } from "./local_embedder.ts";
import { modelCache } from "./model_files.ts";
import { ENGLISH_MODEL, MultilingualEmbedder } from "./multilingual_embedder.ts";
import { RemoteEmbedder } from "./remote_embedder.ts";

export type { Embedder };

export function createEmbedder(settings: Settings["embedding"]): Embedder {
  if (isConfigured(settings, HOSTED_EMBEDDING.base_url)) {
    return new CalibratedEmbedder(new RemoteEmbedder(settings), settings.related_cosine);
  }
  const isDefault = [HOSTED_EMBEDDING.model, ENGLISH_MODEL, ""].includes(settings.model);
  const local = isDefault ? new MultilingualEmbedder(settings) : new LocalEmbedder(settings.model, settings);
  // A folder of the user's may hold another model tomorrow.
  const cache = isDefault ? modelCache(settings) : undefined;
  return new CalibratedEmbedder(local, settings.related_cosine, cache);
}
