import assert from "node:assert/strict";
import { episodeKind } from "../../src/memory/kinds/mod.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../src/memory/owner.ts";
import { echoModel } from "../support/echo_model.ts";
import { deleteIndex, editFile, EPISODES } from "../support/edits.ts";
import { writeEverosMemory } from "../support/everos_root.ts";
import { POSTGRES_URL } from "../support/postgres.ts";
import { eventually, said, TestServer } from "../support/server.ts";

const move = (server: TestServer) =>
  editFile(server.pathOf("ann", EPISODES), (text) => text.replaceAll("Berlin", "Lisbon"));

/** The towns that recall gives in records of these kinds. */
async function towns(server: TestServer, ...kinds: string[]) {
  const { items } = await server.call("recall", { user_id: "ann", query: "live in Berlin or Lisbon", kinds });
  return [...new Set(JSON.stringify(items).match(/Berlin|Lisbon/g))];
}

function eventuallyIn(server: TestServer, expected: string[]) {
  return eventually(async () => {
    server.clock.jump(1000);
    assert.deepEqual([await towns(server, "fact"), await towns(server, "profile")], [expected, expected]);
  });
}

const EDITS: Record<string, (server: TestServer) => unknown> = {
  "while running": move,
  "while stopped": (server) => server.restart(() => move(server)),
  "along with deleting .index": (server) =>
    server.restart(() => (move(server), POSTGRES_URL || deleteIndex(server.root))),
  "just before a write of ours": (server) =>
    server.services.writer.commit(ownerIn(DEFAULT_SCOPE, "user", "ann"), async (draft) => {
      move(server);
      await draft.put(episodeKind, { ...(await draft.memory()).all(episodeKind)[0], tags: ["home"] });
    }),
};

for (const [when, edit] of Object.entries(EDITS)) {
  Deno.test(`facts and profile follow an episode corrected ${when}`, async () => {
    await using model = echoModel();
    await using server = await TestServer.start({ llm: model.settings });
    await server.remember("s", [said("ann", "I live in Berlin")]);
    await eventuallyIn(server, ["Berlin"]);
    await edit(server);
    await eventuallyIn(server, ["Lisbon"]);
    assert.deepEqual(await towns(server, "message"), []);
  });
}

Deno.test("what derives from an episode goes with it, and returns when the edit is undone", async () => {
  await using model = echoModel();
  await using server = await TestServer.start({ llm: model.settings });
  await server.remember("s", [said("ann", "I live in Berlin")]);
  await eventuallyIn(server, ["Berlin"]);
  const path = server.pathOf("ann", EPISODES);
  const whole = Deno.readTextFileSync(path);
  editFile(path, (text) => text.replace(/<!-- entry[^]*/, ""));
  await eventuallyIn(server, []);
  await server.settled();
  Deno.writeTextFileSync(path, whole);
  await eventuallyIn(server, ["Berlin"]);
});

Deno.test("correcting an episode that EverOS wrote retracts its facts, and moving in asks the model nothing", async () => {
  await using model = echoModel();
  await using server = await TestServer.start(
    { llm: model.settings },
    (root) => writeEverosMemory(root, "ann", "I live in Berlin"),
  );
  await server.services.cascade.ready;
  await server.settled();
  assert.deepEqual([await towns(server, "fact"), model.named("facts")], [["Berlin"], []]);
  move(server);
  await eventuallyIn(server, ["Lisbon"]);
  assert.match(Deno.readTextFileSync(server.pathOf("ann", EPISODES)), /\*\*written_hash\*\*/);
});
