import assert from "node:assert/strict";
import { join } from "node:path";
import { sql } from "kysely";
import { explainStorage } from "../../src/support/storage_failure.ts";
import { episodeTexts } from "../support/edits.ts";
import { POSTGRES_URL } from "../support/postgres.ts";
import { eventually, said, T0, TestServer } from "../support/server.ts";

const FAULTS = [
  ["full", "pragma max_page_count = 1", "pragma max_page_count = 1000000"],
  ["read-only", "pragma query_only = on", "pragma query_only = off"],
];

for (const [fault, cause, cure] of FAULTS) {
  Deno.test(
    `a journal that is ${fault} acknowledges nothing, and recovers`,
    { ignore: Boolean(POSTGRES_URL) },
    async () => {
      await using server = await TestServer.start();
      await server.remember("s", [said("ann", "tea")]);
      const long = "ale ".repeat(20_000).trim();
      const request = { session_id: "s", messages: [said("ann", long, T0 + 1)] };

      await sql.raw(cause).execute(server.services.database.sql);
      const { status, error, headers } = await server.post("add", request);
      assert.deepEqual([status, error.code, headers.get("retry-after")], [503, "STORAGE_UNAVAILABLE", "1"]);
      assert.match(error.message, new RegExp(fault));
      assert.deepEqual([await episodeTexts(server, "ann"), await server.buffered("ann", "s")], [["tea"], []]);

      await sql.raw(cure).execute(server.services.database.sql);
      await server.remember("s", request.messages);
      assert.deepEqual(await episodeTexts(server, "ann"), ["tea", long]);
    },
  );
}

Deno.test("the system's own error for a full disk is explained", { ignore: Deno.build.os !== "linux" }, async () => {
  const error = await Deno.writeTextFile("/dev/full", "tea").catch(explainStorage);
  assert.match(String(error), /the disk is full/);
});

Deno.test("a root in a newer format is refused", async () => {
  await using server = await TestServer.start();
  const path = join(server.root, ".everkeep.format");
  await assert.rejects(
    server.restart(() => Deno.writeTextFileSync(path, "99\r\n")),
    /markdown .* format 99 .* upgrade/,
  );
  Deno.removeSync(path);
  await server.open();
  await server.services.database.sql.updateTable("properties").set({ value: "99" }).where("name", "=", "format")
    .execute();
  await assert.rejects(server.restart(), /journal has format 99 .* upgrade/);
});

Deno.test(
  "nothing is acknowledged once .index is deleted under the server",
  { ignore: Boolean(POSTGRES_URL) },
  async () => {
    await using server = await TestServer.start();
    await server.remember("s", [said("ann", "tea")]);
    await eventually(() => Deno.remove(join(server.root, ".index"), { recursive: true }));
    const { status, error } = await server.post("add", { session_id: "s", messages: [said("ann", "ale", T0 + 1)] });
    assert.deepEqual([status, /restart it/.test(error.message)], [503, true]);
    await server.restart();
    assert.deepEqual(await episodeTexts(server, "ann"), ["tea"]);
  },
);
