import { constants, getPriority, setPriority } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";

/**
 * The soonest timer takes 2 ms. So a long job gets half of a thread that has requests to answer, each of which comes
 * to it several times, and otherwise all of it.
 */
const SLICE_MS = { shared: 1, alone: 2 };
const SHARED_FOR_MS = 100;
const NICENESS = 10;

let lastRequestAt = -Infinity;

/** Has this thread's long jobs leave room for requests, for a moment. */
export function noteRequest(): void {
  lastRequestAt = performance.now();
}

function sliceEnd(): number {
  const now = performance.now();
  return now + (now - lastRequestAt < SHARED_FOR_MS ? SLICE_MS.shared : SLICE_MS.alone);
}

/**
 * The stretch of paced work since the event loop last looked at its sockets. Only a timer shows that it has: Deno runs
 * a hundred `setImmediate`s before it does. The timer is set when the slice begins.
 */
let slice: { end: number; over: Promise<unknown> } | null = null;

function currentSlice(): NonNullable<typeof slice> {
  return slice ??= { end: sliceEnd(), over: sleep(0).then(() => slice = null) };
}

/** For each step of a loop that awaits only what answers at once: lets other requests in if the slice is used up. */
export async function giveWay(): Promise<void> {
  const { end, over } = currentSlice();
  if (performance.now() < end) return;
  await over;
  currentSlice();
}

/** Visits every item, pausing between slices so that a long job does not stall other requests. */
export async function forEachPaced<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  // A short job gets a slice of its own, or it would advance by one item for each slice of a long one.
  let ownEnd = sliceEnd();
  for (const item of items) {
    visit(item);
    if (performance.now() < ownEnd) continue;
    await currentSlice().over;
    currentSlice();
    ownEnd = sliceEnd();
  }
}

/** Lets requests come first when cores are scarce. On Linux, the id 0 is the calling thread alone. */
export function lowerPriority(processId: number): void {
  setPriority(processId, Math.min(getPriority() + NICENESS, constants.priority.PRIORITY_LOW));
}

/** Waits for `work` for at most `ms` of real time, and says whether it ended. The work goes on either way. */
export async function endsWithin(ms: number, work: Promise<unknown>): Promise<boolean> {
  const late = Promise.withResolvers<boolean>();
  const timer = setTimeout(() => late.resolve(false), ms);
  try {
    return await Promise.race([work.then(() => true), late.promise]);
  } finally {
    clearTimeout(timer);
  }
}

/** Settles as `work` does, or rejects once `signal` is aborted. The work goes on either way. */
export function untilAborted<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
