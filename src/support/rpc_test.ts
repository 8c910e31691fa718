import assert from "node:assert/strict";
import { EverkeepError, unavailable } from "./errors.ts";
import { channelOf, connect } from "./rpc.ts";

Deno.test("results and errors cross a channel, with the code and the delay that callers act on", async () => {
  const far = {
    double: (values: Map<string, number>) => values.get("n")! * 2,
    refuse: () => Promise.reject(unavailable("The disk is full", { cannotBeCopied: () => {} })),
    fail: () => JSON.parse("{"),
  };
  const { port1, port2 } = new MessageChannel();
  connect(far, channelOf(port1));
  const remote = connect<typeof far>({}, channelOf(port2));
  assert.equal(await remote.double(new Map([["n", 21]])), 42);
  await assert.rejects(remote.refuse(), EverkeepError);
  await assert.rejects(remote.refuse(), { code: "STORAGE_UNAVAILABLE", retryAfterMs: 1000 });
  await assert.rejects(remote.fail(), { name: "SyntaxError" });
  const unanswered = connect<typeof far>({}, { post() {}, on: () => () => {} });
  const call = unanswered.fail();
  unanswered.$close(new Error("Gone"));
  await assert.rejects(call, /Gone/);
  port1.close();
  port2.close();
});
