// Runs the fenced examples of today's manual and of 0.1.0's, each page from top to bottom in a terminal of its own.
// Shell commands have to succeed, and settings have to load. Any other example needs a case below.
// deno-lint-ignore-file no-explicit-any

import assert from "node:assert/strict";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import MarkdownIt from "markdown-it";
import { pdfOf, show } from "../support/pdf.ts";
import { eventually } from "../support/server.ts";
import { CHECKOUT, Terminal, WEBHOOK_SECRET } from "./support/terminal.ts";

const RELEASED = join(CHECKOUT, "tests/fixtures/manual-0.1.0");
const read = (...path: string[]) => Deno.readTextFileSync(join(...path));

interface Case {
  /** The first case that matches an example's language and text, as in "sh curl …", is its own. */
  is: RegExp;
  /** What the prose around it takes for granted. */
  given?(terminal: Terminal): unknown;
  /** In place of the usual way to run its language. */
  run?(terminal: Terminal, text: string, language: string): unknown;
  shows?: RegExp;
}

const lease = pdfOf(show("Staff get thirty days of holiday. The rent is 900.", 50, 50));
const CHAT = 'from openai import OpenAI\nmessages = [{"role": "user", "content": "Suggest something for dinner."}]\n';

const CASES: Case[] = [
  // The README, and the ways into an app.
  { is: /deno task start/, run: (terminal, text) => terminal.start(`cd ${CHECKOUT}\n${text}`) },
  {
    is: /^python client = OpenAI/,
    given: (terminal) => terminal.remember("ines", "I am a vegetarian."),
    async run(terminal, text) {
      await terminal.python(CHAT + text);
      assert.equal(terminal.provider.asked[0].headers.get("authorization"), "Bearer sk-made-up");
      return terminal.provider.asked[0].text;
    },
    shows: /<recalled_memory>.*vegetarian/,
  },
  {
    is: /wrapLanguageModel/,
    given: (terminal) => terminal.remember("omar", "I am a vegetarian."),
    async run(terminal, text) {
      await terminal.typescript(`import { openai } from "@ai-sdk/openai"; import { generateText } from "ai";
        ${text.replace("memory({", `memory({ baseUrl: "${terminal.url}",`)}
        await generateText({ model, prompt: "What shall I cook?", providerOptions: { everkeep: { userId: "omar" } } });`);
      return terminal.provider.asked.at(-1)!.text;
    },
    shows: /<recalled_memory>.*vegetarian/,
  },
  {
    is: /createClient/,
    given: (terminal) => terminal.remember("ines", "I love to cook lentils."),
    run: (terminal, text) =>
      terminal.typescript(`const apiKey = "any";\n${text}
        console.log(context, (await memory.recall({ user_id: "ines", query: "sesame", top_k: 1 })).context);`),
    shows: /lentils[^]*No sesame, please/,
  },
  {
    is: /memory\/add[^]*(gluten|sesame)[^]*memory\/recall/,
    // The first search of a server that has just started may come before its model has loaded.
    given: (terminal) => terminal.remember("someone", "Hello"),
    shows: /"context":"[^"]*(gluten|sesame)/,
  },
  {
    is: /npm install -g/,
    given: (terminal) => terminal.sh(`git -C ${CHECKOUT} ls-files -z | tar -C ${CHECKOUT} -c --null -T - | tar -x`),
    run: (terminal, text) => terminal.sh(`${text}command -v everkeep\nclaude mcp list`),
    shows: /by meaning[^]*npm\/bin\/everkeep[^]*everkeep mcp - . Connected/,
  },
  { is: /claude mcp add/, run: (terminal, text) => terminal.sh(`${text}claude mcp list`), shows: /Connected/ },
  { is: /mcpServers/, run: useOverMcp, shows: /tandem/ },

  // Adding, reading and correcting.
  { is: /"metadata\.channel"/, shows: /"context":"[^"]*parcel next door/ },
  {
    is: /memory\/get/,
    given: (terminal) => terminal.remember("ines", "I keep bees."),
    shows: /I keep bees[^]*"track":"user"/,
  },
  {
    is: /^sh curl \S+memory\/recall/,
    given: (terminal) => terminal.remember("ines", "I can't eat gluten. I live in Lisbon now."),
    shows: /"context":"[^"]*(gluten|Lisbon)/,
  },
  { is: /^json .*"explain"/, run: explainsAlike },
  {
    is: /everos_cloud/,
    given: (terminal) => terminal.remember("ann", "I live in Berlin."),
    run: (terminal, text) => terminal.python(`${text}print(client.get("episode", user_id="ann").episodes)`),
    shows: /^\[\]$/m,
  },
  {
    is: /update_message/,
    given: (terminal) => terminal.remember("ann", "I live in Chicago.", "s1"),
    async run(terminal, text) {
      await terminal.sh(text);
      return await terminal.sh("everkeep recall Denver --user ann");
    },
    shows: /I live in Denver/,
  },
  {
    is: /^json [^]*"derived_from"/,
    async run(terminal, text) {
      await terminal.remember("bo", "I live in Berlin");
      const [{ id }] = (await terminal.post("memory/get", { user_id: "bo", memory_type: "episode" })).episodes;
      assertHasShape(await terminal.post("memory/provenance", { memory_type: "episode", memory_id: id }), text);
    },
  },
  { is: /memory\/delete.*dry_run/, shows: /"messages":1/ },
  { is: /"expires_at"/, shows: /accumulated/ },
  { is: /memory\/search.*gluten/, shows: /"excerpt":"[^"]*gluten/ },

  // Files and documents.
  {
    is: /^json [^]*lease\.pdf/,
    async run(terminal, text) {
      const message = JSON.parse(text.replace("JVBERi0x…", lease.toString("base64")));
      await terminal.post("memory/add", { session_id: "lease", messages: [message] });
      await terminal.post("memory/flush", { session_id: "lease" });
      return (await terminal.post("memory/get", { user_id: "ann", memory_type: "episode" })).episodes[0].episode;
    },
    shows: /The lease, as signed\s+\[PDF: lease\.pdf\]\s+Staff get/,
  },
  {
    is: /^json .*"left_out"/,
    async run(terminal, text) {
      const torn = { type: "pdf", ext: "pdf", base64: pdfOf(show("One", 50, 50), null).toString("base64") };
      assertHasShape(
        await terminal.post("memory/add", { user_id: "bo", messages: [{ role: "user", content: [torn] }] }),
        text,
      );
    },
  },
  {
    is: /object\/sign/,
    given: (terminal) => terminal.write("lease.pdf", lease),
    async run(terminal, text) {
      const [sign, upload] = text.split(/^(?=curl -F)/m);
      const [{ objectKey, objectSignedInfo }] = JSON.parse(await terminal.sh(sign)).result.data.objectList;
      await terminal.sh(`URL='${objectSignedInfo.url}'\n${upload}`);
      const content = [{ type: "pdf", uri: objectKey }];
      await terminal.post("memory/add", { user_id: "cy", messages: [{ role: "user", content }] });
      return await terminal.post("memory/open", { user_id: "cy" });
    },
    shows: /The rent is 900/,
  },
  {
    is: /handbook\.pdf\ncurl/,
    given: (terminal) => terminal.write("handbook.pdf", lease),
    shows: /"hits".*thirty days/,
  },
  {
    is: /^text ---\nid: episode_log/,
    run(terminal, text) {
      terminal.write(".everos/default_app/default_project/users/ann/episodes/episode-2026-05-04.md", text);
      return terminal.sh("everkeep cascade sync && everkeep search sourdough --user ann --method keyword");
    },
    shows: /Ann began a sourdough starter/,
  },

  // Commands.
  {
    is: /chatgpt-export\.zip/,
    given: (terminal) =>
      terminal.write(
        "Downloads/chatgpt-export.zip",
        Deno.readFileSync(`${CHECKOUT}/tests/fixtures/imports/export.zip`),
      ),
    shows: /Remembered for ines[^]*allergic to sesame[^]*Imported/,
  },
  {
    is: /everkeep restore/,
    given: (terminal) => terminal.sh("everkeep add 'I keep bees' --user ann && everkeep add Hello --app acme"),
    run: (terminal, text) =>
      terminal.sh(`${text.replace("everkeep restore", "mv .everos old\n$&")}everkeep recall bees --user ann`),
    shows: /I keep bees/,
  },
  {
    is: /everkeep export/,
    run: (terminal, text) => terminal.sh(`${text}everkeep recall bees --user ann --project trial`),
    shows: /I keep bees/,
  },
  {
    is: /keys revoke/,
    run: (terminal, text) =>
      terminal.sh(text.replace(/key_\w+/, () => "$(everkeep keys list | grep -o 'key_\\w*' | tail -n 1)")),
    shows: /Revoked/,
  },
  { is: /everkeep doctor/, shows: /✓ Embedder/ },

  // Chat models.
  {
    is: /^toml \[llm\]/,
    async run(terminal, text) {
      await terminal.remember("ann", "I keep bees.");
      terminal.write(".everos/everos.toml", text);
      await terminal.start();
      await terminal.remember("bo", "I keep goats.");
      return await terminal.post("memory/get", { user_id: "bo", memory_type: "episode" });
    },
    shows: /Told: .*goats/,
  },
  {
    is: /everkeep reextract/,
    // The episodes of the page's earlier examples would count while their profile is still to be drawn.
    given: ({ client }) =>
      eventually(async () => assert.partialDeepStrictEqual((await client.health()).ome, { queued: 0, running: 0 })),
    shows: /^1 episode: about \d+ model calls/m,
  },
  { is: /memory\/forgotten/, run: restoreForgotten, shows: /_fg_/ },
  {
    is: /^yaml [^]*instructions:/,
    async run(terminal, text) {
      terminal.write(".everos/custom_instructions/episode_extract.yaml", text);
      await terminal.remember("cy", "Ticket 4711 is closed.");
      return terminal.model.named("episode").at(-1)!.system;
    },
    shows: /Keep ticket numbers/,
  },
  {
    is: /^json .*"prompts"/,
    async run(terminal, text) {
      await terminal.post("memory/add", {
        user_id: "dee",
        session_id: "s1",
        messages: [{ role: "user", content: "Hi" }],
      });
      await terminal.post("memory/flush", JSON.parse(text));
      return terminal.model.named("episode").map(({ system }) => system);
    },
    shows: /three sentences, in German/,
  },

  // Strategies and webhooks.
  {
    is: /^ts .*strategies\/announce\.ts/,
    run: (terminal, text) =>
      terminal.write(".everos/strategies/announce.ts", text.replace("minutes: 10", "seconds: 1")),
  },
  {
    is: /^toml [^]*strategies\.announce/,
    async run(terminal, text) {
      // The changelog's upgrade step.
      await setUpStrategies(terminal, text.includes("allow_net") ? text : `${text}allow_net = ["127.0.0.1"]`);
      await terminal.remember("ines", "I keep bees.");
      return (await terminal.postTo("/episodes")).body;
    },
    shows: /"episodeId":"ep_/,
  },
  {
    is: /run\.waitFor/,
    async run(terminal, text) {
      const post = (path: string) => `async (order) => void await fetch("${terminal.receiver.url}/${path}/" + order)`;
      terminal.write(".everos/refund.ts", `${text}const askManager = ${post("ask")}, payBack = ${post("pay")};`);
      await setUpStrategies(terminal, '[strategies.refund]\nfile = "refund.ts"\nallow_net = ["127.0.0.1"]');
      await terminal.post("ome/events", { name: "refund.asked", payload: { order: 7 } });
      await terminal.postTo("/ask/7");
      await terminal.start();
    },
  },
  {
    is: /ome\/events/,
    async run(terminal, text) {
      assert.ok(!terminal.posts.some(({ path }) => path === "/pay/7"));
      await terminal.sh(text);
      await terminal.postTo("/pay/7");
    },
  },
  {
    is: /Trial\.of/,
    run(terminal, text) {
      const imports = `import assert from "node:assert/strict";
        import { notePromises } from "${CHECKOUT}/examples/strategies/note_promises.ts";`;
      terminal.write("trial.ts", imports + text);
      return terminal.typescript(
        'import "./trial.ts"; console.log("Left running:", process.getActiveResourcesInfo());',
      );
    },
    shows: /Left running: \[\]/,
  },
  {
    is: /^toml \[strategies\.webhook/,
    async run(terminal, text) {
      await setUpStrategies(terminal, text);
      await terminal.remember("ines", "I keep bees.");
    },
  },
  {
    is: /^json [^]*"episode\.written"/,
    run: async (terminal, text) => assertHasShape(JSON.parse((await terminal.postTo("/hooks/everkeep")).body), text),
  },
  {
    is: /standardwebhooks/,
    async run(terminal, text) {
      const { body, headers } = await terminal.postTo("/hooks/everkeep");
      const known = JSON.stringify([WEBHOOK_SECRET, body, { headers }]);
      return await terminal.typescript(`const [secret, rawBody, request] = ${known};\n${text}console.log(type);`);
    },
    shows: /episode\.written/,
  },

  // Running it.
  {
    is: /^json [^]*"Answered"/,
    async run(terminal, text) {
      await terminal.remember("ines", "I keep bees.");
      const line = await eventually(() => /^.*"Answered".*$/m.exec(terminal.serverLog())![0]);
      assertHasShape(JSON.parse(line), text);
    },
  },
  {
    is: /^toml \[observability\]/,
    async run(terminal, text) {
      terminal.write(".everos/everos.toml", text.replace("sample_rate = 0.1", "sample_rate = 1"));
      await terminal.start();
      await terminal.post("memory/get", { user_id: "ines", memory_type: "episode" });
      await terminal.stop();
      return await terminal.postTo("/v1/traces");
    },
    shows: /Bearer made-up.*memory\/get/,
  },
  { is: /EVEROS_DATABASE__URL/, given: (terminal) => terminal.newDatabase(), shows: /is serving \S+\/mnt\/memory/ },
  {
    is: /database move/,
    async given(terminal) {
      await terminal.stop();
      await terminal.sh("rm -r mnt && everkeep add 'I keep bees' --no-flush --root mnt/memory");
      await terminal.newDatabase();
    },
    run: (terminal, text) =>
      terminal.sh(`${text}EVEROS_DATABASE__URL=${terminal.databaseUrl} everkeep recall bees --root mnt/memory`),
    shows: /I keep bees/,
  },
];

/** CI has neither a Docker engine nor a running systemd, as the manual says. The rest show output, or are typed into Claude Code. */
const NOT_RUN = /^(ini|dockerfile|text|) |^sh docker /;

/** Every key of an example is in the real thing, with a value of its type. */
function assertHasShape(real: any, example: string) {
  function compare(real: any, shown: any, path: string) {
    assert.equal(typeof real, typeof shown, path);
    if (typeof shown !== "object" || real.length === 0) return;
    for (const key in shown) compare(real[key], shown[key], `${path}.${key}`);
  }
  compare(real, JSON.parse(example), "$");
}

/** Which signals there are is the ranker's own business, and changes as it is fitted. */
async function explainsAlike(terminal: Terminal, text: string) {
  const [item] = (await terminal.post("memory/recall", { user_id: "ines", query: "Lisbon", explain: true })).items;
  assertHasShape(item, JSON.stringify({ ...JSON.parse(text), explain: {} }));
  assert.ok(Object.values(item.explain).some((share) => typeof share === "number"));
}

async function useOverMcp(terminal: Terminal, text: string) {
  const { env, ...command } = JSON.parse(text).mcpServers.everkeep;
  const client = new Client({ name: "reader", version: "1" });
  await client.connect(new StdioClientTransport({ ...command, env: { ...terminal.env, ...env } }));
  await client.callTool({ name: "add_memory", arguments: { user_message: "I ride a tandem.", wait: true } });
  await client.close();
  return await terminal.sh("everkeep search tandem --user ines --method keyword");
}

async function restoreForgotten(terminal: Terminal, text: string) {
  const listed = (verb: string) => terminal.post(`memory/${verb}`, { user_id: "ann" });
  await terminal.remember("ann", "My salary is 90,000.");
  await eventually(async () => assert.match(JSON.stringify((await listed("facts")).facts), /salary/));
  await terminal.remember("ann", "Please forget my salary.");
  await eventually(async () => assert.equal((await listed("forgotten")).total_count, 1));
  const output = await terminal.sh(text);
  assert.ok((await listed("forgotten")).forgotten[0].restored_at);
  return output;
}

async function setUpStrategies(terminal: Terminal, toml: string) {
  terminal.write(".everos/ome.toml", toml);
  await terminal.start();
  await eventually(async () => assert.deepEqual((await terminal.client.health()).ome.reasons, []));
}

async function loadSettings(terminal: Terminal, toml: string) {
  terminal.write("tried/everos.toml", toml);
  assert.doesNotMatch(await terminal.sh("everkeep config show --root tried"), /unknown/i);
}

async function runUsually(terminal: Terminal, text: string, language: string) {
  if (language === "toml") return await loadSettings(terminal, text);
  assert.equal(language, "sh", "This example needs a case in manual_test.ts");
  if (text.includes("server start")) return await terminal.start(text);
  if (text.includes("curl ")) await terminal.serving();
  return await terminal.sh(text);
}

function pagesIn(folder: string) {
  const names = readdirSync(join(folder, "docs")).filter((name) => name.endsWith(".md"));
  return ["README.md", ...names.map((name) => `docs/${name}`)];
}

const usedCases = new Set<Case>();

for (const [release, folder] of [["today", CHECKOUT], ["0.1.0", RELEASED]]) {
  for (const page of pagesIn(folder)) {
    const examples = new MarkdownIt().parse(read(folder, page), {}).filter(({ type }) => type === "fence")
      .map(({ info, content, map }) => {
        const own = CASES.find(({ is }) => is.test(`${info} ${content}`));
        if (own) usedCases.add(own);
        return { language: info, content, line: map![0] + 1, own };
      })
      .filter(({ language, content, own }) => own || !NOT_RUN.test(`${language} ${content}`));
    if (examples.length === 0) continue;

    Deno.test(`${page} (${release})`, async (t) => {
      await using terminal = new Terminal();
      for (const { language, content, line, own } of examples) {
        await t.step(`${language} at line ${line}`, async () => {
          await own?.given?.(terminal);
          const output = await (own?.run ?? runUsually)(terminal, terminal.localised(content), language);
          if (own?.shows) assert.match(typeof output === "string" ? output : JSON.stringify(output), own.shows);
        });
      }
    });
  }
}

Deno.test("every case still has its example", () => {
  assert.deepEqual(CASES.filter((each) => !usedCases.has(each)).map(({ is }) => is), []);
});

Deno.test("0.1.0's programs work, under the settings that its init wrote with every line switched on", async () => {
  await using terminal = new Terminal();
  await loadSettings(terminal, read(RELEASED, "everos.toml").replace(/^# (?=\w+ = )/gm, ""));
  cpSync(join(RELEASED, "examples"), terminal.home, { recursive: true });
  const deno = (command: string) => `deno ${command} -A --config ${CHECKOUT}/deno.json`;
  assert.match(await terminal.sh(`${deno("test")} note_promises_trial.ts`), /3 passed/);

  await setUpStrategies(
    terminal,
    `${read(RELEASED, "ome.toml")}\n[strategies.note_promises]\nfile = "../note_promises.ts"`,
  );
  for (const line of ["I am allergic to sesame.", "May I eat sesame?"]) {
    await terminal.sh(`EVEROS_BASE_URL=${terminal.url} ${deno("run")} chat.mjs <<<'${line}'`);
  }
  assert.match(terminal.provider.asked[1].text, /<recalled_memory>.*allergic/);
});
