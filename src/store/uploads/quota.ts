import { EverkeepError } from "../../support/errors.ts";

/** What an upload costs beside its content, so that empty ones are bounded too. */
const OVERHEAD_BYTES = 16 * 2 ** 10;
/** So that one owner's key cannot take the room of all. */
const OWNERS_SHARE = 0.1;
const EVERYONE = "";

type Chunks = AsyncIterable<Uint8Array>;

/** The disk that uploads take, stored or arriving. An upload's name is `<hash>_<scope>_<owner>`, or a start of that. */
export class UploadQuota {
  readonly #stored = new Map<string, number>();
  readonly #taken = new Map<string, number>();

  constructor(private readonly maxBytes: number) {}

  get names(): Iterable<string> {
    return this.#stored.keys();
  }

  /** `size` is null once the upload is gone. */
  note(name: string, size: number | null): void {
    const cost = size === null ? 0 : size + OVERHEAD_BYTES;
    this.#add(name, cost - (this.#stored.get(name) ?? 0));
    if (size === null) this.#stored.delete(name);
    else this.#stored.set(name, cost);
  }

  /** Holds room for each chunk as it arrives, until `store` ends. Throws at the first that does not fit. */
  async admit(name: string, content: Chunks, store: (counted: Chunks) => Promise<void>): Promise<void> {
    let [held, hasEnded] = [0, false];
    const release = (): void => {
      this.#add(name, -held);
      [held, hasEnded] = [0, true];
    };
    const hold = (bytes: number): void => {
      // A chunk may still arrive after `store` has failed.
      if (hasEnded) return;
      const refusal = this.#refusalOf(name, bytes);
      if (refusal) {
        // At once, or those that arrive beside it would all be refused for the room that it is giving up.
        release();
        throw refusal;
      }
      this.#add(name, bytes);
      held += bytes;
    };
    async function* counted(): Chunks {
      for await (const chunk of content) {
        hold(chunk.length);
        yield chunk;
      }
    }
    hold(OVERHEAD_BYTES);
    await store(counted()).finally(release);
  }

  #refusalOf(name: string, bytes: number): EverkeepError | undefined {
    for (const account of accountsOf(name)) {
      const limit = account === EVERYONE ? this.maxBytes : Math.floor(this.maxBytes * OWNERS_SHARE);
      if ((this.#taken.get(account) ?? 0) + bytes <= limit) continue;
      return new EverkeepError(
        "QUEUE_SATURATED",
        `${account === EVERYONE ? "Uploads" : "One owner's uploads"} may take ${limit} bytes, and each stays for 7 ` +
          "days: send it later, or raise multimodal.max_stored_upload_bytes",
        { retryAfterMs: 3_600_000 },
      );
    }
  }

  #add(name: string, bytes: number): void {
    for (const account of accountsOf(name)) {
      const taken = (this.#taken.get(account) ?? 0) + bytes;
      if (taken > 0) this.#taken.set(account, taken);
      else this.#taken.delete(account);
    }
  }
}

function accountsOf(name: string): string[] {
  return [EVERYONE, ...name.split("_").slice(2)];
}
