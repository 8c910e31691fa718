import { join } from "node:path";
import { clip } from "../memory/text.ts";
import type { ModelFiles } from "./model_files.ts";
import { normalized } from "./vectors.ts";

const MAX_TOKENS = 256;

export type Encode = (text: string) => Promise<Float32Array>;

/** Loads a sentence encoder. Encoding blocks the thread that it runs on. */
export async function loadEncoder({ folder, weights }: ModelFiles): Promise<Encode> {
  // ONNX Runtime reports usage unless this is set before it loads.
  Deno.env.set("ORT_DISABLE_TELEMETRY", "1");
  const [{ InferenceSession, Tensor }, { Tokenizer }] = await Promise.all([
    import("onnxruntime-node"),
    import("@huggingface/tokenizers"),
  ]);
  const readJson = async (name: string): Promise<object> => JSON.parse(await Deno.readTextFile(join(folder, name)));
  const tokenizer = new Tokenizer(await readJson("tokenizer.json"), await readJson("tokenizer_config.json"));
  const session = await InferenceSession.create(weights, {
    intraOpNumThreads: 1,
    interOpNumThreads: 1,
    logSeverityLevel: 3,
  });

  // One text a run: an int8 model scales by its whole batch, which would make a vector depend on its neighbours.
  return async (text) => {
    const { ids } = tokenizer.encode(clip(text, MAX_TOKENS * 8));
    const kept = ids.length > MAX_TOKENS ? [...ids.slice(0, MAX_TOKENS - 1), ids.at(-1)!] : ids;
    const inputs: Record<string, BigInt64Array> = {
      input_ids: BigInt64Array.from(kept, BigInt),
      attention_mask: new BigInt64Array(kept.length).fill(1n),
      token_type_ids: new BigInt64Array(kept.length),
    };
    const feeds = Object.fromEntries(
      session.inputNames.map((name) => [name, new Tensor("int64", inputs[name], [1, kept.length])]),
    );
    const output = (await session.run(feeds))[session.outputNames[0]];
    const states = output.data as Float32Array;
    const sum = new Float32Array(output.dims.at(-1)!);
    for (let start = 0; start < states.length; start += sum.length) {
      for (let at = 0; at < sum.length; at++) sum[at] += states[start + at];
    }
    return normalized(sum);
  };
}
