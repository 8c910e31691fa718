// How a command calls operations: `await using client = await connect(options)`.

import type { Client } from "../../client/mod.ts";
import { type ConnectOptions, remoteUrlOf, rootOf, variable } from "./options.ts";

export type Connected = Client & AsyncDisposable & {
  /** Whether the root is open in this process, whose end then stops its background work. */
  holdsRoot(): boolean;
};

/** Calls the server at `--url`, else the one that runs on the root, else opens the root until disposed. */
export async function connect(options: ConnectOptions): Promise<Connected> {
  const [{ createClient }, { RootLink }] = await Promise.all([import("../../client/mod.ts"), import("./root/link.ts")]);
  const baseUrl = remoteUrlOf(options);
  const link = baseUrl ? undefined : new RootLink(rootOf(options));
  const client = createClient({ baseUrl, apiKey: options.key ?? variable("EVEROS_API_KEY"), fetch: link?.fetch });
  return {
    ...client,
    holdsRoot: () => link?.holdsRoot ?? false,
    [Symbol.asyncDispose]: async () => await link?.[Symbol.asyncDispose](),
  };
}
