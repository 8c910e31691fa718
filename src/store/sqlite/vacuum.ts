import { unavailable } from "../../support/errors.ts";

/**
 * Rewrites a SQLite file without its deleted rows, on another thread so that reads go on.
 * `holdingWrites` runs a job while this process starts no transaction.
 */
export async function vacuum(path: string, holdingWrites: (job: () => Promise<void>) => Promise<void>): Promise<void> {
  const worker = new Worker(new URL("./vacuum_worker.ts", import.meta.url), { type: "module" });
  await holdingWrites(() => vacuumIn(worker, path)).finally(() => worker.terminate());
}

async function vacuumIn(worker: Worker, path: string): Promise<void> {
  const problem = await new Promise<string | null>((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = (event) => {
      event.preventDefault();
      resolve(event.message);
    };
    worker.postMessage(path);
  });
  if (problem === null) return;
  throw unavailable(`Cannot compact the journal: ${problem}`);
}
