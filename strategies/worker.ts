// The thread that the built-in strategies share.

import { serveStrategies } from "../src/sdk/worker.ts";
import { releaseMemoryAtRest } from "../src/support/idle_memory.ts";
import { STRATEGIES } from "./mod.ts";

serveStrategies(() => STRATEGIES);
releaseMemoryAtRest();
