import { isUtf8 } from "node:buffer";
import type { Clock } from "../../support/clock.ts";
import { EverkeepError, messageOf } from "../../support/errors.ts";
import { wellFormed } from "../../support/lenient.ts";
import { atMost } from "../../support/streams.ts";
import { type Place, SMALL_BYTES } from "./in_flight.ts";

/** Enough for a filter 250 levels deep, and far from what would overflow a stack. */
const MAX_JSON_DEPTH = 512;
/** Bytes alone are no bound on memory: 32 MiB of `{},` would take over a gigabyte. */
const MAX_JSON_VALUES = 500_000;
/** A body must bring this much, or end, in every such stretch. A client that stalls would keep its place for good. */
const PROGRESS = { bytes: 2 ** 16, seconds: 20 };
const MAX_DISCARDED_BYTES = 2 ** 28;

/** A request's body. It is read once, within a deadline, and what is kept of it counts against the request's place. */
export class RequestBody {
  #chunks: AsyncGenerator<Uint8Array> | undefined;

  constructor(private readonly request: Request, private readonly clock: Clock, private readonly place?: Place) {}

  get type(): string {
    return this.request.headers.get("content-type") ?? "";
  }

  /** Waits its turn if it is large. So a route that calls other routes must parse `bytes` itself. */
  async json(limit: number): Promise<unknown> {
    const bytes = await this.bytes(limit);
    await this.place?.turn();
    return parseJson(bytes);
  }

  async bytes(limit: number): Promise<Uint8Array<ArrayBuffer>> {
    const declared = Number(this.request.headers.get("content-length") ?? NaN);
    if (declared <= Math.min(limit, SMALL_BYTES)) return await this.#inOnePiece();
    const excess = (): Error =>
      new EverkeepError("PAYLOAD_TOO_LARGE", `A request body may have at most ${limit} bytes`);
    try {
      if (declared > limit) throw excess();
      return await this.keep(this.chunks(), limit, excess);
    } finally {
      await this.discard();
    }
  }

  /** Gathers chunks that come from this body, and throws `excess()` past `limit` bytes. */
  async keep(chunks: AsyncIterable<Uint8Array>, limit: number, excess: () => Error): Promise<Uint8Array<ArrayBuffer>> {
    // Shrinking it gives the memory back at once. Garbage would be collected only after hundreds of megabytes.
    const kept = new ArrayBuffer(0, { maxByteLength: Math.min(limit, 2 ** 32) });
    try {
      for await (const chunk of atMost(limit, chunks, excess)) {
        this.place?.keep(chunk.length);
        kept.resize(kept.byteLength + chunk.length);
        new Uint8Array(kept).set(chunk, kept.byteLength - chunk.length);
      }
      return new Uint8Array(kept).slice();
    } catch (error) {
      this.place?.drop();
      throw error;
    } finally {
      kept.resize(0);
    }
  }

  /** What has not been read yet. Leaving a loop over it early leaves the rest for `discard`. */
  chunks(): AsyncIterable<Uint8Array> {
    const source = this.#chunks ??= this.#read();
    return { [Symbol.asyncIterator]: () => ({ next: () => source.next() }) };
  }

  /** A client that is still sending would see a reset in place of our answer, so a modest excess is let through. */
  async discard(): Promise<void> {
    let size = 0;
    try {
      for await (const chunk of this.chunks()) if ((size += chunk.length) > MAX_DISCARDED_BYTES) break;
    } catch {
      // The answer names the first thing that went wrong.
    }
    await this.#chunks?.return(undefined);
  }

  /** Several times quicker than a stream. */
  #inOnePiece(): Promise<Uint8Array<ArrayBuffer>> {
    return new Promise((resolve, reject) => {
      const cancel = this.clock.after(PROGRESS.seconds * 1000, () => reject(stalled()));
      this.request.bytes().then(resolve, (cause) => reject(cutShort(cause))).then(cancel);
    });
  }

  async *#read(): AsyncGenerator<Uint8Array> {
    const reader = this.request.body?.getReader();
    if (!reader) return;
    let hasStalled = false;
    const expectProgress = (): () => void =>
      this.clock.after(PROGRESS.seconds * 1000, () => {
        hasStalled = true;
        reader.cancel().catch(() => {});
      });
    let [cancel, gained] = [expectProgress(), 0];
    try {
      for (let next; !(next = await reader.read()).done; yield next.value) {
        if ((gained += next.value.length) < PROGRESS.bytes) continue;
        cancel();
        [cancel, gained] = [expectProgress(), 0];
      }
    } catch (cause) {
      if (!hasStalled) throw cutShort(cause);
    } finally {
      cancel();
    }
    if (hasStalled) throw stalled();
  }
}

function stalled(): EverkeepError {
  const { bytes, seconds } = PROGRESS;
  return new EverkeepError("BAD_REQUEST", `The body stalled: it must bring ${bytes} bytes, or end, every ${seconds} s`);
}

function cutShort(cause: unknown): EverkeepError {
  return new EverkeepError("BAD_REQUEST", "The body was cut short; send the request again", { cause });
}

/** An empty body is an empty object. Half a surrogate pair becomes U+FFFD. */
export function parseJson(bytes: Uint8Array): unknown {
  if (!isUtf8(bytes)) throw new EverkeepError("INVALID_INPUT", "The body is not UTF-8; send it so, uncompressed");
  const text = new TextDecoder().decode(bytes);
  if (text === "") return {};
  checkShape(text);
  try {
    return JSON.parse(text, /\\ud[89a-f]/i.test(text) ? wellFormed : undefined);
  } catch (cause) {
    const position = /position \d+/.exec(messageOf(cause));
    throw new EverkeepError("INVALID_INPUT", `The body is not valid JSON${position ? ` at ${position}` : ""}`, {
      cause,
    });
  }
}

function checkShape(json: string): void {
  if (json.length <= MAX_JSON_DEPTH) return;
  let depth = 0;
  let values = 1;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    const character = json[at];
    if (character === '"') inString = !inString;
    else if (inString) at += character === "\\" ? 1 : 0;
    else if (character === "}" || character === "]") depth--;
    else if (character === "," && ++values > MAX_JSON_VALUES) {
      throw new EverkeepError("INVALID_INPUT", `The body may hold at most ${MAX_JSON_VALUES} values`);
    } else if ((character === "{" || character === "[") && ++depth > MAX_JSON_DEPTH) {
      throw new EverkeepError(
        "INVALID_INPUT",
        `The body, filters included, may be nested at most ${MAX_JSON_DEPTH} levels deep`,
      );
    }
  }
}
