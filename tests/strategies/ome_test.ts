import assert from "node:assert/strict";
import { join } from "node:path";
import { DEFAULT_SCOPE } from "../../src/memory/owner.ts";
import { createKey } from "../../src/store/keys/key_file.ts";
import { readPackaged } from "../../src/support/packages.ts";
import { spawnServer, temporaryRoot } from "../support/process.ts";
import { scriptedModel } from "../support/scripted_model.ts";
import { eventually, said, TestServer } from "../support/server.ts";

const EXAMPLE = join(import.meta.dirname!, "../../examples/strategies/note_promises.ts");

/** Fails while there is a file named `broken` under the root. */
const CHORE = `
  import { defineStrategy, onManual, z } from "everkeep/strategy";
  export default defineStrategy({
    name: "chore",
    description: "First",
    triggers: [onManual(z.object({ hang: z.boolean().default(false) }))],
    maxRetries: 1,
    async execute(run) {
      await run.step("look", (): number => 1);
      if (run.payload.hang) await new Promise(() => {});
      if (await Deno.stat(import.meta.dirname + "/broken").catch(() => null)) throw new RangeError("Broken");
    },
  });`;

function write(root: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) Deno.writeTextFileSync(join(root, name), text);
}

const WITH_CHORE = { "chore.ts": CHORE, "ome.toml": '[strategies.chore]\nfile = "chore.ts"\nallow_read = ["broken"]' };
const ome = (server: TestServer, path: string, body?: object, headers?: Record<string, string>) =>
  server.request(body ? "POST" : "GET", `/api/v2/ome/${path}`, body, headers);

async function strategy(server: TestServer, wanted: string) {
  return (await ome(server, "strategies")).data.strategies.find(({ name }: { name: string }) => name === wanted);
}

Deno.test("trigger fires cron strategies only, and a disabled one only by force", async () => {
  await using server = await TestServer.start();
  const trigger = (body: object) => ome(server, "trigger", body);
  const unknown = await trigger({ name: "daydream" });
  assert.deepEqual([unknown.status, unknown.error.message], [404, "strategy 'daydream' not found"]);
  assert.equal((await trigger({})).error.message, "Field required: name");
  for (const body of [{ name: "reflect_episodes" }, { name: "extract_atomic_facts", force: true }]) {
    const expected = { status: "not_dispatched", name: body.name, dispatched: 0, runs: [] };
    assert.deepEqual((await trigger(body)).body, expected);
  }
  const { status, dispatched, runs } = (await trigger({ name: "reflect_episodes", force: true })).body;
  assert.deepEqual([status, dispatched, runs.length, runs[0].status, runs[0].error], ["ok", 1, 1, "success", null]);
  assert.match(runs[0].run_id, /^[0-9a-f]{32}$/);
});

Deno.test("a dead letter shows in the trigger's answer and in /health until it is retried", async () => {
  await using server = await TestServer.start({}, (root) => write(root, { ...WITH_CHORE, broken: "" }));
  const { status, runs } = (await ome(server, "trigger", { name: "chore" })).body;
  const { run_id } = runs[0];
  const error = "RangeError: Broken";
  assert.equal(status, "ok");
  assert.deepEqual(runs, [{ run_id, status: "failed", error }, { run_id, status: "dead_letter", error }]);
  const { healthy, dead_letters } = (await server.health()).ome;
  assert.deepEqual([healthy, dead_letters, (await ome(server, "runs?status=dead_letter")).data.total], [false, 1, 1]);

  Deno.removeSync(join(server.root, "broken"));
  assert.equal((await ome(server, `runs/${run_id}/retry`, {})).status, 200);
  await server.settled();
  const run = (await ome(server, `runs/${run_id}`)).data;
  assert.deepEqual([run.status, run.attempts, run.steps.length, run.failures], ["success", 3, 1, [error, error]]);
  assert.equal((await server.health()).ome.healthy, true);
  for (const verb of ["retry", "cancel"]) assert.equal((await ome(server, `runs/${run_id}/${verb}`, {})).status, 409);
});

Deno.test("a run that outlasts the trigger's wait can be cancelled, but an episode's cannot", async () => {
  await using server = await TestServer.start({}, (root) => write(root, WITH_CHORE));
  const refused = await ome(server, "trigger", { name: "chore", payload: { hang: "x" } });
  assert.deepEqual([refused.status, /payload\.hang$/.test(refused.error.message)], [422, true]);
  const { status, runs } =
    (await ome(server, "trigger", { name: "chore", timeout: 0.1, payload: { hang: true } })).body;
  assert.equal(status, "timeout");
  assert.equal((await ome(server, `runs/${runs[0].run_id}/cancel`, {})).data.status, "cancelled");
  assert.equal((await ome(server, "runs/nothing/cancel", {})).status, 404);

  const held = server.crashAt("run.claimed");
  await server.add("s", [said("ann", "One"), said("ann", "Two", Date.UTC(2026, 9, 9))], { async_mode: true });
  await held;
  const [episode] = (await ome(server, "runs?strategy=extract_episode&session_id=s")).data.items;
  assert.equal((await ome(server, `runs/${episode.run_id}/cancel`, {})).status, 409);
});

Deno.test("ome.toml is reloaded however it is saved, and a key that goes takes its default again", async () => {
  await using server = await TestServer.start({}, (root) => write(root, { "ome.toml": readPackaged("ome.toml") }));
  write(server.root, { saved: '\uFEFF[strategies.reflect_episodes]\r\nenabled = true\r\ncron = "5 4 * * 0"\r\n' });
  Deno.renameSync(join(server.root, "saved"), join(server.root, "ome.toml"));
  await eventually(async () => assert.equal((await strategy(server, "reflect_episodes")).enabled, true));
  const [{ next_at }] = (await strategy(server, "reflect_episodes")).triggers;
  assert.match(new Date(next_at).toUTCString(), /^Sun, .* 04:05:00/);

  Deno.removeSync(join(server.root, "ome.toml"));
  await eventually(async () => assert.equal((await strategy(server, "reflect_episodes")).enabled, false));
});

Deno.test("a bad ome.toml is reported and changes nothing, and a bad table voids only itself", async () => {
  await using server = await TestServer.start();
  const apply = async (text: string) => {
    write(server.root, { "ome.toml": text });
    await server.services.omeFile.load();
    return (await server.health()).ome.reasons.join("\n");
  };
  const foresight = "[strategies.extract_foresight]\n";
  assert.equal(await apply(`${foresight}enabled = true`), "");
  for (
    const [text, cause] of [
      ["[strategies", /line 1/],
      [`${foresight}enabld = false`, /enabld/],
      [`${foresight}max_retries = -1`, /max_retries/],
      ["[strategy.extract_foresight]", /"strategy"/],
      ['[strategies.reflect_episodes]\ncron = "0 25 * * *"', /0 25/],
      ['[strategies.reflect_episodes]\ncron = "0 0 31 2 *"', /never comes/],
    ] as const
  ) {
    assert.match(await apply(text), cause);
    assert.equal((await strategy(server, "extract_foresight")).enabled, true);
  }

  const reasons = await apply(`
    ${foresight}enabled = true\nmax_retries = 7\ncron = "* * * * *"
    [strategies.extract_episode]\nenabled = false
    [strategies.daydream]\nenabled = true
    [strategies.lost]\nfile = "lost.ts"
    [strategies.extract_agent_case.gate]\ncooldown_seconds = 5
    [strategies.extract_atomic_facts.gate]\nthreshold = 5`);
  assert.match(reasons, /no cron trigger[^]*rely on it[^]*daydream[^]*no file .*lost\.ts[^]*needs a threshold/);
  const { enabled, max_retries } = await strategy(server, "extract_foresight");
  assert.deepEqual([enabled, max_retries, (await strategy(server, "extract_episode")).enabled], [true, 2, true]);
  assert.equal((await strategy(server, "extract_atomic_facts")).gate.threshold, 5);
});

Deno.test("an edited strategy file is reloaded, and a broken one leaves the last good version", async () => {
  await using server = await TestServer.start({}, (root) => write(root, WITH_CHORE));
  write(server.root, { "chore.ts": CHORE.replace("First", "Second") });
  await eventually(async () => assert.equal((await strategy(server, "chore")).description, "Second"));
  write(server.root, { "chore.ts": "export default {{" });
  await eventually(async () => assert.match((await server.health()).ome.reasons.join(), /cannot load .*chore\.ts/));
  write(server.root, {
    "chore.ts": CHORE.replace("triggers: [", 'triggers: [{ kind: "event", event: "cell.closed" }, '),
  });
  await eventually(async () => assert.match((await server.health()).ome.reasons.join(), /expected an event/));
  assert.equal((await strategy(server, "chore")).description, "Second");
});

Deno.test("a key limited to one user sees only their runs, and cannot trigger", async () => {
  await using model = scriptedModel();
  await using server = await TestServer.start({ llm: model.settings });
  for (const user of ["ann", "bob"]) await server.remember(user, [said(user, "I keep two bees in the garden")]);
  const [bobs] = (await eventually(async () => {
    const { data } = await ome(server, "runs?user_id=bob");
    assert.ok(data.total > 0);
    return data;
  })).items;
  const grant = { access: "write", scope: DEFAULT_SCOPE, owner: { track: "user", id: "ann" } } as const;
  const { secret } = await createKey(server.root, { name: "ann", grant, requestsPerMinute: null });
  const headers = { authorization: `Bearer ${secret}` };
  const { items } = (await ome(server, "runs", undefined, headers)).data;
  assert.deepEqual(new Set(items.map(({ owner_id }: { owner_id: string }) => owner_id)), new Set(["ann"]));
  assert.equal((await ome(server, `runs/${bobs.run_id}`, undefined, headers)).status, 404);
  assert.equal((await ome(server, "trigger", { name: "reflect_episodes" }, headers)).status, 403);
});

Deno.test("the example runs from any folder on a real server, and its steps show their tokens", async () => {
  using root = temporaryRoot();
  await using model = scriptedModel(({ name }) =>
    name === "promises" ? { promises: ["Ann will call Tom"] } : undefined
  );
  write(root.path, {
    "mine.ts": Deno.readTextFileSync(EXAMPLE),
    "ome.toml": '[strategies.note_promises]\nfile = "mine.ts"',
  });
  await using server = await spawnServer(root.path, { EVEROS_LLM__BASE_URL: model.settings.base_url });
  const call = async (path: string, body?: object) => {
    const response = await fetch(
      `${server.url}/api/v2/${path}`,
      body && { method: "POST", body: JSON.stringify(body) },
    );
    return (await response.json()).data;
  };
  await call("memory/add", { session_id: "s", messages: [said("ann", "I will ring him tomorrow")] });
  await call("memory/flush", { session_id: "s" });
  const run = await eventually(async () => {
    const [{ run_id }] = (await call("ome/runs?strategy=note_promises&status=success")).items;
    return await call(`ome/runs/${run_id}`);
  });
  assert.deepEqual([run.owner_id, run.model_calls, run.steps.length], ["ann", 1, 2]);
  assert.ok(run.input_tokens > 0 && run.steps[0].input_tokens === run.input_tokens);
  assert.match((await call("memory/recall", { user_id: "ann", query: "call Tom" })).context, /Ann will call Tom/);
});
