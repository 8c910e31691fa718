import { Buffer } from "node:buffer";

type Chunks = AsyncIterable<Uint8Array>;

/** Passes chunks on until they add up to more than `limit` bytes, and then throws `excess()`. */
export async function* atMost(limit: number, chunks: Chunks, excess: () => Error): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > limit) throw excess();
    yield chunk;
  }
}

export async function readAtMost(limit: number, chunks: Chunks, excess: () => Error): Promise<Uint8Array<ArrayBuffer>> {
  return Buffer.concat(await Array.fromAsync(atMost(limit, chunks, excess)));
}
