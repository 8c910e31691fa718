// Sends many large adds at once, in chunks, and gives the server's growth in memory.
//
//   deno run -A scripts/bench/bodies.ts [adds = 30] [MiB of each = 30]

import { temporaryRoot } from "../../tests/support/process.ts";
import { usageOf } from "./support/measures.ts";
import { madeUpEmbedder, serve } from "./support/servers.ts";

const [adds = 30, mebibytes = 30] = Deno.args.map(Number);
const SPACES = new Uint8Array(2 ** 20).fill(32);

using root = temporaryRoot();
await using embedder = madeUpEmbedder();
await using server = await serve(root.path, embedder.env);
const before = usageOf(server.pid).residentMb;
const allSent = Promise.withResolvers<void>();
let sent = 0;

/** A small add, then spaces. None ends until all have been sent. */
async function* bodyOf(number: number): AsyncGenerator<Uint8Array> {
  const add = { user_id: `user${number}`, messages: [{ role: "user", content: "I keep bees." }] };
  yield new TextEncoder().encode(JSON.stringify(add));
  for (let count = 0; count < mebibytes; count++) yield SPACES;
  if (++sent === adds) allSent.resolve();
  await allSent.promise;
}

const statuses = await Promise.all(Array.from({ length: adds }, async (_, number) => {
  const body = ReadableStream.from(bodyOf(number));
  const response = await fetch(`${server.url}/api/v2/memory/add`, { method: "POST", body });
  await response.body?.cancel();
  return response.status;
}));
const answered = Map.groupBy(statuses, (status) => status).entries().map(([status, { length }]) => [status, length]);
console.log({ ...Object.fromEntries(answered), "MB of growth": usageOf(server.pid).peakMb - before });
