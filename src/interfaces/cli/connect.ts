// How a command calls operations: `await using client = connect(options)`.

import { setTimeout as sleep } from "node:timers/promises";
import { type Client, createClient } from "../../client/mod.ts";
import { type ConnectOptions, remoteUrlOf, rootOf, variable } from "./options.ts";
import { counted, Progress } from "./output.ts";
import { RootLink } from "./root/link.ts";

const POLL_MS = 30;

export type Connected = Client & AsyncDisposable & {
  /** Whether the root is open in this process, whose end then stops its background work. */
  holdsRoot(): boolean;
};

/**
 * Calls the server at `--url`, else the one that runs on the root, else opens the root until disposed. It then loads the
 * embedder and fills in vectors only for a command that `embeds`, since any other would wait for that in order to end.
 */
export function connect(options: ConnectOptions, { embeds = false } = {}): Connected {
  const baseUrl = remoteUrlOf(options);
  const link = baseUrl ? undefined : new RootLink(rootOf(options), embeds);
  const client = createClient({ baseUrl, apiKey: options.key ?? variable("EVEROS_API_KEY"), fetch: link?.fetch });
  return {
    ...client,
    holdsRoot: () => link?.holdsRoot ?? false,
    [Symbol.asyncDispose]: async () => await link?.[Symbol.asyncDispose](),
  };
}

/** With no server, background work ends with this process: so a command that caused some waits for it. */
export async function finishRuns(client: Connected): Promise<void> {
  if (!client.holdsRoot()) return;
  using bar = new Progress("Extracting");
  // One run may be about to start the next, so it takes two quiet looks.
  for (let wasQuiet = false;; await sleep(POLL_MS)) {
    const { total } = await client.listRuns({ status: "running", page_size: 1 });
    if (wasQuiet && total === 0) return;
    wasQuiet = total === 0;
    if (total > 0) bar.update(0, undefined, `${counted(total, "run")} under way (Ctrl-C leaves them for later)`);
  }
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
