import assert from "node:assert/strict";
import { join } from "node:path";
import { episodeTexts, eventuallyEpisodes } from "../support/edits.ts";
import { writeEverosMemory, writeSystemDb } from "../support/everos_root.ts";
import { formWith } from "../support/files.ts";
import { answered, said, T0, TestServer } from "../support/server.ts";

function memcell(memcell_id: string, session_id: string, sender_id: string, content: string) {
  const id = `m_${session_id}_${T0}_000`;
  const items = [{ kind: "text", id, role: "user", content, timestamp: T0, sender_id, sender_name: null }];
  return { memcell_id, session_id, message_ids_json: [id], payload_json: { items } };
}

function buffered(session_id: string, text: string) {
  return {
    ...{ message_id: `m_${session_id}_${T0}_000`, session_id, sender_id: "ann", sender_name: null, role: "user" },
    ...{ timestamp: "2026-05-04 10:00:00.000000", text, tool_calls_json: null, tool_call_id: null },
  };
}

function task(id: number, session_id: string, status: string, messages: object[]) {
  const is_final = Number(messages.length === 0);
  return { id, session_id, status, attempt: 0, is_final, defer_extraction: 0, payload_json: { messages } };
}

const bufferedTexts = async (server: TestServer, session: string) =>
  (await server.buffered("ann", session)).map(({ content }) => content);

Deno.test("EverOS's sources, buffers and queue are carried over once, and its database is left as it was", async () => {
  const tool_calls = [{ function: { arguments: "{}", name: "weigh" }, id: "c1" }];
  const varied = [
    said("ann", [{ text: "Two", type: "text" }, { base64: btoa("parts"), ext: "txt", type: "doc" }], T0 / 1000),
    answered([], T0 + 1, { tool_calls }),
    answered("2 kg", T0 + 2, { role: "tool", tool_call_id: "c1" }),
  ];
  let original = new Uint8Array();
  await using server = await TestServer.start({}, (root) => {
    writeEverosMemory(root, "ann", "Ann has a pet.");
    writeSystemDb(root, {
      memcell: [memcell("mc_ann", "ann-chat", "ann", "I keep a tortoise")],
      unprocessed_buffer: [buffered("open", "Still typing")],
      memorize_inbox: [
        task(1, "done", "success", [said("ann", "Long delivered")]),
        task(2, "open", "processing", [said("ann", [{ type: "text", text: "Still typing" }])]),
        task(3, "queued", "queued", [said("ann", "In the queue", T0 + 1)]),
        task(4, "queued", "queued", []),
        task(5, "varied", "queued", varied),
      ],
    });
    original = Deno.readFileSync(join(root, ".index/sqlite/system.db"));
  });
  const { items } = await server.call("recall", { user_id: "ann", query: "tortoise", kinds: ["message"] });
  assert.deepEqual([items[0].text, items[0].id], ["I keep a tortoise", `m_ann-chat_${T0}_000`]);
  await server.add("open", [said("ann", [{ type: "text", text: "Still typing" }])]);
  assert.deepEqual(await bufferedTexts(server, "open"), ["Still typing"]);
  const carried = await server.buffered("ann", "varied");
  for (const message of varied) await server.add("varied", [message]);
  assert.equal(Date.parse(carried[0].timestamp), T0);
  assert.deepEqual([carried.length, await server.buffered("ann", "varied")], [3, carried]);
  await eventuallyEpisodes(server, "ann", ["Ann has a pet.", "In the queue"]);
  assert.deepEqual(await server.remember("ann-chat", [said("ann", "I keep a tortoise")]), { status: "no_extraction" });
  assert.deepEqual(Deno.readFileSync(join(server.root, ".index/sqlite/system.db")), original);

  await server.call("delete", { user_id: "ann" });
  await server.settled();
  await server.restart(() => Deno.utimeSync(join(server.root, ".index/sqlite/system.db"), 1, 1));
  assert.deepEqual([await episodeTexts(server, "ann"), await bufferedTexts(server, "open")], [[], []]);
});

Deno.test("an erasure reaches EverOS's databases, and leaves the messages of others there", async () => {
  await using server = await TestServer.start({}, (root) => {
    writeEverosMemory(root, "ann", "Ann has a tortoise.");
    writeSystemDb(root, {
      memcell: [memcell("mc_ann", "ann-chat", "ann", "I keep a tortoise")],
      memorize_inbox: [
        task(1, "lost", "failed", [said("ann", "My tortoise is ill")]),
        task(2, "other", "failed", [said("bob", "Does ann like my heron?")]),
        { ...task(3, "ann-chat", "success", []), payload_json: "" },
      ],
      cluster: [{ preview_json: ["Ann has a tortoise."] }],
    });
    Deno.mkdirSync(join(root, ".index/lancedb"));
    for (const path of ["lancedb/episodes", "sqlite/ome.db"]) {
      Deno.writeTextFileSync(join(root, ".index", path), "tortoise");
    }
  });
  await server.call("delete", { user_id: "nobody" });
  assert.equal(server.filesHolding("tortoise", join(server.root, ".index/lancedb")).length, 1);

  await server.call("delete", { user_id: "ann" });
  await server.settled();
  assert.deepEqual(server.filesHolding("tortoise"), []);
  assert.deepEqual(server.filesHolding("heron"), [join(server.root, ".index/sqlite/system.db")]);
});

Deno.test("a conversation that EverOS failed to write gets its episode, and one that a person removed does not", async () => {
  await using server = await TestServer.start({}, (root) => {
    writeEverosMemory(root, "bob", "Bob rows.", 2);
    writeSystemDb(root, {
      memcell: [memcell("mc_1", "a", "ann", "Lost in a crash"), memcell("mc_2", "b", "bob", "Regretted")],
    });
  });
  await eventuallyEpisodes(server, "ann", ["Lost in a crash"]);
  await server.settled();
  assert.deepEqual(await episodeTexts(server, "bob"), ["Bob rows."]);
});

Deno.test("a deleted document leaves EverOS's database too", async () => {
  await using server = await TestServer.start(
    {},
    (root) => writeSystemDb(root, { knowledge_topics: [{ content: "Marzipan" }] }),
  );
  const form = formWith("sweets.md", "# Sweets\nMarzipan\n", { title: "Sweets" });
  const { data: { doc_id } } = await server.request("POST", "/api/v2/knowledge/documents", form);
  await server.request("DELETE", `/api/v2/knowledge/documents/${doc_id}`);
  await server.settled();
  assert.deepEqual(server.filesHolding("Marzipan"), []);
});

Deno.test("a queued time that no file can hold stops the move, and is named", async () => {
  let path = "";
  const starting = TestServer.start({}, (root) => {
    writeEverosMemory(path = root, "ann", "Ann has a pet.");
    const memorize_inbox = [task(1, "s", "queued", [said("ann", "In microseconds", T0 * 1000)])];
    writeSystemDb(root, { memcell: [], unprocessed_buffer: [], memorize_inbox });
  });
  await assert.rejects(starting, /messages\.0\.timestamp/);
  Deno.removeSync(path, { recursive: true });
});
