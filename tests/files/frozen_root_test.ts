import assert from "node:assert/strict";
import { moveToPostgres } from "../../src/store/postgres/move.ts";
import { Folders } from "../../src/store/root/folders.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import { echoModel } from "../support/echo_model.ts";
import { copyFixture, episodeTexts, eventuallyEpisodes } from "../support/edits.ts";
import { databaseUrlFor, POSTGRES_URL, queryPostgres } from "../support/postgres.ts";
import { eventually, said, T0, TestServer } from "../support/server.ts";

type Open = (fixture: string, settings?: object) => Promise<TestServer>;

/** Puts the journal of a root that an earlier release wrote in the database at `url`. */
type Placing = (fixture: string, root: string, url: string) => unknown;

const ON_POSTGRES: Record<string, Placing> = {
  "moved to PostgreSQL": (_, root, url) =>
    moveToPostgres(new Folders(root), settingsSchema.parse({ database: { url } }).database),

  async "left in PostgreSQL"(fixture, root, url) {
    await queryPostgres(url, Deno.readTextFileSync(new URL(`../fixtures/${fixture}.sql`, import.meta.url)));
    const [{ value }] = await queryPostgres(url, "select value from properties where name = 'root'");
    Deno.writeTextFileSync(`${root}/.everkeep.postgres`, value);
    Deno.removeSync(`${root}/.index/everkeep/journal.db`);
  },
};

/** A test for each place that the journal can have. */
function testFrozen(name: string, test: (open: Open) => Promise<void>) {
  for (const [where, place] of Object.entries<Placing>(POSTGRES_URL ? ON_POSTGRES : { "on SQLite": () => {} })) {
    const open: Open = (fixture, settings) =>
      TestServer.start(settings, async (root) => {
        copyFixture(fixture, root);
        await place(fixture, root, await databaseUrlFor(root));
      });
    Deno.test(`${name}, ${where}`, () => test(open));
  }
}

testFrozen("a root of format 1 opens whole, with its work in flight", async (open) => {
  await using server = await open("format-1");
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

  // Neither query has a word of its answer.
  const byMeaning = await server.call("search", { user_id: "ann", query: "pet reptile", method: "vector", top_k: 1 });
  assert.deepEqual([byMeaning.episodes[0].id, byMeaning.notices], [pets.id, []]);
  const topics = await server.request("POST", "/api/v2/knowledge/search", {
    query: "letting a loaf rise",
    method: "vector",
    include_content: true,
  });
  assert.match(JSON.stringify(topics.data.hits), /Leave the dough overnight/);

  const resend = said("ann", "I live in Berlin", T0, { message_id: "m1" });
  assert.deepEqual(await server.remember("home", [resend]), { status: "no_extraction" });
  await server.call("flush", { session_id: "open" });
  await eventuallyEpisodes(server, "bob", ["Still typing"]);
  await server.settled();
  assert.match((await episodeTexts(server, "cy")).join("|"), /^[^|]*Half written$/);
  await server.services.cascade.ready;
  assert.deepEqual((await server.health()).cascade.reasons, []);
});

/** The keys of the sample, which open nothing else. */
const OPERATOR = "ek_5d05e065d44c55140a8aeab3310e506084d2392ffe73d4ca484fe1ac779de5b6";
const ANN = "ek_f4314081d35a94efaa2949b5490dcb8fb75b586a04c1be838f1a9ce86e970636";

testFrozen(
  "a root of format 1 that stopped while its model hung keeps its keys, and finishes every run",
  async (open) => {
    await using model = echoModel();
    await using server = await open("format-1-busy", { llm: model.settings });
    const ask = (path: string, body?: object, key = OPERATOR) =>
      server.request(body ? "POST" : "GET", `/api/v2/${path}`, body, { authorization: `Bearer ${key}` });
    const finds = (text: RegExp, path: string, body?: object, key?: string) =>
      eventually(async () => assert.match(JSON.stringify((await ask(path, body, key)).body), text));

    const bobs = { user_id: "bob", memory_type: "episode" };
    assert.deepEqual([(await ask("memory/get", bobs, "")).status, (await ask("memory/get", bobs, ANN)).status], [
      401,
      403,
    ]);
    await finds(/I live in Oslo/, "memory/get", bobs);
    await finds(/I ride a tandem/, "memory/recall", { user_id: "ann", query: "bicycle for two", top_k: 1 }, ANN);

    await finds(/Told: .*oboe/, "memory/get", { user_id: "dee", memory_type: "episode" });
    await finds(/I live in Bergen/, "memory/recall", { user_id: "cy", query: "Bergen", kinds: ["fact"] });
    await finds(/I live in Bergen/, "memory/get", { user_id: "cy", memory_type: "profile" });
    await finds(/Fix the build/, "memory/get", { agent_id: "bot", memory_type: "agent_case" });
    await finds(/"status":"success"/, "tasks/69ed2d063bc04dcc8af52cdcf0c47bf3");
    await finds(/thirty days/, "knowledge_bases/kb_e6ddbdc12dc4/search", { query: "leave", include: ["content"] });
    await finds(/the bakery/, "knowledge_bases/kb_e6ddbdc12dc4/search", { query: "parking", include: ["content"] });
    await eventually(() => assert.deepEqual(server.filesHolding("narwhal"), []));
    await server.settled();
    const health = await server.request("GET", "/health", undefined, { authorization: `Bearer ${OPERATOR}` });
    assert.deepEqual(health.body.ome.reasons, []);
  },
);
