import assert from "node:assert/strict";
import { eventually, said, T0, TestServer } from "./support/server.ts";
import { scriptedModel } from "./support/scripted_model.ts";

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
