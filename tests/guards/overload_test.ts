import assert from "node:assert/strict";
import { InFlight, MAX_BYTES, MAX_REQUESTS } from "../../src/interfaces/http/in_flight.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { eventually, said, T0, TestServer } from "../support/server.ts";

Deno.test("deferred adds are refused once too many cells wait for episodes, and store nothing", async () => {
  const mayAnswer = Promise.withResolvers<void>();
  await using model = scriptedModel(({ name }) => name === "episode" ? mayAnswer.promise : undefined);
  await using server = await TestServer.start({
    llm: model.settings,
    boundary_detection: { hard_msg_limit: 2 },
    memorize: { async_queue: { max_pending_total: 3 } },
  });
  const add = (number: number) =>
    server.post("add", {
      session_id: "s",
      defer_extraction: true,
      messages: [0, 1].map((at) => said("ann", `Note ${number}.${at}`, T0 + 2 * number + at)),
    });

  let accepted = 0;
  let reply = await add(0);
  while (reply.status === 200 && accepted < 10) reply = await add(++accepted);
  assert.deepEqual([reply.status, reply.error.code, reply.headers.get("retry-after")], [429, "QUEUE_SATURATED", "1"]);

  mayAnswer.resolve();
  await eventually(async () => assert.equal((await server.episodes("ann")).length, accepted));
  assert.equal((await add(accepted)).status, 200);
});

/** A flush whose body brings `bytes` of spaces, and then waits to be ended. */
function slowFlush(server: TestServer, bytes: number, headers: Record<string, string> = {}) {
  const [sent, ended] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  async function* body() {
    for (let left = bytes; left > 0; left -= SPACES.length) yield SPACES.subarray(0, left);
    sent.resolve();
    await ended.promise;
    yield new TextEncoder().encode('{"session_id": "s"}');
  }
  const url = "http://127.0.0.1/api/v2/memory/flush";
  const reply = server.handler(new Request(url, { method: "POST", headers, body: ReadableStream.from(body()) }));
  return { sent: sent.promise, reply, end: () => (ended.resolve(), reply) };
}

const SPACES = new Uint8Array(2 ** 20).fill(32);

Deno.test("too many requests at once are refused, until some end", async () => {
  await using server = await TestServer.start();
  const held = Array.from({ length: MAX_REQUESTS }, () => slowFlush(server, 0));

  const refused = await slowFlush(server, 0).end();
  assert.deepEqual([refused.status, refused.headers.get("retry-after")], [429, "1"]);
  assert.equal((await server.health()).status, "ok");

  assert.equal((await held[0].end()).status, 200);
  assert.equal((await slowFlush(server, 0).end()).status, 200);
  server.clock.jump(20_000);
  await Promise.all(held.map(({ reply }) => reply));
});

Deno.test("bodies count as their bytes arrive, and one that stalls loses its place", async () => {
  await using server = await TestServer.start();
  const silent = Array.from({ length: 20 }, () => slowFlush(server, 0, { "content-length": String(2 ** 25) }));
  const small = slowFlush(server, 0, { "content-length": "50" });
  assert.equal((await slowFlush(server, 100_000).end()).status, 200);

  const chunked = Array.from({ length: 16 }, () => slowFlush(server, MAX_BYTES / 16));
  await Promise.all(chunked.map(({ sent }) => sent));
  assert.equal((await slowFlush(server, 100_000).end()).status, 429);
  assert.equal((await server.post("flush", { session_id: "s" })).status, 200);

  server.clock.jump(20_000);
  for (const { reply } of [...silent, small, ...chunked]) assert.match(await (await reply).text(), /body stalled/);
  assert.equal((await slowFlush(server, 100_000).end()).status, 200);
});

Deno.test("large bodies are worked on in turn, and small ones wait for nobody", async () => {
  const inFlight = new InFlight();
  const begun: number[] = [];
  const places = [30, 20, 10, 1].map((mebibytes) => {
    const place = inFlight.enter();
    place.keep(mebibytes * 2 ** 20);
    Promise.resolve(place.turn()).then(() => begun.push(mebibytes));
    return place;
  });
  await eventually(() => assert.deepEqual(begun, [30, 1]));
  places[0][Symbol.dispose]();
  await eventually(() => assert.deepEqual(begun, [30, 1, 20, 10]));
});
