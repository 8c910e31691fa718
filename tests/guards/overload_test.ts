import assert from "node:assert/strict";
import { MAX_REQUESTS } from "../../src/interfaces/http/in_flight.ts";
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

for (const [what, count, bytes] of [["requests", MAX_REQUESTS, 2], ["large bodies", 16, 2 ** 24]] as const) {
  Deno.test(`too many ${what} at once are refused, until some end`, async () => {
    await using server = await TestServer.start();
    const mayEnd = Promise.withResolvers<void>();
    const send = (sent: Promise<void>) =>
      server.handler(
        new Request("http://127.0.0.1/api/v2/memory/flush", {
          method: "POST",
          headers: { "content-length": String(bytes) },
          body: new ReadableStream({ start: (stream) => sent.then(() => stream.close()) }),
        }),
      );
    const held = Array.from({ length: count }, () => send(mayEnd.promise));

    const refused = await send(Promise.resolve());
    assert.deepEqual([refused.status, refused.headers.get("retry-after")], [429, "1"]);
    assert.equal((await server.health()).status, "ok");
    assert.equal((await server.post("flush", { session_id: "s" })).status, what === "requests" ? 429 : 200);

    mayEnd.resolve();
    assert.deepEqual(new Set((await Promise.all(held)).map(({ status }) => status)), new Set([422]));
    assert.equal((await send(Promise.resolve())).status, 422);
  });
}
