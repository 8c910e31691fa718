import assert from "node:assert/strict";
import { DAY, said, T0, TestServer } from "../support/server.ts";

Deno.test("metadata is kept, returned and filtered on, and a bare date means its whole day", async (t) => {
  await using server = await TestServer.start({ memory: { timezone: "Asia/Tokyo" } });
  const user_id = "ann";
  await server.add("texts", [
    said("ann", "Tea at four?"),
    said("ann", "Tea is ready.", T0 + 1, { metadata: { channel: "push", urgent: true } }),
  ], {
    user_id,
    metadata: { channel: "sms", order: 7, key: "sk-ant-api03-Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNbVcXzQwErTyUiOp" },
  });
  await server.add("mail", [said("ann", "Tea is on order.", T0 + DAY)], {
    user_id,
    metadata: { channel: "mail", order: 12 },
  });
  await server.add("plain", [said("ann", "Tea again.", T0 + 2 * DAY)], { user_id });

  const query = { user_id, query: "tea", top_k: 10 };
  const recalled = async (more: object) =>
    (await server.call("recall", { ...query, kinds: ["message"], ...more })).items;
  const sessions = (episodes: { session_id: string }[]) => episodes.map(({ session_id }) => session_id).sort();
  const FILTERS: [filters: object, sessions: string[], messages: number][] = [
    [{ "metadata.channel": "sms" }, ["texts"], 1],
    [{ metadata: { urgent: true } }, ["texts"], 1],
    [{ "metadata.channel": { in: ["sms", "mail"] } }, ["mail", "texts"], 2],
    [{ "metadata.channel": { ne: "mail" } }, ["texts"], 2],
    [{ "metadata.order": { gt: 7 } }, ["mail"], 1],
    [{ "metadata.order": "7" }, [], 0],
    [{ "metadata.toString": { ne: "x" } }, [], 0],
    [{ timestamp: { gte: "2026-05-05", lte: "2026-05-05" } }, ["mail"], 1],
    [{ timestamp: { gt: "2026-05-05" } }, ["plain"], 1],
    [{ timestamp: { lt: "2026-05-05" } }, ["texts"], 2],
    [{ timestamp: { lt: T0 + DAY } }, ["texts"], 2],
    [{ timestamp: { lte: T0 + DAY } }, ["mail", "texts"], 3],
    [{ timestamp: { gt: T0 + DAY } }, ["plain"], 1],
    [{ timestamp: { gte: T0 + DAY } }, ["mail", "plain"], 2],
  ];

  for (const stage of ["buffered", "rebuilt from markdown"]) {
    await t.step(stage, async () => {
      for (const [filters, expected, count] of FILTERS) {
        const asked = JSON.stringify(filters);
        assert.deepEqual(
          sessions(await server.search(user_id, "tea", { method: "keyword", filters })),
          expected,
          asked,
        );
        assert.equal((await recalled({ filters })).length, count, asked);
        if (stage !== "buffered") {
          assert.deepEqual(sessions(await server.episodes(user_id, { filters })), expected, asked);
        }
      }
      const found = await server.search(user_id, "tea", { method: "keyword" });
      assert.deepEqual(Object.fromEntries(found.map(({ session_id, metadata }) => [session_id, metadata])), {
        texts: { channel: "push", order: 7, key: "[redacted]", urgent: true },
        mail: { channel: "mail", order: 12 },
        plain: null,
      });
    });
    await server.call("flush", { user_id });
    await server.restartWithoutIndex();
    await server.services.cascade.ready;
  }
  assert.equal(
    (await server.post("get", { user_id, memory_type: "episode", filters: { "metadata.a": [1] } })).status,
    422,
  );
});
