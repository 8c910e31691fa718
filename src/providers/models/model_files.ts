import { Buffer } from "node:buffer";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { absent, statOrNull, writeAll } from "../../support/files.ts";
import { randomHex } from "../../support/hash.ts";
import { log } from "../../support/log.ts";
import type { Settings } from "../../support/settings/schema.ts";

/** In order of preference. */
const WEIGHTS = ["onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "onnx/model.onnx", "model.onnx"];
const TOKENIZER_FILES = ["tokenizer.json", "tokenizer_config.json"];
const STALL_MS = 60_000;
/** A graph that keeps its weights in other files is smaller than this, so a larger one is not searched for their names. */
const MAX_GRAPH_BYTES = 20e6;
/** In ONNX's protobuf, the key `location`, the tag and length of its value, and as much as could be a file's name. */
// deno-lint-ignore no-control-regex
const EXTERNAL_DATA = /\n\x08location\x12([\x01-\x7f])(\w[\w.-]*)/g;

type Hub = Pick<Settings["embedding"], "hub_url" | "hub_token">;

export interface ModelFiles {
  folder: string;
  weights: string;
}

function userCacheFolder(): string {
  if (Deno.build.os === "darwin") return join(homedir(), "Library", "Caches");
  return Deno.env.get(Deno.build.os === "windows" ? "LOCALAPPDATA" : "XDG_CACHE_HOME") || join(homedir(), ".cache");
}

export function modelCache({ cache_dir }: Settings["embedding"]): string {
  return cache_dir || join(userCacheFolder(), "everkeep", "models");
}

/** `model` is a folder, or a name on the hub. */
export function modelFolder(model: string, settings: Settings["embedding"]): string {
  return statOrNull(model)?.isDirectory ? model : join(modelCache(settings), model);
}

export function filesIn(folder: string): ModelFiles | null {
  const weights = WEIGHTS.map((name) => join(folder, name)).find(statOrNull);
  if (!weights) return null;
  const needed = [
    ...TOKENIZER_FILES.map((name) => join(folder, name)),
    ...externalDataOf(weights).map((name) => join(dirname(weights), name)),
  ];
  return needed.every(statOrNull) ? { folder, weights } : null;
}

/** The names of the files beside a graph that hold its weights, as large models' do. */
function externalDataOf(graph: string): string[] {
  if (Deno.statSync(graph).size > MAX_GRAPH_BYTES) return [];
  const found = Buffer.from(Deno.readFileSync(graph)).toString("latin1").matchAll(EXTERNAL_DATA);
  return [...new Set(found.map(([, length, name]) => name.slice(0, length.charCodeAt(0))))];
}

/** Why no local model can run on a machine, with the remedy, or null if one can. */
export function platformProblem({ os, arch }: Pick<typeof Deno.build, "os" | "arch"> = Deno.build): string | null {
  return os === "darwin" && arch === "x86_64"
    ? "ONNX Runtime has no build for Intel Macs; set base_url and model under [embedding] to a server such as Ollama"
    : null;
}

export async function downloadModel(
  model: string,
  folder: string,
  hub: Hub,
  signal: AbortSignal,
): Promise<ModelFiles> {
  if (folder === model) {
    throw new Error(`${folder} needs ${TOKENIZER_FILES.join(", ")} and ${WEIGHTS.at(-1)} with its data`);
  }
  const fetchFile = (name: string): Promise<boolean> =>
    download(`${hub.hub_url}/${model}/resolve/main/${name}`, hub.hub_token, join(folder, name), signal);
  const fetchAll = async (names: string[]): Promise<void> => {
    for (const name of names) if (!await fetchFile(name)) throw new Error(`${hub.hub_url} has no ${name} for ${model}`);
  };
  await fetchAll(TOKENIZER_FILES);
  for (const name of WEIGHTS) {
    if (!await fetchFile(name)) continue;
    const weights = join(folder, name);
    await fetchAll(externalDataOf(weights).map((data) => name.replace(/[^/]+$/, data)));
    return { folder, weights };
  }
  throw new Error(`${hub.hub_url} has no ONNX weights for ${model}`);
}

/** The token is sent only once the hub has asked for one. `fetch` drops it on a redirect to another origin. */
async function fetchFromHub(url: string, token: string, signal: AbortSignal): Promise<Response> {
  const attempts: HeadersInit[] = [{}, ...token ? [{ authorization: `Bearer ${token}` }] : []];
  for (const headers of attempts) {
    const response = await fetch(url, { headers, signal });
    if (response.status !== 401 && response.status !== 403) return response;
    await response.body?.cancel();
  }
  throw new Error(
    token
      ? `${url} is refused to HF_TOKEN: check the token and the model's name, and accept the model's terms on the hub`
      : `${url} is refused: check the model's name or, if it is gated or private, set HF_TOKEN and restart`,
  );
}

/** False if there is no such file. The path appears only once the file is whole. */
async function download(url: string, token: string, path: string, signal: AbortSignal): Promise<boolean> {
  const stalled = new AbortController();
  let watchdog = setTimeout(() => stalled.abort(), STALL_MS);
  const partial = `${path}.${randomHex(8)}.part`;
  try {
    const response = await fetchFromHub(url, token, AbortSignal.any([signal, stalled.signal]));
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
