import { type MessagePort, workerData } from "node:worker_threads";
import { serveStrategies } from "../worker.ts";

const { strategyUrl, port } = workerData as { strategyUrl: string; port: MessagePort };

serveStrategies(async () => Object.values(await import(strategyUrl)), {
  post: (message) => port.postMessage(message),
  on: (receive) => port.on("message", receive),
});
