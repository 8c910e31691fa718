import { messageOf } from "../support/errors.ts";
import type { ModelFiles } from "./model_files.ts";
import { type Encode, loadEncoder } from "./onnx_encoder.ts";

export interface EmbeddingJob {
  files: ModelFiles;
  texts: readonly string[];
}

export type EmbeddingReply = { vectors: Float32Array[] } | { error: string };

const worker = self as unknown as Worker;
let encode: Encode | undefined;

worker.onmessage = async ({ data: { files, texts } }: MessageEvent<EmbeddingJob>) => {
  try {
    encode ??= await loadEncoder(files);
    const vectors: Float32Array[] = [];
    for (const text of texts) vectors.push(await encode(text));
    worker.postMessage({ vectors } satisfies EmbeddingReply);
  } catch (error) {
    worker.postMessage({ error: messageOf(error) } satisfies EmbeddingReply);
  }
};
