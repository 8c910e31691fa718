// Deno collects garbage only while it allocates, so a thread would keep the heap of its busiest moment for good.
// That is about three times what it needs.

import { Session } from "node:inspector/promises";
import process from "node:process";

const CHANNEL = "everkeep at rest";
const POLL_MS = 250;
/** A process is at rest once it has used less than this share of a processor, which is a search or two, for so long. */
const REST = { share: 0.025, ms: 1000 };
/** A collection stops its thread for a time that grows with what is kept, so the garbage has to be worth that. */
const WORTHWHILE = { bytes: 4 * 2 ** 20, share: 0.25 };
/** V8 lets a heap grow to so many times what is in use before it collects. */
const HEAP_GROWTH = 4;

/** Tells every thread each time that the process comes to rest. */
export function announceRests(): Disposable {
  const channel = new BroadcastChannel(CHANNEL);
  const samples: number[] = [];
  let wasAtRest = false;
  const timer = setInterval(() => {
    const { user, system } = process.cpuUsage();
    if (samples.push((user + system) / 1000) <= REST.ms / POLL_MS) return;
    const isAtRest = samples.at(-1)! - samples.shift()! < REST.share * REST.ms;
    if (isAtRest && !wasAtRest) channel.postMessage(null);
    wasAtRest = isAtRest;
  }, POLL_MS);
  return { [Symbol.dispose]: () => (clearInterval(timer), channel.close()) };
}

/** Has this thread give back what its heap has grown by, whenever a rest is announced. */
export function releaseMemoryAtRest(): Disposable {
  const channel = new BroadcastChannel(CHANNEL);
  let needed = 0;
  channel.onmessage = async () => {
    if (Deno.memoryUsage().heapTotal - needed < Math.max(WORTHWHILE.bytes, WORTHWHILE.share * needed)) return;
    await collectGarbage();
    needed = Deno.memoryUsage().heapTotal;
  };
  return { [Symbol.dispose]: () => channel.close() };
}

/**
 * Starts a collection that runs beside the work, where a forced one would stop it. A buffer counts toward the heap's
 * growth and, never being touched, takes no memory.
 */
export function hastenCollection(): void {
  try {
    new ArrayBuffer(HEAP_GROWTH * Deno.memoryUsage().heapTotal);
  } catch {
    // The system may refuse even addresses, and V8 has then collected all that it can.
  }
}

async function collectGarbage(): Promise<void> {
  const session = new Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  session.disconnect();
}
