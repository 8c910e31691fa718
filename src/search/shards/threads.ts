import { type ResourceLimits, Worker } from "node:worker_threads";
import { heapLimit } from "../../store/memory_budget.ts";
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
    const worker = this.#workers.get(setup.seat) ?? this.#start(setup);
    const report = (error: Error): void => onCrash(error.message);
    worker.once("error", report);
    closed.addEventListener("abort", () => worker.off("error", report));
    worker.postMessage({ port, setup } satisfies ShardOrder, [port as never]);
    return port1;
  }

  [Symbol.dispose](): void {
    for (const worker of this.#workers.values()) worker.terminate();
    this.#workers.clear();
  }

  #start({ seat, budget }: ShardSetup): Worker {
    const worker = new Worker(new URL(this.url), { name: `shard ${seat}`, resourceLimits: heapFor(budget.limit) });
    worker.once("error", () => this.#workers.delete(seat));
    this.#workers.set(seat, worker);
    return worker;
  }
}

/**
 * Evicted owners are garbage. V8 lets a heap grow to four times what is in use before it collects, but to twice if the
 * heap's limit is under 2 GiB.
 */
function heapFor(budget: number): ResourceLimits {
  const bytes = Math.max(Math.min(heapLimit(), 2000 * 2 ** 20), 3 * budget);
  return { maxOldGenerationSizeMb: Math.floor(bytes / 2 ** 20) };
}
