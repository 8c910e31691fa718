import type { ShardSetup } from "./protocol.ts";

/** The first message about each shard. The rest go through its port. */
export interface ShardOrder {
  port: MessagePort;
  setup: ShardSetup;
}

export interface ShardProgram {
  /** The workers' module. */
  url: string;
  /** Loads it into this thread instead. */
  load(): Promise<{ serve(order: ShardOrder): void }>;
}

/**
 * The workers that shards run in, each started when it is first needed. Servers in one process, as in tests, can share
 * them: each shard has a port of its own.
 */
export class ShardThreads implements Disposable {
  readonly #workers = new Map<number, Worker>();

  constructor(private readonly program: ShardProgram) {}

  /** Starts a shard, and returns its port. `onCrash` is called if its worker ends by itself. */
  open(setup: ShardSetup, closed: AbortSignal, onCrash: (cause: string) => void): MessagePort {
    const { port1, port2: port } = new MessageChannel();
    // A bundle is one file of JavaScript, with no module for a worker to load.
    if (!import.meta.url.endsWith(".ts")) {
      this.program.load().then(({ serve }) => serve({ port, setup })).catch((error) => onCrash(String(error)));
    } else {
      const worker = this.#workers.get(setup.seat) ?? this.#start(setup.seat);
      worker.addEventListener("error", ({ message }) => onCrash(message), { signal: closed });
      worker.postMessage({ port, setup } satisfies ShardOrder, [port]);
    }
    return port1;
  }

  [Symbol.dispose](): void {
    for (const worker of this.#workers.values()) worker.terminate();
    this.#workers.clear();
  }

  #start(seat: number): Worker {
    const worker = new Worker(this.program.url, { type: "module", name: `shard ${seat}` });
    worker.addEventListener("error", (event) => {
      event.preventDefault();
      worker.terminate();
      this.#workers.delete(seat);
    });
    this.#workers.set(seat, worker);
    return worker;
  }
}
