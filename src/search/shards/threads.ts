import type { ShardSetup } from "./protocol.ts";

/** The first message about each shard. The rest go through its port. */
export interface ShardOrder {
  port: MessagePort;
  setup: ShardSetup;
}

export type ShardRunner = Pick<ShardThreads, "open">;

/** Runs shards with no worker. `load` gives the workers' module. */
export function inThisThread(load: () => Promise<{ serve(order: ShardOrder): void }>): ShardRunner {
  return {
    open(setup, _closed, onCrash): MessagePort {
      const { port1, port2: port } = new MessageChannel();
      load().then(({ serve }) => serve({ port, setup })).catch((error) => onCrash(String(error)));
      return port1;
    },
  };
}

/**
 * The workers that shards run in, each started when it is first needed. Servers in one process, as in tests, can share
 * them: each shard has a port of its own.
 */
export class ShardThreads implements Disposable {
  readonly #workers = new Map<number, Worker>();

  /** `url` is that of the workers' module. */
  constructor(private readonly url: string) {}

  /** Starts a shard, and returns its port. `onCrash` is called if its worker ends by itself. */
  open(setup: ShardSetup, closed: AbortSignal, onCrash: (cause: string) => void): MessagePort {
    const { port1, port2: port } = new MessageChannel();
    const worker = this.#workers.get(setup.seat) ?? this.#start(setup.seat);
    worker.addEventListener("error", ({ message }) => onCrash(message), { signal: closed });
    worker.postMessage({ port, setup } satisfies ShardOrder, [port]);
    return port1;
  }

  [Symbol.dispose](): void {
    for (const worker of this.#workers.values()) worker.terminate();
    this.#workers.clear();
  }

  #start(seat: number): Worker {
    const worker = new Worker(this.url, { type: "module", name: `shard ${seat}` });
    worker.addEventListener("error", (event) => {
      event.preventDefault();
      worker.terminate();
      this.#workers.delete(seat);
    });
    this.#workers.set(seat, worker);
    return worker;
  }
}
