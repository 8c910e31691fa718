// The module of a search worker: shards, with the jobs that they can run.

import type { ShardHost } from "../search/shards/protocol.ts";
import { Shard } from "../search/shards/shard.ts";
import type { ShardOrder } from "../search/shards/threads.ts";
import { releaseMemoryAtRest } from "../support/idle_memory.ts";
import { loggingInUse, startLogging } from "../support/log.ts";
import { channelOf, connect } from "../support/rpc.ts";
import * as jobs from "./index_jobs.ts";

export function serve({ port, setup }: ShardOrder): void {
  new Shard(setup, jobs, (shard) => connect<ShardHost>(shard, channelOf(port)));
}

if ("WorkerGlobalScope" in globalThis) {
  releaseMemoryAtRest();
  (self as unknown as Worker).onmessage = ({ data: order }: MessageEvent<ShardOrder>) => {
    const { logging } = order.setup;
    if (logging && !loggingInUse()) startLogging(logging.level, logging);
    serve(order);
  };
}
