import type { Client, Input } from "../../client/mod.ts";
import { type ErrorCode, EverkeepError } from "../../support/errors.ts";
import { KeyedQueue } from "../../support/keyed_queue.ts";
import type { Tally } from "./format.ts";

const BATCH_MESSAGES = 200;
const BATCH_CHARACTERS = 2 ** 20;
/** Enough for the server to share commits, and to keep a chat model busy. */
const REQUESTS_IN_FLIGHT = 16;
/** Refusals that one message can cause for its whole batch. */
const MESSAGE_FAULTS: ErrorCode[] = ["BAD_REQUEST", "CONFLICT", "INVALID_INPUT", "PAYLOAD_TOO_LARGE"];

export type SessionFields = Required<Pick<Input<"add">, "session_id" | "app_id" | "project_id">>;
type Message = Input<"add">["messages"][number];

interface Batch {
  session: SessionFields;
  entries: { message: Message; place: string }[];
}

/** Sends messages in batches: sessions side by side, each in order. It makes the reader wait, which bounds memory. */
export class Uploader {
  messages = 0;
  readonly sessions = new Set<string>();
  readonly #waiting = new Map<string, Batch>();
  #waitingSize = { messages: 0, characters: 0 };
  readonly #unflushed = new Map<string, SessionFields>();
  readonly #order = new KeyedQueue();
  readonly #inFlight = new Set<Promise<void>>();
  #failure: unknown;

  constructor(private readonly client: Client, private readonly tally: Tally) {}

  async add(session: SessionFields, message: Message): Promise<void> {
    const key = `${session.project_id}/${session.session_id}`;
    this.#waiting.getOrInsert(key, { session, entries: [] }).entries.push({ message, place: this.tally.place });
    const size = this.#waitingSize;
    size.characters += JSON.stringify(message).length;
    if (++size.messages >= BATCH_MESSAGES || size.characters >= BATCH_CHARACTERS) await this.#sendWaiting();
  }

  /** Resolves when all that was added is in episodes. */
  async flush(): Promise<void> {
    await this.#sendWaiting();
    await Promise.all(this.#inFlight);
    for (const [key, session] of this.#unflushed) await this.#start(key, () => this.client.flush(session));
    this.#unflushed.clear();
    await Promise.all(this.#inFlight);
    if (this.#failure) throw this.#failure;
  }

  async #sendWaiting(): Promise<void> {
    for (const [key, batch] of this.#waiting) await this.#start(key, () => this.#send(key, batch));
    this.#waiting.clear();
    this.#waitingSize = { messages: 0, characters: 0 };
  }

  async #start(key: string, job: () => Promise<unknown>): Promise<void> {
    while (this.#inFlight.size >= REQUESTS_IN_FLIGHT) await Promise.race(this.#inFlight);
    if (this.#failure) throw this.#failure;
    const running: Promise<void> = this.#order.run(key, async () => {
      try {
        // After a failure, later batches would leave a gap in the session.
        if (!this.#failure) await job();
      } catch (error) {
        this.#failure ??= error;
      }
    }).finally(() => this.#inFlight.delete(running));
    this.#inFlight.add(running);
  }

  /** Halves a batch that is refused, until only the messages at fault are left out. */
  async #send(key: string, { session, entries }: Batch): Promise<void> {
    try {
      await this.client.add({ ...session, messages: entries.map(({ message }) => message), restore: true });
      this.messages += entries.length;
      this.sessions.add(key);
      this.#unflushed.set(key, session);
    } catch (error) {
      if (!(error instanceof EverkeepError && MESSAGE_FAULTS.includes(error.code))) throw error;
      if (entries.length === 1) {
        const reason = error.code === "CONFLICT" ? "its id is stored already, with other content" : error.message;
        return this.tally.skip(reason, { place: entries[0].place });
      }
      const middle = entries.length >> 1;
      await this.#send(key, { session, entries: entries.slice(0, middle) });
      await this.#send(key, { session, entries: entries.slice(middle) });
    }
  }
}
