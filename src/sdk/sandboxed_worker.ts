// Serves one user's strategy file, in its confined process.

import { workerData } from "node:worker_threads";
import { channelOf } from "../support/rpc.ts";
import { serveStrategies } from "./worker.ts";

serveStrategies(async () => Object.values(await import(workerData.argument)), channelOf(workerData.port));
