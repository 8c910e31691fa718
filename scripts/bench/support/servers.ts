// A server to measure, and an embedder that costs next to nothing.

import { crc32 } from "node:zlib";
import { type Client, createClient } from "../../../src/client/mod.ts";
import { serveOnLoopback } from "../../../tests/support/loopback.ts";
import { spawnServer } from "../../../tests/support/process.ts";
import { until } from "./measures.ts";

/** That of the default model. */
const WIDTH = 384;
const DISTINCT_VECTORS = 4096;

export type Environment = Record<string, string>;
export type Served = Awaited<ReturnType<typeof spawnServer>> & { client: Client };

/** A server process with a client, which does not hide a 429 by sending again. */
export async function serve(root: string, env: Environment = {}): Promise<Served> {
  const server = await spawnServer(root, env);
  return { ...server, client: createClient({ baseUrl: server.url, retries: 0 }) };
}

/** Resolves once every file is catalogued, every passage has its vector and no run is under way. */
export function quiet(client: Client): Promise<void> {
  return until(async () => {
    const { cascade, index, ome, memorize_queue } = await client.health();
    return cascade.pending + index.pending_vectors + ome.running + memorize_queue.pending === 0;
  });
}

/** Gives each text a made-up vector, unless `fault` answers in its place. */
export function madeUpEmbedder(fault?: () => Promise<Response | undefined>): AsyncDisposable & { env: Environment } {
  const vectors = Array.from(
    { length: DISTINCT_VECTORS },
    () => JSON.stringify(Array.from({ length: WIDTH }, () => Math.round(Math.random() * 18) - 9)),
  );
  const server = serveOnLoopback(async (request) => {
    const { input }: { input: string[] } = await request.json();
    const data = input.map((text) => `{"embedding":${vectors[crc32(text) % DISTINCT_VECTORS]}}`);
    return await fault?.() ?? new Response(`{"data":[${data}]}`);
  });
  const env = {
    EVEROS_EMBEDDING__BASE_URL: server.url,
    EVEROS_EMBEDDING__MODEL: "made-up",
    EVEROS_EMBEDDING__BATCH_SIZE: "256",
  };
  return { ...server, env };
}

export function chatAt({ base_url, api_key, model }: Record<string, string>): Environment {
  return { EVEROS_LLM__BASE_URL: base_url, EVEROS_LLM__API_KEY: api_key, EVEROS_LLM__MODEL: model };
}
