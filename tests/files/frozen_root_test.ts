import assert from "node:assert/strict";
import { copyFixture, episodeTexts, eventuallyEpisodes } from "../support/edits.ts";
import { POSTGRES_URL } from "../support/postgres.ts";
import { said, T0, TestServer } from "../support/server.ts";

Deno.test("a root of format 1 opens whole, with its work in flight", { ignore: Boolean(POSTGRES_URL) }, async () => {
  await using server = await TestServer.start({}, (root) => copyFixture("format-1", root));
  const listed = async (memory_type: string, owner: object) =>
    (await server.call("get", { memory_type, ...owner }))[`${memory_type}s`];
  const recalled = async (query: string, kind: string) =>
    (await server.call("recall", { user_id: "ann", query, kinds: [kind] })).items[0].text;

  const [home, pets] = await server.episodes("ann");
  assert.deepEqual([home.episode, pets.tags], ["Ann: I live in Lisbon", ["animals"]]);
  assert.equal(await recalled("Lisbon", "fact"), "I live in Lisbon");
  assert.equal(await recalled("tortoise", "message"), "I keep a tortoise\n### called Pebble");
  const { history } = await server.call("provenance", { memory_type: "episode", memory_id: pets.id });
  assert.equal(history[0].event, "rated");
  const [{ profile_data }] = await listed("profile", { user_id: "ann" });
  assert.equal(profile_data.explicit_info[0].description, "I live in Lisbon");

  const agent = { agent_id: "bot", app_id: "acme" };
  assert.equal((await listed("agent_case", agent))[0].task_intent, "Fix the build");
  assert.equal((await listed("agent_skill", agent))[0].name, "fix_build");
  assert.equal((await episodeTexts(server, "user:42", { app_id: "acme" })).length, 1);
  const documents = await server.request("GET", "/api/v2/knowledge/documents");
  assert.equal(documents.data.documents[0].title, "Bread");

  const resend = said("ann", "I live in Berlin", T0, { message_id: "m1" });
  assert.deepEqual(await server.remember("home", [resend]), { status: "no_extraction" });
  await server.call("flush", { session_id: "open" });
  await eventuallyEpisodes(server, "bob", ["Still typing"]);
  await server.settled();
  assert.match((await episodeTexts(server, "cy")).join("|"), /^[^|]*Half written$/);
  await server.services.cascade.ready;
  assert.deepEqual((await server.health()).cascade.reasons, []);
});
