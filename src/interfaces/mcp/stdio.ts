import { stdin } from "node:process";
import { finished } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
// @ts-types="@modelcontextprotocol/sdk/server/stdio"
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { createMcpServer } from "./server.ts";
import type { Connection } from "./tool.ts";

/** Serves until the client closes stdin or `stopped` resolves, and answers the calls under way before it returns. */
export async function serveStdio(connection: Connection, stopped: Promise<void>): Promise<void> {
  const calls = new Set<Promise<string>>();
  const server = createMcpServer(connection, (call) => {
    calls.add(call);
    void Promise.allSettled([call]).then(() => calls.delete(call));
  });
  await server.connect(new StdioServerTransport());
  await Promise.race([finished(stdin), stopped]);
  do {
    await Promise.allSettled(calls);
    await setImmediate();
  } while (calls.size > 0);
  await server.close();
}
