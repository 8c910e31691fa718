import { setTimeout as sleep } from "node:timers/promises";
import type { Connected } from "./connect.ts";
import { counted } from "./output.ts";
import { Progress } from "./progress.ts";

const POLL_MS = 30;

/** With no server, background work ends with this process: so a command that caused some waits for it. */
export async function finishRuns(client: Connected): Promise<void> {
  if (!client.holdsRoot()) return;
  using bar = new Progress("Extracting");
  // One run may be about to start the next, so it takes two quiet looks.
  for (let quiet = 0; quiet < 2;) {
    await sleep(POLL_MS);
    const { total } = await client.listRuns({ status: "running", page_size: 1 });
    quiet = total === 0 ? quiet + 1 : 0;
    if (total > 0) bar.update(0, undefined, `${counted(total, "run")} under way (Ctrl-C leaves them for later)`);
  }
}

export async function finishVectors(client: Connected): Promise<void> {
  if (client.holdsRoot()) await awaitVectors(client);
}

/** Returns how many passages are left without a vector, which is none unless the embedder fails. */
export async function awaitVectors(client: Connected): Promise<number> {
  using bar = new Progress("Embedding");
  for (let most = 0;; await sleep(POLL_MS * 8)) {
    const { healthy, pending_vectors: left = 0 } = (await client.health()).index ?? {};
    if (!healthy || left === 0) return left;
    most = Math.max(most, left);
    bar.update(most - left, most, `${counted(left, "passage")} to go (Ctrl-C leaves them for later)`);
  }
}
