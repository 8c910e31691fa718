import { setTimeout as sleep } from "node:timers/promises";
import { RootTakenError } from "../../../store/root/root_lock.ts";
import { importOnDemand } from "../../../support/packages.ts";
import type { BorrowedRoot } from "./borrow.ts";
import { findHolder, HAND_OVER_PATH, type Holder, lineTo } from "./holder.ts";

const RETRY_MS = 50;
/** How long a root may be locked by a process that does not serve it: one that is starting or stopping. */
const CHANGEOVER_MS = 20_000;
/** How long a holder takes to announce that it has come or gone. */
const UNANNOUNCED_MS = 2000;

interface Line {
  holder: Holder;
  send(request: Request): Promise<Response>;
}

/**
 * Sends requests to whichever process has a root open, and opens it here when none has. When that process
 * ends, the next request finds or becomes its successor, so commands share a root with no daemon.
 */
export class RootLink {
  #line: Promise<Line> | undefined;
  #borrowed: BorrowedRoot | undefined;

  constructor(private readonly root: string, private readonly embeds: boolean) {}

  get holdsRoot(): boolean {
    return this.#borrowed !== undefined;
  }

  readonly fetch = async (request: Request): Promise<Response> => {
    // Only JSON is kept for a second try: any other body may be larger than memory.
    const body = request.headers.get("content-type") === "application/json" ? await request.bytes() : undefined;
    while (true) {
      const attempt = this.#line ??= this.#connect();
      let line: Line | undefined;
      try {
        line = await attempt;
        return await line.send(body ? new Request(request, { body }) : request);
      } catch (error) {
        if (this.#line === attempt) this.#line = undefined;
        const canRepeat = line && (body || !request.body) && !request.signal.aborted;
        if (!canRepeat || !await this.#hasLeft(line!.holder)) throw error;
      }
    }
  };

  async #hasLeft({ key }: Holder): Promise<boolean> {
    for (const deadline = Date.now() + UNANNOUNCED_MS; Date.now() < deadline; await sleep(RETRY_MS)) {
      if ((await findHolder(this.root))?.key !== key) return true;
    }
    return false;
  }

  async #connect(): Promise<Line> {
    for (const deadline = Date.now() + CHANGEOVER_MS;;) {
      const holder = await findHolder(this.root);
      if (this.#borrowed && this.#borrowed.key !== holder?.key) {
        await this.#borrowed[Symbol.asyncDispose]();
        this.#borrowed = undefined;
        // It was handed over, so its successor is about to announce itself.
        await sleep(RETRY_MS * 4);
        continue;
      }
      if (holder) return { holder, send: lineTo(holder) };
      try {
        const url = import.meta.resolve("./borrow.ts");
        const { borrowRoot } = await importOnDemand<typeof import("./borrow.ts")>("the server", url);
        this.#borrowed = await borrowRoot(this.root, this.embeds);
      } catch (error) {
        if (!(error instanceof RootTakenError) || Date.now() > deadline) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#line?.catch(() => {});
    await this.#borrowed?.[Symbol.asyncDispose]();
  }
}

/** Runs `open`, which locks the root, once any command that has borrowed it has given it back. */
export async function takeRoot<T>(root: string, open: () => Promise<T>): Promise<T> {
  for (let deadline = Date.now() + UNANNOUNCED_MS;; await sleep(RETRY_MS)) {
    const holder = await findHolder(root);
    if (holder?.borrowed) {
      await lineTo(holder)(new Request(holder.url + HAND_OVER_PATH, { method: "POST" })).catch(() => {});
      deadline = Date.now() + CHANGEOVER_MS;
    }
    try {
      return await open();
    } catch (error) {
      if (!(error instanceof RootTakenError) || holder?.borrowed === false || Date.now() > deadline) throw error;
    }
  }
}
