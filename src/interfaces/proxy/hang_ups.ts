// Deno 2.9 does not notice that a client has hung up between sending a large body and getting its answer's headers.
// For an answer that is not streamed, that is all the time in which the model works. Linux's socket table does show it.

const POLL_MS = 500;
const [ESTABLISHED, CLOSE_WAIT] = ["01", "08"];

/** The clients that wait for headers, with their ports. */
const waiting = new Map<AbortController, number>();
let timer: ReturnType<typeof setInterval> | undefined;

/** Its signal aborts when the request's client hangs up. Dispose of it once there are headers to send. */
export function watchClient(request: Request, port: number | undefined): Disposable & { signal: AbortSignal } {
  const hangUp = new AbortController();
  if (port !== undefined && Deno.build.os === "linux") {
    waiting.set(hangUp, port);
    timer ??= setInterval(poll, POLL_MS);
  }
  return {
    signal: AbortSignal.any([request.signal, hangUp.signal]),
    [Symbol.dispose](): void {
      waiting.delete(hangUp);
      if (waiting.size > 0) return;
      clearInterval(timer);
      timer = undefined;
    },
  };
}

async function poll(): Promise<void> {
  const watched = [...waiting];
  const tables = await Promise.all(
    ["tcp", "tcp6"].map((name) => Deno.readTextFile(`/proc/net/${name}`).catch(() => "")),
  );
  const sockets = [...tables.join("").matchAll(/^ *\d+: \S+ \w+:(\w+) (\w+) /gm)];
  const seen = new Set(sockets.map(([, port, state]) => `${parseInt(port, 16)} ${state}`));
  for (const [hangUp, port] of watched) {
    // Two peers may use one port, and then the one that is still there may be ours.
    if (seen.has(`${port} ${CLOSE_WAIT}`) && !seen.has(`${port} ${ESTABLISHED}`)) hangUp.abort();
  }
}
