import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { Readable } from "node:stream";
import * as fc from "fast-check";
import { zipSync } from "fflate";
import { createClient } from "../../src/client/mod.ts";
import { Tally } from "../../src/interfaces/importers/format.ts";
import { importConversations, stretchesIn } from "../../src/interfaces/importers/mod.ts";
import { temporaryRoot } from "../support/process.ts";
import { T0, TestServer } from "../support/server.ts";

const fixture = (name: string) => join(import.meta.dirname!, "..", "fixtures", "imports", name);
const textOf = (name: string) => Deno.readTextFileSync(fixture(name));
const NAMES = ["chatgpt.json", "claude.json", "claude_code.jsonl", "plain.jsonl"];

async function read(content: string | Uint8Array, chunkSize = 65_536) {
  const bytes = Buffer.from(content);
  const chunks = Array.from(
    { length: Math.ceil(bytes.length / chunkSize) },
    (_, at) => bytes.subarray(at * chunkSize, (at + 1) * chunkSize),
  );
  const source = {
    name: "file",
    size: bytes.length,
    modifiedAt: T0,
    open: () => Promise.resolve(Readable.from(chunks)),
  };
  const tally = new Tally();
  const reading = { userId: "ines", modifiedAt: T0, tally, firstSessions: new Map() };
  const stretches = await Array.fromAsync(stretchesIn(source, reading, () => {}));
  const messages = stretches.flatMap(({ messages }) => messages);
  return {
    messages,
    tally,
    said: messages.map(({ role, content, timestamp }) => [role, content, new Date(timestamp).toISOString()]),
  };
}

function importer(server: TestServer, userId = "ines") {
  const options = { scope: { app_id: "default", project_id: "default" }, userId, assistantId: "bot" };
  return (...paths: string[]) => importConversations(createClient({ fetch: server.handler }), paths, options);
}

Deno.test("a ChatGPT export gives the branch that the user saw", async () => {
  const { said, tally } = await read(textOf("chatgpt.json"));
  assert.deepEqual(said, [
    ["user", "My fern, Zoë, is wilting.", "2023-11-14T22:13:30.250Z"],
    ["assistant", "Ferns like damp air.", "2023-11-14T22:13:45.000Z"],
  ]);
  assert.deepEqual(tally.skipped.map(({ count }) => count), [1, 3]);
});

function chatGptExport(...parts: unknown[]) {
  const message = { author: { role: "user" }, create_time: 1e9, content: { content_type: "multimodal_text", parts } };
  return JSON.stringify([{ id: JSON.stringify(parts), mapping: { a: { message } } }]);
}

Deno.test("ChatGPT's voice turns are kept, and its citation marks go", async () => {
  const widget = (...parts: string[]) => `\ue200${parts.join("\ue202")}\ue201`;
  const cases: [unknown[], string][] = [
    [[{ content_type: "audio_asset_pointer" }, { content_type: "audio_transcription", text: "Ahoy." }], "Ahoy."],
    [
      [`Ask ${widget("entity", '["people","Zoë Ek",0]')} ${widget("cite", "turn0search2", "turn0news1")}.`],
      "Ask Zoë Ek.",
    ],
    [
      [`See ${widget("url", "tides", "https://example.com")}${widget("entity", "[oops")}`],
      "See [tides](https://example.com)",
    ],
    [["\ue203High at noon\ue204【4:0†tides.pdf】, 【注意】 \ue200cite\ue202turn0sea"], "High at noon, 【注意】"],
  ];
  for (const [parts, text] of cases) assert.equal((await read(chatGptExport(...parts))).messages[0].content, text);
});

Deno.test("a date is read as it was meant, or its line is skipped", async () => {
  const dateOf = async (timestamp: unknown) =>
    (await read(JSON.stringify({ role: "user", content: "Hi", timestamp }))).said[0]?.[2];
  const meant = {
    "2020-03-04T00:00": [20200304, "20200304", "March 4, 2020", "4 Mar 2020", "2020/03/04", "04.03.2020"],
    "2020-03-04T10:15": [
      ...[20200304101500, "202003041015", 1583316900, "1583316900.0", 1583316900e3, 1583316900e6, 1583316900e9],
      ...["Wed, 04 Mar 2020 11:15:00 +0100", "2020-03-04 10:15:00 UTC", "March 4, 2020 at 10:15 AM"],
      ...["2020年3月4日 10:15", "２０２０年３月４日10時15分", "2020年03月04日 10时15分0秒", "2020년 3월 4일 10시 15분"],
      "Wed Mar 04 2020 11:15:00 GMT+0100 (Central European Standard Time)",
      "Wed Mar 04 2020 02:15:00 GMT-0800 (PST)",
      "Wed Mar 04 2020 15:45:00 GMT+0530",
    ],
    "2020-04-03T00:00": ["2020年4月3日"],
    "2020-03-14T00:00": ["14/03/2020", "3/14/2020"],
    "1965-06-01T10:00": ["1965-06-01T10:00:00Z"],
  };
  for (const [time, forms] of Object.entries(meant)) {
    for (const form of forms) assert.equal(await dateOf(form), `${time}:00.000Z`, String(form));
  }
  const unclear = [
    2020,
    43894,
    20201399,
    76e9,
    -5,
    "3/4/2020",
    "14/3/20",
    "4 March",
    "March 2020",
    "yesterday",
    "0020-03-04",
    "20年3月4日",
    "2020年2月30日",
    "2020年13月4日",
    "2020年3月4日 午後3時15分",
  ];
  for (const form of [...unclear, "30 February 2020", true]) assert.equal(await dateOf(form), undefined, String(form));
});

Deno.test("a Claude export gives its newest branch, with attachments and without reasoning", async () => {
  assert.deepEqual((await read(textOf("claude.json"))).said, [
    ["user", "Why is my rye loaf flat?\n\n[Attachment: recipe.txt]\n500 g rye", "2025-02-01T09:00:00.123Z"],
    ["assistant", "Rye has little gluten.", "2025-02-01T09:02:00.000Z"],
  ]);
});

Deno.test("what was dictated to Claude is a message", async () => {
  const content = [{ type: "voice_note", title: "Tides", text: "High at noon." }];
  const { messages } = await read(
    JSON.stringify([{ uuid: "c", chat_messages: [{ uuid: "m", sender: "human", content }] }]),
  );
  assert.deepEqual(messages.map(({ role, content }) => [role, content]), [["user", "High at noon."]]);
});

Deno.test("a Claude Code transcript gives its tool calls, and nothing that was injected", async () => {
  const { messages } = await read(textOf("claude_code.jsonl"));
  assert.deepEqual(
    messages.map(({ message_id, role, content }) => [message_id, role, content]),
    // Stored sessions have these ids, by which importing them again adds nothing.
    [
      ["4a8acfc71441e0695ffcf5b3", "user", "Why does the checkout test fail?"],
      ["9f9e824ce8857ac77fbe29a7", "assistant", [{
        type: "tool_use",
        id: "t1",
        name: "Bash",
        input: '{"command":"npm test"}',
      }]],
      ["b73dd6ab1c9457d1bfd0d1dc", "tool", [{ type: "tool_result", tool_use_id: "t1", content: "ECONNREFUSED redis" }]],
      ["4ed6b60ba986178eb45a5303", "assistant", "The checkout test needs Redis running."],
    ],
  );
});

Deno.test("a BOM, UTF-16, CRLF, blank lines and the size of the chunks change nothing", async () => {
  for (const name of NAMES) {
    const { messages } = await read(textOf(name));
    const saved = `\ufeff\r\n${textOf(name).replaceAll("\n", "\r\n\r\n")}`;
    for (const chunkSize of [1, 7, 65_536]) assert.deepEqual((await read(saved, chunkSize)).messages, messages);
    assert.deepEqual((await read(Buffer.from(saved, "utf16le"), 7)).messages, messages);
  }
});

Deno.test("what cannot be read is named, and the rest is kept", async () => {
  const lines = [
    '{"role":"user","content":"one"}',
    "{oops",
    '{"role":"user","content":"x","timestamp":"01/02/2024"}',
    "7",
  ];
  const { messages, tally } = await read(
    Buffer.from([...lines, '{"role":"user","content":"é"}', lines[0]].join("\n"), "latin1"),
  );
  assert.equal(new Set(messages.map(({ message_id }) => message_id)).size, 2);
  assert.deepEqual(tally.skipped.map(({ reason, first }) => `${first}: ${reason}`), [
    "file, line 2: not valid JSON",
    "file, line 3: timestamp: its day and month could be either way round; write it as 2024-02-01",
    "file, line 4: not a conversation or a {role, content} message",
    "file, line 5: not UTF-8",
  ]);
  const cut = await read(`${textOf("claude.json").slice(0, -1)}, {"uuid": "k2`);
  assert.deepEqual([cut.messages.length, cut.tally.incomplete], [2, true]);
  assert.match((await read(Buffer.from("[{}]", "utf16le"))).tally.skipped[0].reason, /UTF-16/);
});

Deno.test("any value in any place of an export is read or skipped, and never stops the file", async () => {
  const pathsIn = (value: unknown): string[][] =>
    value && typeof value === "object"
      ? Object.entries(value).flatMap(([key, inner]) => [[key], ...pathsIn(inner).map((path) => [key, ...path])])
      : [];
  const records = NAMES.flatMap((name) =>
    name.endsWith("l") ? textOf(name).trim().split("\n").map((line) => JSON.parse(line)) : JSON.parse(textOf(name))
  );
  const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom("a2", "m3", "__proto__", 1e18, -1));
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...pathsIn(records)), value, async (path, replacement) => {
      const changed = structuredClone(records);
      path.slice(0, -1).reduce((parent, key) => parent[key], changed)[path.at(-1)!] = replacement;
      const { messages, tally } = await read(JSON.stringify(changed));
      assert.equal(tally.incomplete, false);
      assert.ok(messages.length >= 9);
      for (const { content, timestamp } of messages) {
        assert.ok(content !== undefined && Number.isInteger(timestamp));
      }
    }),
    { seed: 9, numRuns: 400 },
  );
});

Deno.test("a file with any byte changed gives its messages or says what it skipped", async () => {
  await fc.assert(
    fc.asyncProperty(fc.constantFrom(...NAMES), fc.nat(), fc.nat(255), async (name, at, byte) => {
      const bytes = Deno.readFileSync(fixture(name));
      const whole = await read(bytes);
      bytes[at % bytes.length] = byte;
      const { messages, tally } = await read(bytes);
      assert.ok(messages.length >= whole.messages.length || tally.skipped.length > 0);
    }),
    { seed: 9, numRuns: 200 },
  );
});

Deno.test("an import keeps its dates, adds nothing twice, and adds only the end of a longer file", async () => {
  await using server = await TestServer.start();
  using folder = temporaryRoot();
  const run = importer(server);
  const paths = ["export.zip", "claude_code.jsonl", "plain.jsonl"].map(fixture);
  assert.partialDeepStrictEqual(await run(...paths), { conversations: 4, messages: 12, incomplete: false });
  const episodes = await server.episodes("ines");
  assert.deepEqual(episodes.map(({ timestamp }) => timestamp.slice(0, 10)), [
    "2023-11-14",
    "2024-06-01",
    "2025-02-01",
    "2026-03-01",
  ]);
  assert.equal(episodes[1].episode.match(/Yes/g).length, 2);

  await run(...paths, fixture("chatgpt.json"));
  assert.deepEqual(await server.episodes("ines"), episodes);
  Deno.writeTextFileSync(
    join(folder.path, "copy.jsonl"),
    `${textOf("plain.jsonl")}{"role":"user","content":"Ten years"}`,
  );
  await run(folder.path);
  const text = (await server.episodes("ines")).map(({ episode }) => episode).join();
  assert.deepEqual([text.match(/oboé/g)!.length, text.match(/Ten years/g)!.length], [1, 1]);

  await importer(server, "bob")(fixture("export.zip"));
  assert.equal((await server.episodes("bob")).length, 2);
});

Deno.test("conversations without ids stay apart when only the assistant repeats itself, or the answers differ", async () => {
  await using server = await TestServer.start();
  using folder = temporaryRoot();
  const [insulin, pain, hello] = [
    "Did you take your insulin?",
    "Any chest pain today?",
    "Hello! How can I help you today?",
  ];
  const chats = [
    [insulin, "yes", pain, "no"],
    [insulin, "no", pain, "yes"],
    [hello, "I keep bees.", "Noted."],
    [hello, "No sesame for me.", "Noted."],
  ];
  for (const [number, texts] of chats.entries()) {
    const path = join(folder.path, `${number}.jsonl`);
    const messages = texts.map((content, at) => ({ role: at % 2 ? "user" : "assistant", content }));
    Deno.writeTextFileSync(path, JSON.stringify({ messages }));
    await importer(server, "ann")(path);
  }
  const stored = (await server.episodes("ann")).map(({ episode }) =>
    episode.split("\n").map((line: string) => line.split(": ")[1])
  );
  assert.deepEqual(stored.sort(), chats.sort());
});

Deno.test("a pipe is imported", { ignore: Deno.build.os === "windows" }, async () => {
  await using server = await TestServer.start();
  using folder = temporaryRoot();
  const path = join(folder.path, "pipe");
  new Deno.Command("mkfifo", { args: [path] }).outputSync();
  const written = Deno.writeTextFile(path, JSON.stringify({ role: "user", content: "I keep bees." }));
  assert.equal((await importer(server, "ann")(path)).messages, 1);
  await written;
});

Deno.test("a file without ids that was edited adds only its new lines, and another conversation adds all", async (t) => {
  await using server = await TestServer.start();
  using folder = temporaryRoot();
  const path = join(folder.path, "chat.jsonl");
  const [a, b, c, d] = ["I keep bees in Leeds.", "How many hives?", "Three, and the password is hunter22x.", "Noted."];
  const [e, f] = ["I keep bees in York.", "I own a kayak, which I take out on the canal on Sundays."];
  const turn = (content: string) => ({ role: /\?|Noted/.test(content) ? "assistant" : "user", content });
  const forms = {
    lines: (texts: string[]) => texts.map((text) => JSON.stringify(turn(text))).join("\n"),
    lists: (texts: string[]) => JSON.stringify({ messages: texts.map(turn) }),
    named: (texts: string[]) => JSON.stringify(texts.map((text) => ({ ...turn(text), session_id: "s" }))),
  };
  const editions = [
    { file: [a, "yes", b, c, "yes", d], added: [a, "yes", b, c, "yes", d] },
    { file: [e, "yes", b, c, "yes", d], added: [e, "yes"] },
    { file: [e, "yes", "no", c, "yes", d, "yes"], added: ["no", "yes"] },
    { file: [e, "yes", "no", c, "yes", d, "yes"], added: [] },
    { file: ["yes", f, d], added: ["yes", f, d] },
  ];
  for (const [user, write] of Object.entries(forms)) {
    await t.step(user, async () => {
      const expected: string[] = [];
      for (const { file, added } of editions) {
        Deno.writeTextFileSync(path, write(file));
        assert.deepEqual((await importer(server, user)(path)).skipped, []);
        expected.push(...added.map((text) => text.replace("hunter22x", "[redacted]")));
        const lines = (await server.episodes(user)).flatMap(({ episode }) => episode.split("\n"));
        assert.deepEqual(lines.map((line) => line.split(": ")[1]).sort(), expected.sort());
      }
    });
  }
});

Deno.test("the turns that a fork copied are imported once", async () => {
  await using server = await TestServer.start();
  using folder = temporaryRoot();
  const parent = textOf("claude_code.jsonl");
  const own = { type: "user", uuid: "f1", sessionId: "cc-2", message: { content: "Try Valkey." } };
  Deno.writeTextFileSync(join(folder.path, "cc-1.jsonl"), parent);
  Deno.writeTextFileSync(join(folder.path, "cc-2.jsonl"), parent.replaceAll("cc-1", "cc-2") + JSON.stringify(own));
  const { messages, skipped } = await importer(server)(folder.path);
  assert.deepEqual([messages, skipped.find(({ reason }) => reason.includes("fork"))?.count], [5, 4]);
  const text = (await server.episodes("ines")).map(({ episode }) => episode).join();
  assert.deepEqual([text.match(/test fail\?/g)!.length, text.match(/Valkey/g)!.length], [1, 1]);
});

Deno.test("an import brings back what was erased, and a refused message costs no other", async () => {
  await using server = await TestServer.start();
  using folder = temporaryRoot();
  const path = join(folder.path, "chat.jsonl");
  const lines = [{ role: "user", content: "Quince" }, { role: "tool", content: "Orphan" }, {
    role: "user",
    content: "Medlar",
  }];
  Deno.writeTextFileSync(path, lines.map((line) => JSON.stringify(line)).join("\n"));
  const { messages, skipped } = await importer(server)(path);
  assert.deepEqual([messages, skipped.map(({ first }) => first)], [2, [`${path}, line 2`]]);
  await server.call("delete", { user_id: "ines" });
  await server.settled();
  await importer(server)(path);
  assert.match((await server.episodes("ines"))[0].episode, /Quince[^]*Medlar/);
});

Deno.test("zips in a zip are imported, and one that is damaged or too deep is named", async () => {
  await using server = await TestServer.start();
  using folder = temporaryRoot();
  const zipped = (text: string) => zipSync({ "conversations-000.json": Buffer.from(chatGptExport(text)) });
  const path = join(folder.path, "export.zip");
  Deno.writeFileSync(
    path,
    zipSync({
      "a/Conversations-1.zip": zipped("Quince"),
      "b.zip": zipSync({ "c.zip": zipped("Medlar"), "d.zip": zipSync({ "e.zip": zipped("Sloe") }) }),
      "f.zip": Buffer.from("PK and no more"),
    }),
  );
  const { messages, skipped, incomplete } = await importer(server)(path);
  assert.deepEqual([messages, incomplete], [2, true]);
  assert.deepEqual(skipped.map(({ first }) => first), [`${path}: b.zip: d.zip: e.zip`, `${path}: f.zip`]);
  assert.match(skipped[0].reason, /3 deep/);
});

Deno.test("messages are imported in their SDK's shape, and keep a date before 1973", async () => {
  await using server = await TestServer.start();
  using folder = temporaryRoot();
  const path = join(folder.path, "chat.jsonl");
  const messages = [
    { role: "user", parts: [{ type: "text", text: "Tide?" }, { type: "hologram" }], timestamp: "1972-06-01T10:00:00Z" },
    { role: "assistant", content: [{ type: "thinking" }, { type: "tool_use", id: "t", name: "tides", input: {} }] },
    { role: "user", content: [{ type: "tool_result", tool_use_id: "t", content: "High at noon" }] },
    { type: "function_call", call_id: "u", name: "winds", arguments: "{}" },
    { type: "function_call_output", call_id: "u", output: "Calm" },
  ];
  Deno.writeTextFileSync(path, JSON.stringify({ messages }));
  const report = await importer(server)(path);
  assert.deepEqual([report.messages, report.skipped.map(({ count }) => count)], [5, [1]]);
  assert.equal((await server.episodes("ines"))[0].timestamp, "1972-06-01T10:00:00Z");
  const sources = server.filesHolding("High at noon").map((file) => Deno.readTextFileSync(file)).join();
  assert.match(sources, /Tide\?[^]*tides[^]*High at noon[^]*winds[^]*Calm/);
});
