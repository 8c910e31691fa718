// A confined process. A worker runs its module, which leaves this thread free to watch memory and the parent, and to
// say why the worker ended.

import process from "node:process";
import { MessageChannel, Worker } from "node:worker_threads";

const WATCH_MS = 25;
const [moduleUrl, argument, maxMemoryMb, outOfMemoryCode] = Deno.args;

// A port of its own, so that the module's code cannot post on it.
const { port1: port, port2: workersPort } = new MessageChannel();
const worker = new Worker(new URL(moduleUrl), {
  workerData: { argument, port: workersPort },
  transferList: [workersPort],
});
port.on("message", (message) => process.send!({ message }));
process.on("message", (message) => port.postMessage(message));
process.on("disconnect", () => Deno.exit());
// A terminal or a service manager signals both processes, and it is for the parent to give work its grace.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});

/** The parent ends this process on hearing it. */
function report(ending: string): void {
  process.send!({ ending });
}

worker.on("error", (error: Error) => report(`left an error uncaught: ${error?.name}: ${error?.message}`));
worker.on("exit", (code) => report(`exited with code ${code}`));

// The resident size counts buffers and WebAssembly, which a heap limit misses. It exits without waiting to be heard.
setInterval(() => {
  if (Deno.memoryUsage().rss > Number(maxMemoryMb) * 2 ** 20) Deno.exit(Number(outOfMemoryCode));
}, WATCH_MS);
