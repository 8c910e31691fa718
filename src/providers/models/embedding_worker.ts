import { messageOf } from "../../support/errors.ts";
import { type Encoding, type PassageEncoding, passageEncoding } from "./encoding.ts";
import type { ModelFiles } from "./model_files.ts";
import { type Encoder, loadEncoder, type Pooling } from "./onnx_encoder.ts";

export interface EmbeddingJob {
  id: number;
  files: ModelFiles;
  pooling: Pooling;
  texts: readonly string[];
  /** A query keeps its words' vectors, and a passage only their signs. */
  isQuery: boolean;
}

export type EmbeddingReply = { id: number } & ({ encodings: (Encoding | PassageEncoding)[] } | { error: string });

const worker = self as unknown as Worker;
let loading: Promise<Encoder> | undefined;

worker.onmessage = async ({ data: { id, files, pooling, texts, isQuery } }: MessageEvent<EmbeddingJob>) => {
  try {
    const encoder = await (loading ??= loadEncoder(files, pooling));
    const encodings: (Encoding | PassageEncoding)[] = [];
    for (const text of texts) {
      const encoding = await encoder.encode(text);
      encodings.push(isQuery ? encoding : passageEncoding(encoding));
    }
    worker.postMessage({ id, encodings } satisfies EmbeddingReply);
  } catch (error) {
    loading = undefined;
    worker.postMessage({ id, error: messageOf(error) } satisfies EmbeddingReply);
  }
};
