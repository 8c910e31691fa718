// Deno collects garbage only while it allocates, so a thread would keep the heap of its busiest moment for good.
// That is about three times what it needs.

import { Session } from "node:inspector/promises";
import process from "node:process";

const POLL_MS = 500;
/** The whole process is idle while it uses less of one processor than this. */
const IDLE_SHARE = 0.1;
/** A collection stops its thread, so it waits until the process has been idle for many times as long as the last took. */
const IDLE = { leastMs: 1000, pauses: 10 };
const WORTHWHILE = { bytes: 8 * 2 ** 20, share: 0.5 };

/** From now on, this thread gives back what its heap has grown by whenever the process comes to rest. */
export function releaseMemoryWhenIdle(): void {
  let needed = Deno.memoryUsage().heapTotal;
  let usage = process.cpuUsage();
  let [idleMs, pauseMs] = [0, 0];
  setInterval(async () => {
    const { user, system } = process.cpuUsage(usage);
    usage = process.cpuUsage();
    idleMs = (user + system) / 1000 < IDLE_SHARE * POLL_MS ? idleMs + POLL_MS : 0;
    if (idleMs < Math.max(IDLE.leastMs, IDLE.pauses * pauseMs)) return;
    if (Deno.memoryUsage().heapTotal - needed < Math.max(WORTHWHILE.bytes, WORTHWHILE.share * needed)) return;
    const startedAt = performance.now();
    await collectGarbage();
    pauseMs = performance.now() - startedAt;
    needed = Deno.memoryUsage().heapTotal;
  }, POLL_MS).unref();
}

async function collectGarbage(): Promise<void> {
  const session = new Session();
  session.connect();
  await session.post("HeapProfiler.collectGarbage");
  session.disconnect();
}
