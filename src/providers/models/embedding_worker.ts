import { getPriority, setPriority } from "node:os";
import { channelOf, connect } from "../../support/rpc.ts";
import { type Encoding, type PassageEncoding, passageEncoding } from "./encoding.ts";
import type { ModelFiles } from "./model_files.ts";
import { type Encoder, loadEncoder, type Pooling } from "./onnx_encoder.ts";

const LOW_PRIORITY = 5;

let encoder: Encoder;

const functions = {
  async load(files: ModelFiles, pooling: Pooling, inBackground: boolean): Promise<{ englishOnly: boolean }> {
    // Elsewhere a priority is the whole process's.
    if (inBackground && Deno.build.os === "linux") setPriority(Math.max(LOW_PRIORITY, getPriority()));
    encoder = await loadEncoder(files, pooling);
    return { englishOnly: encoder.englishOnly };
  },

  encodeQuery: (text: string): Promise<Encoding> => encoder.encode(text),

  async encodePassages(texts: readonly string[]): Promise<PassageEncoding[]> {
    const encodings: PassageEncoding[] = [];
    for (const text of texts) encodings.push(passageEncoding(await encoder.encode(text)));
    return encodings;
  },
};

export type EmbeddingWorker = typeof functions;

connect(functions, channelOf());
