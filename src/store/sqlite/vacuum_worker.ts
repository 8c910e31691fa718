import { DatabaseSync } from "node:sqlite";
import { messageOf } from "../../support/errors.ts";

const worker = self as unknown as Worker;

// Answers with what went wrong, or null.
worker.onmessage = ({ data: path }: MessageEvent<string>) => {
  try {
    compact(path);
    worker.postMessage(null);
  } catch (error) {
    worker.postMessage(messageOf(error));
  }
};

/** `secure_delete` is not enough: it leaves the copies that SQLite makes when it moves rows between pages. */
function compact(path: string): void {
  const connection = new DatabaseSync(path);
  try {
    connection.exec("pragma busy_timeout = 5000; pragma synchronous = full; pragma fullfsync = on; vacuum");
    const { busy } = connection.prepare("pragma wal_checkpoint(truncate)").get()!;
    if (busy) throw new Error("another process is reading it");
  } finally {
    connection.close();
  }
}
