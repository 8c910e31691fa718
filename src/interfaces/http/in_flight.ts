import { saturated } from "../../support/errors.ts";

export const MAX_REQUESTS = 4096;
const MAX_BYTES = 2 ** 28;
/** A body this small is limited by the number of requests alone, so that large uploads never shut out a search. */
const SMALL_BYTES = MAX_BYTES / MAX_REQUESTS;
/** What a body that comes in chunks, and so declares no length, is taken to have. */
const CHUNKED_BYTES = 2 ** 20;

/** Bounds the requests under way and their bodies, and with them the memory that callers can take. */
export class InFlight {
  #requests = 0;
  #bytes = 0;

  /** Throws if there is no room. The place is held until it is disposed of. */
  enter({ headers }: Request): Disposable {
    const declared = Number(headers.get("content-length")) || (headers.has("transfer-encoding") ? CHUNKED_BYTES : 0);
    // One that could never fit goes on, to be told that it is too large.
    const held = declared > SMALL_BYTES && declared <= MAX_BYTES ? declared : 0;
    if (this.#requests >= MAX_REQUESTS) throw saturated(`${MAX_REQUESTS} requests are under way`);
    if (this.#bytes + held > MAX_BYTES) throw saturated("Too many large requests are under way");
    this.#requests++;
    this.#bytes += held;
    return {
      [Symbol.dispose]: () => {
        this.#requests--;
        this.#bytes -= held;
      },
    };
  }
}
