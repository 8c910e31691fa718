import { Buffer } from "node:buffer";

export type Chunks = AsyncIterable<Uint8Array>;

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

/** Only a line feed ends a line. `readline` would also end one at U+2028, which JSON leaves as it is. */
export async function* linesOf(chunks: Chunks, checkLength?: (bytes: number) => void): AsyncGenerator<Buffer> {
  let pieces: Uint8Array[] = [];
  let unfinishedBytes = 0;
  for await (const chunk of chunks) {
    let start = 0;
    for (let end; (end = chunk.indexOf(0x0a, start)) >= 0; start = end + 1) {
      yield Buffer.concat([...pieces, chunk.subarray(start, end)]);
      pieces = [];
      unfinishedBytes = 0;
    }
    pieces.push(chunk.subarray(start));
    unfinishedBytes += chunk.length - start;
    checkLength?.(unfinishedBytes);
  }
  yield Buffer.concat(pieces);
}
