import { setImmediate } from "node:timers/promises";

const SLICE_MS = 2;

/** Visits every item, pausing between slices so that a long job does not stall other requests. */
export async function forEachPaced<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (const item of items) {
    visit(item);
    if (performance.now() < sliceEnd) continue;
    await setImmediate();
    sliceEnd = performance.now() + SLICE_MS;
  }
}

let sharedSliceEnd = 0;

/** For the steps of a loop that awaits only what answers at once: pauses if no such step has for a slice. */
export async function giveWay(): Promise<void> {
  if (performance.now() < sharedSliceEnd) return;
  await setImmediate();
  sharedSliceEnd = performance.now() + SLICE_MS;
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
