export function* inBatches<T>(items: readonly T[], size: number): Generator<T[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Visits every item, `limit` at a time. */
export async function forEachConcurrently<T>(
  items: Iterable<T>,
  limit: number,
  visit: (item: T) => Promise<void>,
): Promise<void> {
  const shared = Iterator.from(items);
  await Promise.all(Array.from({ length: limit }, async () => {
    for (const item of shared) await visit(item);
  }));
}

/** Maps items a batch at a time, several batches side by side, and keeps their order. */
export async function mapInBatches<T, Result>(
  items: readonly T[],
  { batch_size, max_concurrent }: { batch_size: number; max_concurrent: number },
  map: (batch: T[]) => Promise<Result[]>,
): Promise<Result[]> {
  const results: Result[][] = [];
  await forEachConcurrently([...inBatches(items, batch_size)].entries(), max_concurrent, async ([at, batch]) => {
    results[at] = await map(batch);
  });
  return results.flat();
}
