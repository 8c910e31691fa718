// Where strategies' code runs. `sandbox.ts` has the runner for users' code.

import { messageOf } from "../support/errors.ts";
import { log } from "../support/log.ts";
import { untilAborted } from "../support/pacing.ts";
import { type Channel, channelOf, connect, type Remote } from "../support/rpc.ts";
import type { Caller } from "./strategy.ts";

/** The thread then gives its memory back. Starting it again adds a tenth of a second to a flush. */
const IDLE_MS = 600_000;

export interface Runner<Calls extends object> {
  /** Gives `work` a worker, which is started if need be. Rejects soon after the caller's signal is aborted. */
  use<T>(caller: Caller, work: (worker: Remote<Calls>) => Promise<T>): Promise<T>;
}

/** One thread for code that we trust, since Deno cannot end a worker that is busy. It holds many runs at once. */
export class ThreadRunner<Calls extends object> implements Runner<Calls>, Disposable {
  #running: { thread: Worker; worker: Remote<Calls> } | undefined;
  #users = 0;
  #idleTimer: ReturnType<typeof setTimeout> | undefined;

  /** The thread may call the functions of `server`. */
  constructor(private readonly entry: URL, private readonly server: object) {}

  async use<T>({ signal }: Caller, work: (worker: Remote<Calls>) => Promise<T>): Promise<T> {
    clearTimeout(this.#idleTimer);
    this.#users++;
    try {
      return await untilAborted(signal, work((this.#running ??= this.#start()).worker));
    } finally {
      if (--this.#users === 0) this.#idleTimer = setTimeout(() => this.#end(), IDLE_MS).unref();
    }
  }

  [Symbol.dispose](): void {
    this.#end();
  }

  #start(): { thread: Worker; worker: Remote<Calls> } {
    const thread = new Worker(this.entry, { type: "module", name: "strategies" });
    thread.onerror = (event) => {
      event.preventDefault();
      log.error`The strategies' worker failed, and will be started again: ${messageOf(event.message)}`;
      if (this.#running?.thread === thread) this.#end(new Error(`The worker failed: ${event.message}`));
    };
    return { thread, worker: connect<Calls>(this.server, channelOf(thread)) };
  }

  #end(failure?: Error): void {
    clearTimeout(this.#idleTimer);
    this.#running?.worker.$close(failure);
    this.#running?.thread.terminate();
    this.#running = undefined;
  }
}

/** The same messages within this thread: for a test's strategy, or a command that ends before a worker would start. */
export function inThisThread<Calls extends object>(serve: (channel: Channel) => void, server: object): Runner<Calls> {
  const receivers: ((message: unknown) => void)[] = [];
  const end = (own: 0 | 1): Channel => ({
    post(message): void {
      const copy = structuredClone(message);
      queueMicrotask(() => receivers[1 - own](copy));
    },
    on: (receive) => receivers[own] = receive,
  });
  serve(end(1));
  const worker = connect<Calls>(server, end(0));
  return { use: ({ signal }, work) => untilAborted(signal, work(worker)) };
}
