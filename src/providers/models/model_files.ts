import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Settings } from "../../support/settings/schema.ts";
import { absent, statOrNull, writeAll } from "../../support/files.ts";
import { randomHex } from "../../support/hash.ts";
import { log } from "../../support/log.ts";

/** In order of preference. */
const WEIGHTS = ["onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx"];
const TOKENIZER_FILES = ["tokenizer.json", "tokenizer_config.json"];
const STALL_MS = 60_000;

export interface ModelFiles {
  folder: string;
  weights: string;
}

function userCacheFolder(): string {
  if (Deno.build.os === "darwin") return join(homedir(), "Library", "Caches");
  return Deno.env.get(Deno.build.os === "windows" ? "LOCALAPPDATA" : "XDG_CACHE_HOME") || join(homedir(), ".cache");
}

/** `model` is a folder, or a name on the hub. */
export function modelFolder(model: string, { cache_dir }: Settings["embedding"]): string {
  return statOrNull(model)?.isDirectory
    ? model
    : join(cache_dir || join(userCacheFolder(), "everkeep", "models"), model);
}

export function filesIn(folder: string): ModelFiles | null {
  const weights = WEIGHTS.map((name) => join(folder, name)).find(statOrNull);
  return weights && TOKENIZER_FILES.every((name) => statOrNull(join(folder, name))) ? { folder, weights } : null;
}

export async function downloadModel(
  model: string,
  folder: string,
  hubUrl: string,
  signal: AbortSignal,
): Promise<ModelFiles> {
  if (folder === model) throw new Error(`${folder} needs ${TOKENIZER_FILES.join(", ")} and ${WEIGHTS.at(-1)}`);
  const fetchFile = (name: string): Promise<boolean> =>
    download(`${hubUrl}/${model}/resolve/main/${name}`, join(folder, name), signal);
  for (const name of TOKENIZER_FILES) {
    if (!await fetchFile(name)) throw new Error(`${hubUrl} has no ${name} for ${model}`);
  }
  for (const name of WEIGHTS) if (await fetchFile(name)) return { folder, weights: join(folder, name) };
  throw new Error(`${hubUrl} has no ONNX weights for ${model}`);
}

/** False if there is no such file. The path appears only once the file is whole. */
async function download(url: string, path: string, signal: AbortSignal): Promise<boolean> {
  const stalled = new AbortController();
  let watchdog = setTimeout(() => stalled.abort(), STALL_MS);
  const partial = `${path}.${randomHex(8)}.part`;
  try {
    const response = await fetch(url, { signal: AbortSignal.any([signal, stalled.signal]) });
    if (!response.ok) await response.body?.cancel();
    if (response.status === 404) return false;
    if (!response.ok || !response.body) throw new Error(`${url} answered ${response.status}`);
    const total = Number(response.headers.get("content-length"));
    await Deno.mkdir(dirname(path), { recursive: true });
    using file = await Deno.create(partial);
    let received = 0;
    let reported = -Infinity;
    for await (const chunk of response.body) {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => stalled.abort(), STALL_MS);
      writeAll(file, chunk);
      received += chunk.length;
      if (total < 2 ** 21 || (performance.now() - reported < 1000 && received < total)) continue;
      reported = performance.now();
      log.info`Downloading the embedding model: ${Math.floor(100 * received / total)}% of ${
        Math.round(total / 1e6)
      } MB`;
    }
    await file.syncData();
    await Deno.rename(partial, path);
    return true;
  } finally {
    clearTimeout(watchdog);
    await Deno.remove(partial).catch(absent);
  }
}
