import { releaseMemoryAtRest } from "../../support/idle_memory.ts";
import { giveWay, lowerPriority } from "../../support/pacing.ts";
import { channelOf, connect } from "../../support/rpc.ts";
import { type Encoding, type PassageEncoding, passageEncoding, type Span } from "./encoding.ts";
import type { ModelFiles } from "./model_files.ts";
import { type Encoder, type EncoderOptions, loadEncoder } from "./onnx_encoder.ts";

let encoder: Encoder;

const functions = {
  async load(files: ModelFiles, options: EncoderOptions, inBackground: boolean): Promise<void> {
    // Elsewhere a priority is the whole process's.
    if (inBackground && Deno.build.os === "linux") lowerPriority(0);
    encoder = await loadEncoder(files, options);
  },

  unload: (): Promise<void> => encoder.release(),

  encodeQuery: (text: string): Promise<Encoding> => encoder.encode(text),

  async encodePassages(texts: readonly string[], statements: Span[][]): Promise<PassageEncoding[]> {
    const encodings: PassageEncoding[] = [];
    for (const [at, text] of texts.entries()) {
      // A query waits for one passage at most.
      await giveWay();
      const encoding = await encoder.encode(text, statements[at]);
      encodings.push(passageEncoding(encoding, encoding.spans));
    }
    return encodings;
  },
};

export type EmbeddingWorker = typeof functions;

connect(functions, channelOf());
releaseMemoryAtRest();
