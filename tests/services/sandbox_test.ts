// Users' strategies in their own processes. The faults are asked for by payload, so that the cases share a server.

// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { join } from "node:path";
import { serveOnLoopback } from "../support/loopback.ts";
import { eventually, said, TestServer } from "../support/server.ts";

const FAULTY = `
  import { defineStrategy, factKind, onManual, z } from "everkeep/strategy";
  import { word } from "./word.ts";

  const ann = { appId: "default", projectId: "default", track: "user", id: "ann" };
  const acts = {
    say: () => Promise.reject(new Error(word)),
    spin(_, path) { for (Deno.writeTextFileSync(path, "");;); },
    leak: () => void Promise.reject(new RangeError("Leaked")),
    eat() { for (const kept = [];;) kept.push(new Uint8Array(2 ** 24).fill(1)); },
    exit: () => Deno.exit(7),
    fetch: async (_, url) => void await (await fetch(url)).text(),
    read: (_, path) => Deno.readTextFile(path),
    write: (_, path) => Deno.writeTextFile(path, "Mine"),
    pry: (run, _, { settings }) => Promise.reject(new Error(JSON.stringify([Deno.env.get("HOME"), settings.llm]))),
    stray: (run) => run.commit("save", { ...ann, appId: ".." }, () => {}),
    botch: (run) => run.commit("save", ann, (draft) => draft.put(factKind, { id: "af_20260504_00000001" })),
    async stall(run, url) {
      await run.commit("save", ann, async () => (await fetch(url), new Promise(() => {})));
    },
  };
  export default defineStrategy({
    name: "faulty",
    triggers: [onManual(z.object({ act: z.string(), on: z.string().optional() }))],
    maxRetries: 0,
    execute: async (run, context) => void await acts[run.payload.act](run, run.payload.on, context),
  });`;

function write(root: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) Deno.writeTextFileSync(join(root, name), text);
}

const ome = (server: TestServer, path: string, body?: object) =>
  server.request(body ? "POST" : "GET", `/api/v2/ome/${path}`, body);

async function reload({ services: { omeFile } }: TestServer) {
  await omeFile.load();
  await eventually(() => assert.doesNotMatch(omeFile.problems.join(), /still loading/));
}

Deno.test("a user's strategy harms only its own runs", async (t) => {
  let heard = Promise.withResolvers<void>();
  await using granted = serveOnLoopback((request) => {
    heard.resolve();
    // The first caller of /hold waits until its process is ended.
    return request.url.endsWith("/hold") && held++ === 0 ? released.promise : new Response();
  });
  await using other = serveOnLoopback(() => new Response());
  let held = 0;
  const released = Promise.withResolvers<Response>();
  using _ = { [Symbol.dispose]: () => released.resolve(new Response()) };
  await using server = await TestServer.start({}, (root) => {
    Deno.mkdirSync(join(root, "out, mine"));
    write(root, {
      "faulty.ts": FAULTY,
      "word.ts": 'export const word: string = "First"',
      "broken.ts": 'throw new SyntaxError("At load")',
      "ome.toml": `
        [strategies.broken]
        file = "broken.ts"
        max_retries = 0
        [strategies.bare]
        file = "faulty.ts"
        use = "faulty"
        [strategies.faulty]
        file = "faulty.ts"
        max_memory_mb = 200
        allow_net = ["${new URL(granted.url).host}"]
        allow_write = ["out, mine"]`,
    });
  });
  const start = async (act: string, on?: string): Promise<string> => {
    heard = Promise.withResolvers();
    return (await ome(server, "trigger", { name: "faulty", payload: { act, on }, timeout: 0 })).body.runs[0].run_id;
  };
  const ending = (id: string, meanwhile = () => {}): Promise<any> =>
    eventually(async () => {
      const { data } = await ome(server, `runs/${id}`);
      meanwhile();
      assert.ok(data.finished_at);
      return data;
    }, 60_000);
  const errorOf = async (act: string, on?: string) => (await ending(await start(act, on))).error;

  await t.step("one that throws at load is named in /health, and its runs are dead letters", async () => {
    assert.match((await server.health()).ome.reasons.join(), /cannot load .*broken\.ts: At load/);
    const [{ status, error }] = (await ome(server, "trigger", { name: "broken" })).body.runs;
    assert.deepEqual([status, /At load/.test(error)], ["dead_letter", true]);
  });

  await t.step("it has the hosts and files that it was granted, and no others", async () => {
    assert.equal(await errorOf("fetch", granted.url), null);
    assert.match(await errorOf("fetch", other.url), /grant it with allow_net in ome\.toml/);
    assert.equal(await errorOf("write", join(server.root, "out, mine", "note")), null);
    assert.match(await errorOf("write", join(server.root, "note")), /allow_write/);
    assert.match(await errorOf("read", join(server.root, "ome.toml")), /allow_read/);
    for (const [act, on] of [["fetch", granted.url], ["write", join(server.root, "note")]]) {
      const { runs } = (await ome(server, "trigger", { name: "bare", payload: { act, on } })).body;
      assert.match(runs[0].error, /^NotCapable/);
    }
    assert.match(await errorOf("pry"), /^Error: \[null,\{(?!.*(key|url))/);
  });

  await t.step("it cannot write outside an owner's folder, nor leave a commit that blocks theirs", async () => {
    assert.match(await errorOf("stray"), /no owner: check owner\.appId/);
    assert.match(await errorOf("botch"), /Cannot write atomic_fact/);
    assert.equal((await server.remember("one", [said("ann", "I keep bees")])).status, "extracted");
  });

  await t.step("a leaked rejection, an exit and too much memory each make a dead letter", async () => {
    assert.match(await errorOf("leak"), /left an error uncaught: RangeError: Leaked/);
    assert.match(await errorOf("exit"), /exited with code 7/);
    assert.match(await errorOf("eat"), /took over 200 MB/);
  });

  await t.step("a plan that never ends lets go of its owner", async () => {
    const id = await start("stall", granted.url);
    await heard.promise;
    server.clock.jump(6000);
    assert.match((await ending(id)).error, /plan took over 5 s/);
    assert.equal((await server.remember("two", [said("ann", "I sell honey")])).status, "extracted");
  });

  await t.step("a run that spins is ended at its timeout, while requests and the run beside it go on", async () => {
    const innocent = await start("fetch", `${granted.url}/hold`);
    await heard.promise;
    const sign = join(server.root, "out, mine", "spinning");
    const spinner = await start("spin", sign);
    await eventually(() => Deno.stat(sign));
    assert.equal((await server.remember("three", [said("bob", "I keep goats")])).status, "extracted");

    server.clock.jump(1_801_000);
    const { status, attempts, failures } = await ending(innocent);
    assert.deepEqual([status, attempts > 1, failures], ["success", true, []]);
    assert.equal((await ending(spinner, () => server.clock.jump(60_000))).error, "TimeoutError: It ran for 1800 s");
  });

  await t.step(
    "an edit to a file that it imports reloads it, and a new process runs the last good version",
    async () => {
      write(server.root, { "word.ts": 'export const word = "Second"' });
      await reload(server);
      write(server.root, { "word.ts": "export const {{" });
      await reload(server);
      assert.match((await server.health()).ome.reasons.join(), /cannot load .*faulty\.ts/);
      await errorOf("exit");
      assert.equal(await errorOf("say"), "Error: Second");
    },
  );
});

const GREETER = `
  import { defineEvent, defineStrategy, episodeWritten, onEvent, ownerKey, z } from "everkeep/strategy";
  import pLimit from "npm:p-limit@7.3.3";

  export default defineStrategy({
    name: "greeter",
    settings: z.strictObject({ url: z.url(), greeting: z.string().default("Hello") }),
    triggers: [onEvent(episodeWritten)],
    when: ({ owner }, { chat }) => chat === null && { ann: [true], bob: [false], cy: [true] }[owner.id][0],
    key: ({ owner }) => ownerKey(owner),
    coalesce: (waiting, next) => ({ ...next, count: (waiting.count ?? 1) + 1 }),
    delayMs: 600_000,

    async execute(run, { reader }) {
      const { owner, count } = run.payload;
      const reply = await run.waitFor("reply", defineEvent("reply"), { match: { to: owner.id }, timeout: { days: 1 } });
      await run.sleep("pause", { hours: 1 });
      const [{ text }] = await reader.search(owner, { text: "honey", method: "keyword", kinds: ["message"] });
      const body = [run.settings.greeting, owner.id, count, reply.word, text].join(" ");
      await run.step("post", () => pLimit(1)(() => fetch(run.settings.url, { method: "POST", body })));
    },
  });`;

Deno.test("a user's strategy has its conditions, its settings, npm packages, and waits that outlast a restart", async () => {
  const posts: string[] = [];
  await using hook = serveOnLoopback(async (request) => (posts.push(await request.text()), new Response()));
  const toml = `[strategies.greeter]\nfile = "greeter.ts"\nallow_net = ["127.0.0.1"]\nsettings.url = "${hook.url}"`;
  await using server = await TestServer.start({}, (root) => write(root, { "greeter.ts": GREETER, "ome.toml": toml }));
  for (const [at, text] of ["I keep bees", "I sell honey", "I hate wasps"].entries()) {
    for (const user of ["ann", "bob", "unforeseen", "cy"]) await server.remember(`${user} ${at}`, [said(user, text)]);
  }
  await server.settled();
  server.clock.jump(600_000);
  await server.settled();
  const runs = (await ome(server, "runs?strategy=greeter")).data.items;
  assert.deepEqual(runs.map(({ owner_id }: any) => owner_id), ["cy", "ann"]);
  assert.equal((await ome(server, "runs?strategy=greeter:firing")).data.total, 0);
  const { status, waits } = (await ome(server, `runs/${runs[1].run_id}`)).data;
  assert.deepEqual([status, waits.length, waits[0].name, waits[0].event], ["queued", 1, "reply", "reply"]);

  // It gives no labels, and erasure finds its run all the same.
  await server.call("delete", { user_id: "cy" });
  assert.equal((await ome(server, `runs/${runs[0].run_id}`)).status, 404);
  await server.restart();
  assert.equal((await ome(server, "events", { name: "episode.written", payload: {} })).status, 422);
  for (const [to, word] of [["cy", "no"], ["ann", "yes"]]) {
    await ome(server, "events", { name: "reply", payload: { to, word } });
  }
  await server.settled();
  assert.deepEqual(posts, []);
  server.clock.jump(3_600_000);
  await server.settled();
  assert.deepEqual(posts, ["Hello ann 3 yes I sell honey"]);

  write(server.root, { "ome.toml": `${toml}\nsettings.greting = "Hi"` });
  await reload(server);
  assert.match((await server.health()).ome.reasons.join(), /Unrecognized key: "greting"/);
});

Deno.test("a run that is labelled with a plain id is erased all the same, or else never starts", async () => {
  const strategy = `
    import { defineEvent, defineStrategy, onEvent } from "everkeep/strategy";
    export default defineStrategy({
      name: "noter",
      triggers: [onEvent(defineEvent("note"))],
      labels: ({ user_id, who }) => ({ owner: user_id ?? who }),
      execute: async (run) => void await run.step("keep", () => "quince"),
    });`;
  const files = { "noter.ts": strategy, "ome.toml": '[strategies.noter]\nfile = "noter.ts"' };
  await using server = await TestServer.start({}, (root) => write(root, files));
  const owners = async () => (await ome(server, "runs?strategy=noter")).data.items.map(({ owner_id }: any) => owner_id);
  for (const payload of [{ user_id: "ann" }, { who: "bob" }]) await ome(server, "events", { name: "note", payload });
  await server.settled();
  assert.deepEqual(await owners(), ["ann"]);
  await server.call("delete", { user_id: "ann" });
  assert.deepEqual(await owners(), []);
});
