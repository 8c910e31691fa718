import assert from "node:assert/strict";
import { join } from "node:path";
import { serveOnLoopback } from "../support/loopback.ts";
import { runCli, temporaryRoot } from "../support/process.ts";
import { sharedEmbedder, TestServer } from "../support/server.ts";

Deno.test("add, search, recall, runs, trigger and forget work on a server, with fitting exit codes", async () => {
  await using server = await TestServer.start();
  await using front = serveOnLoopback(server.handler);
  const run = (...args: string[]) => runCli(args, { EVEROS_BASE_URL: front.url, EVEROS_USER_ID: "ines" });
  const json = async (...args: string[]) => JSON.parse((await run(...args, "--json")).stdout);

  assert.equal((await json("add", "I keep \x1b[2J bees.", "--at", "2020-03-01T12:00Z")).status, "extracted");
  const { stdout } = await run("search", "bees");
  assert.match(stdout, /2020-03-01 .*bees/);
  assert.ok(!stdout.includes("\x1b"));
  assert.match((await run("recall", "bees")).stdout, /^<recalled_memory>[^]*bees/);
  assert.match((await run("runs", "--strategy", "extract_episode")).stdout, /extract_episode +success/);
  assert.equal((await run("trigger", "no_such_strategy")).code, 1);

  assert.match((await run("forget")).stderr, /Say what to forget/);
  assert.ok((await json("forget", /ines_ep_\w+/.exec(stdout)![0])).count > 0);
  assert.deepEqual(await server.episodes("ines"), []);
});

Deno.test("import needs no server, and doctor names what is wrong with its remedy", async () => {
  await sharedEmbedder();
  using root = temporaryRoot();
  await using model = serveOnLoopback(() => Response.json({ error: { message: "Bad key" } }, { status: 401 }));
  const imported = await runCli([
    "import",
    join(import.meta.dirname!, "../fixtures/imports/plain.jsonl"),
    "--root",
    root.path,
  ]);
  assert.equal(imported.code, 0);
  assert.match(imported.stdout, /Imported 4 messages in 1 conversation[^]*1 +system prompt/);

  const episodes = join(root.path, "default_app/default_project/users/default-user/episodes");
  Deno.writeTextFileSync(join(episodes, "episode-2020-01-01.md"), "---\ntitle: [oops\n---\n");
  const { code, stdout } = await runCli(["doctor", "--root", root.path], { EVEROS_LLM__BASE_URL: model.url });
  assert.equal(code, 1);
  assert.match(stdout, /✓ Embedder .*384 dimensions/);
  assert.match(stdout, /✗ Chat model .*\n +→ .*\[llm\]/);
  assert.match(stdout, /✗ Files .*episode-2020-01-01.md/);
});

Deno.test("doctor names a running server's failing embedder", async () => {
  await using model = serveOnLoopback(() => Response.json({ error: { message: "Bad key" } }, { status: 401 }));
  await using server = await TestServer.start({ embedding: { base_url: model.url, model: "remote" } });
  await using front = serveOnLoopback(server.handler);
  await assert.rejects(server.services.embedder.encodeQuery("bees"));
  const { code, stdout } = await runCli(["doctor", "--url", front.url]);
  assert.equal(code, 1);
  assert.match(stdout, /✗ Embedder +Search uses keywords only/);
});

Deno.test("the demo answers each question, erases the trip, and leaves the user's root alone", async () => {
  await sharedEmbedder();
  using root = temporaryRoot();
  const { code, stdout } = await runCli(["demo"], { EVEROS_ROOT: root.path });
  assert.equal(code, 0);
  assert.match(stdout, /→ .*sesame[^]*→ .*Biscuit[^]*→ .*Kyoto[^]*Now it is in 0 files/);
  assert.deepEqual([...Deno.readDirSync(root.path)], []);
});
