// The thread that the built-in strategies share.

import { serveStrategies } from "../src/sdk/worker.ts";
import { releaseMemoryWhenIdle } from "../src/support/idle_memory.ts";
import { STRATEGIES } from "./mod.ts";

serveStrategies(() => STRATEGIES);
releaseMemoryWhenIdle();
