// The parsing process. A worker does the work, which leaves this thread free to watch memory and the parent.

import process from "node:process";

const WATCH_MS = 25;
const maxBytes = Number(Deno.args[0]) * 2 ** 20;

const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
worker.onmessage = ({ data }) => process.send!({ ...data, residentBytes: Deno.memoryUsage().rss });
process.on("message", (job) => worker.postMessage(job));
process.on("disconnect", () => Deno.exit());

// The resident size counts buffers and WebAssembly, which a heap limit misses.
setInterval(() => {
  if (Deno.memoryUsage().rss > maxBytes) Deno.exit(1);
}, WATCH_MS);
