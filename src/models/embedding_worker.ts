import { messageOf } from "../support/errors.ts";
import { type PassageEncoding, passageEncoding } from "./encoding.ts";
import type { ModelFiles } from "./model_files.ts";
import { type Encoder, loadEncoder, type Pooling } from "./onnx_encoder.ts";

export interface EmbeddingJob {
  files: ModelFiles;
  pooling: Pooling;
  texts: readonly string[];
}

export type EmbeddingReply = { encodings: PassageEncoding[] } | { error: string };

const worker = self as unknown as Worker;
let encoder: Encoder | undefined;

worker.onmessage = async ({ data: { files, pooling, texts } }: MessageEvent<EmbeddingJob>) => {
  try {
    encoder ??= await loadEncoder(files, pooling);
    const encodings: PassageEncoding[] = [];
    for (const text of texts) encodings.push(passageEncoding(await encoder.encode(text)));
    worker.postMessage({ encodings } satisfies EmbeddingReply);
  } catch (error) {
    worker.postMessage({ error: messageOf(error) } satisfies EmbeddingReply);
  }
};
