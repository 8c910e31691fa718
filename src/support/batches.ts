/** Maps items a batch at a time, several batches side by side, and keeps their order. */
export async function mapInBatches<T, Result>(
  items: readonly T[],
  { batch_size, max_concurrent }: { batch_size: number; max_concurrent: number },
  map: (batch: T[]) => Promise<Result[]>,
): Promise<Result[]> {
  const results: Result[][] = [];
  let next = 0;
  await Promise.all(Array.from({ length: max_concurrent }, async () => {
    for (let batch = next++; batch * batch_size < items.length; batch = next++) {
      results[batch] = await map(items.slice(batch * batch_size, (batch + 1) * batch_size));
    }
  }));
  return results.flat();
}
