import pLimit from "p-limit";

export function* inBatches<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Maps items `limit` at a time. After a failure it begins no more. */
export function mapConcurrently<T, Result>(
  items: Iterable<T>,
  limit: number,
  map: (item: T) => Promise<Result>,
): Promise<Result[]> {
  const limited = pLimit(limit);
  return limited.map(items, (item) =>
    map(item).catch((error) => {
      limited.clearQueue();
      throw error;
    }));
}

/** Maps items a batch at a time, several batches side by side, and keeps their order. */
export async function mapInBatches<T, Result>(
  items: readonly T[],
  { batch_size, max_concurrent }: { batch_size: number; max_concurrent: number },
  map: (batch: T[]) => Promise<Result[]>,
): Promise<Result[]> {
  return (await mapConcurrently(inBatches(items, batch_size), max_concurrent, map)).flat();
}
