import { type EverkeepOptions, openEverkeep } from "../../everkeep.ts";
import { EverkeepError } from "../../support/errors.ts";
import { announceRests, releaseMemoryAtRest } from "../../support/idle_memory.ts";
import { endsWithin } from "../../support/pacing.ts";
import { createHandler } from "./app.ts";
import { isLoopback } from "./origin_guard.ts";

const REQUEST_GRACE_MS = 3000;

export interface RunningServer extends AsyncDisposable {
  url: string;
  localSecret: string;
}

/** Opens a root and serves it. Disposing lets requests and runs under way end first. */
export async function startServer(options: EverkeepOptions): Promise<RunningServer> {
  const { host, port } = options.settings.api;
  await using parts = new AsyncDisposableStack();
  const everkeep = parts.use(await openEverkeep(options));
  if (!everkeep.keyring.required && !isLoopback(host)) {
    throw new EverkeepError(
      "CONFIGURATION_ERROR",
      `Serving on ${host} needs a key, since others could reach it; run \`everkeep keys create\` first`,
    );
  }
  const server = listen(host, port, createHandler(everkeep));
  parts.defer(async () => void await endsWithin(REQUEST_GRACE_MS, server.shutdown()));
  parts.use(announceRests());
  parts.use(releaseMemoryAtRest());
  const running = parts.move();
  const url = `http://${host.includes(":") ? `[${host}]` : host}:${server.addr.port}`;
  return { url, localSecret: everkeep.keyring.localSecret, [Symbol.asyncDispose]: () => running.disposeAsync() };
}

function listen(hostname: string, port: number, handler: Deno.ServeHandler): Deno.HttpServer<Deno.NetAddr> {
  try {
    return Deno.serve({ hostname, port, onListen() {} }, handler);
  } catch (cause) {
    if (!(cause instanceof Deno.errors.AddrInUse)) throw cause;
    throw new EverkeepError("CONFLICT", `Port ${port} is in use; stop what holds it, or give another --port`, {
      cause,
    });
  }
}
