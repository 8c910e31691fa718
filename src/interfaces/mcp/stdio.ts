import { stdin } from "node:process";
import { PassThrough } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate } from "node:timers/promises";
import { serveStdio as serve, StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { createMcpServer } from "./server.ts";
import type { Connection } from "./tool.ts";

/** Serves until the client closes stdin or `stopped` resolves, and answers the calls under way before it returns. */
export async function serveStdio(connection: Connection, stopped: Promise<void>): Promise<void> {
  const calls = new Set<Promise<string>>();
  const onCall = (call: Promise<string>): void => {
    calls.add(call);
    void Promise.allSettled([call]).then(() => calls.delete(call));
  };
  // The transport drops the calls under way when its input ends, so its input never does.
  const transport = new StdioServerTransport(stdin.pipe(new PassThrough(), { end: false }));
  const server = serve(() => createMcpServer(connection, onCall), { transport });
  await Promise.race([finished(stdin), stopped]);
  do {
    await Promise.allSettled(calls);
    await setImmediate();
  } while (calls.size > 0);
  await server.close();
  stdin.pause();
}
