import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { DEFAULT_SCOPE, ownerIn, ownerKey } from "../../src/memory/owner.ts";
import { SNAPSHOT_FILE, SnapshotFile } from "../../src/search/index/snapshot.ts";
import { DAY, eventually, said, T0, TestServer } from "../support/server.ts";

const TEXTS = ["I keep bees on the roof.", "My sister plays the trombone.", "We sailed to Zanzibar."];

Deno.test("an index is saved, and loaded from there", async (test) => {
  await using server = await TestServer.start();
  for (const [at, text] of TEXTS.entries()) await server.remember(`s${at}`, [said("ann", text, T0 + at * DAY)]);
  await server.add("open", [said("ann", "The kayak is still buffered.")]);
  await server.settled();
  const folder = server.services.folders.cacheOf(ownerKey(ownerIn(DEFAULT_SCOPE, "user", "ann")));
  const path = join(folder, SNAPSHOT_FILE);
  const found = async (query: string) =>
    (await server.search("ann", query, { method: "keyword" })).map(({ session_id }) => session_id);
  const everything = async () =>
    await server.call("recall", { user_id: "ann", query: "bees, trombone or kayak?", top_k: 10, explain: true });
  const before = await everything();

  await test.step("once its owner is idle", async () => {
    await eventually(() => assert.ok(Deno.readFileSync(path).length > 0));
    await server.restart();
    assert.deepEqual(await everything(), before);
  });

  await test.step("and a restart then reads neither records nor terms from the markdown", async () => {
    const [truly] = await server.search("ann", "trombone", { method: "keyword" });
    await server.restart(async () => {
      const file = new SnapshotFile(folder, "UTC");
      const snapshot = (await file.read())!;
      for (const record of snapshot.memory.files.flatMap(({ records }) => records)) {
        if ("tags" in record) record.tags = ["from the snapshot"];
      }
      snapshot.index.text.statistics.rowCount *= 1000;
      await file.write(snapshot);
    });
    const [{ tags, score }] = await server.search("ann", "trombone", { method: "keyword" });
    assert.deepEqual([tags, score === truly.score], [["from the snapshot"], false]);
  });

  await test.step("unless it is damaged", async () => {
    const damages = [
      (bytes: Uint8Array) => bytes.map((byte, at) => at === bytes.length >> 1 ? ~byte : byte),
      (bytes: Uint8Array) => bytes.subarray(0, -4),
      () => new Uint8Array(0),
      // Still readable, so that only its checksum tells.
      (bytes: Uint8Array) => Buffer.from(Buffer.from(bytes).toString("latin1").replaceAll("s1", "sX"), "latin1"),
    ];
    for (const damage of damages) {
      await server.restart(() => Deno.writeFileSync(path, damage(Deno.readFileSync(path))));
      assert.deepEqual(await found("trombone"), ["s1"]);
    }
  });

  await test.step("and what has changed since is taken in", async () => {
    await server.restart();
    const old = Deno.readFileSync(path);
    await server.call("flush", { session_id: "open" });
    await server.remember("later", [said("ann", "I bought a telescope.")]);
    await server.call("delete", { user_id: "ann", session_id: "s1" });
    await server.settled();
    await server.restart(() => {
      Deno.writeFileSync(path, old);
      const sources = server.pathOf("ann", ".sources", "source-2026-05-06.md");
      Deno.writeTextFileSync(sources, Deno.readTextFileSync(sources).replace("Zanzibar", "Zanzibar in a dhow"));
    });
    const queries = ["telescope", "kayak", "trombone", "dhow"];
    assert.deepEqual(await Promise.all(queries.map(found)), [["later"], ["open"], [], ["s2"]]);
    await server.restart();
    assert.deepEqual(await server.filesHolding("trombon"), []);
  });

  await test.step("and erasure reaches it", async () => {
    assert.ok((await server.filesHolding("zanzibar", folder)).length > 0);
    await server.call("delete", { user_id: "ann", session_id: "s2" });
    await server.settled();
    assert.deepEqual(await server.filesHolding("anzibar"), []);
    assert.deepEqual(await found("bees"), ["s0"]);
    await server.restart();
    assert.ok((await server.filesHolding("bees", folder)).length > 0);
    assert.deepEqual(await server.filesHolding("anzibar"), []);
  });
});
