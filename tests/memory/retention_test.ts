import assert from "node:assert/strict";
import { echoModel } from "../support/echo_model.ts";
import { episodeTexts } from "../support/edits.ts";
import { assertExpired } from "../support/erasing.ts";
import { writeEverosMemory } from "../support/everos_root.ts";
import { DAY, said, T0, TestServer } from "../support/server.ts";

Deno.test("expired messages are not served and are erased, also after a rebuild", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  const inDays = (days: number) => ({ expires_at: server.clock.now() + days * DAY });
  await server.add("s", [said("ann", "I live in Zanzibar")], inDays(1));
  await server.add("s", [said("ann", "I live in Timbuktu", T0 + 1)], inDays(3));
  await server.remember("s", [said("ann", "I live in Oslo", T0 + 2)]);
  await server.add("open", [said("bob", "I live in Zanzibar")], { ...inDays(1), defer_extraction: true });
  await server.settled();
  const places = async (user: string) =>
    [
      ...new Set(
        (await server.call("recall", { user_id: user, query: "live", top_k: 20 })).context.match(/(?<=live in )\w+/g),
      ),
    ].sort();
  assert.deepEqual(await places("ann"), ["Oslo", "Timbuktu", "Zanzibar"]);

  // No sweep has to have run.
  await server.services.retention.routines[0].stop();
  server.clock.jump(DAY);
  assert.deepEqual([await places("ann"), await places("bob")], [["Oslo", "Timbuktu"], []]);
  await server.settled();

  await server.restart(() => {
    Deno.removeSync(`${server.root}/.index`, { recursive: true });
    server.clock.jump(2 * DAY);
  });
  const { context } = (await server.post("recall", { user_id: "ann", query: "live", top_k: 20 })).data;
  assert.deepEqual([context.includes("Oslo"), context.includes("Timbuktu")], [true, false]);
  await assertExpired(server, "Zanzibar", "Timbuktu");
});

Deno.test("a retention period takes what is stored already, an old import, and what grows old", async () => {
  await using server = await TestServer.start({}, (root) => writeEverosMemory(root, "cat", "Kinshasa"));
  const ago = (days: number) => server.clock.now() - days * DAY;
  await server.remember("old", [said("ann", "Zanzibar", ago(40))]);
  await server.remember("new", [said("ann", "Timbuktu", ago(20)), said("ann", "Oslo", ago(1))]);

  server.settings = { memory: { retention_days: 30 } };
  await server.restart();
  await server.add("import", [said("ann", "Samarkand", ago(50))], { defer_extraction: true });
  assert.deepEqual(await server.buffered("ann", "import"), []);
  await assertExpired(server, "Zanzibar", "Samarkand", "Kinshasa");
  assert.deepEqual(await episodeTexts(server, "ann"), ["Timbuktu", "Oslo"]);

  // A sweep sets the timer for the next when it ends.
  await server.services.retention.routines[1].idle();
  server.clock.jump(11 * DAY);
  await assertExpired(server, "Timbuktu");
  assert.deepEqual(await episodeTexts(server, "ann"), ["Oslo"]);
});
