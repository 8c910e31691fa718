import assert from "node:assert/strict";
import type { MessageParam } from "@anthropic-ai/sdk/resources";
import type { ModelMessage, UIMessage } from "ai";
import type { ChatCompletionMessageParam } from "openai/resources";
import type { ResponseInputItem } from "openai/resources/responses/responses";
import type { Input } from "../../src/client/mod.ts";
import { said, TestServer } from "../support/server.ts";

const ASKED = "Is it cold in Oslo?";
const NOTE = "data:text/plain;base64," + btoa("Pack a scarf.");

const chatCompletions: ChatCompletionMessageParam[] = [
  { role: "developer", content: "Be brief." },
  {
    role: "user",
    content: [{ type: "text", text: ASKED }, { type: "file", file: { file_data: NOTE, filename: "note.txt" } }],
  },
  {
    role: "assistant",
    content: null,
    refusal: null,
    tool_calls: [{ id: "t1", type: "function", function: { name: "weather", arguments: '{"city":"Oslo"}' } }],
  },
  { role: "tool", tool_call_id: "t1", content: [{ type: "text", text: "4 C" }] },
  { role: "assistant", content: "Yes." },
];

const responses: ResponseInputItem[] = [
  { role: "system", content: "Be brief." },
  {
    role: "user",
    content: [{ type: "input_text", text: ASKED }, { type: "input_file", file_data: NOTE, filename: "note.txt" }],
  },
  { type: "reasoning", id: "rs_1", summary: [{ type: "summary_text", text: "Hm" }] },
  { type: "function_call", id: "fc_1", call_id: "t1", name: "weather", arguments: '{"city":"Oslo"}' },
  { type: "function_call_output", call_id: "t1", output: "4 C" },
  {
    type: "message",
    id: "msg_1",
    role: "assistant",
    status: "completed",
    content: [{ type: "output_text", text: "Yes.", annotations: [] }],
  },
];

const anthropic: MessageParam[] = [
  {
    role: "user",
    content: [
      { type: "text", text: ASKED, citations: null, cache_control: { type: "ephemeral" } },
      {
        type: "document",
        title: "note.txt",
        source: { type: "text", media_type: "text/plain", data: "Pack a scarf." },
      },
    ],
  },
  {
    role: "assistant",
    content: [{ type: "thinking", thinking: "Hm", signature: "x" }, {
      type: "tool_use",
      id: "t1",
      name: "weather",
      input: { city: "Oslo" },
    }],
  },
  { role: "user", content: [{ type: "tool_result", tool_use_id: "t1", content: [{ type: "text", text: "4 C" }] }] },
  { role: "assistant", content: [{ type: "text", text: "Yes." }] },
];

const modelMessages: ModelMessage[] = [
  { role: "system", content: "Be brief." },
  {
    role: "user",
    content: [{ type: "text", text: ASKED }, {
      type: "file",
      data: btoa("Pack a scarf."),
      mediaType: "text/plain",
      filename: "note.txt",
    }],
  },
  {
    role: "assistant",
    content: [{ type: "reasoning", text: "Hm" }, {
      type: "tool-call",
      toolCallId: "t1",
      toolName: "weather",
      input: { city: "Oslo" },
    }],
  },
  {
    role: "tool",
    content: [{ type: "tool-result", toolCallId: "t1", toolName: "weather", output: { type: "text", value: "4 C" } }],
  },
  { role: "assistant", content: "Yes." },
];

const uiMessages: UIMessage[] = [
  {
    id: "u1",
    role: "user",
    parts: [{ type: "text", text: ASKED }, { type: "file", url: NOTE, mediaType: "text/plain", filename: "note.txt" }],
  },
  {
    id: "a1",
    role: "assistant",
    metadata: { usage: { tokens: 9 } },
    parts: [
      { type: "step-start" },
      { type: "reasoning", text: "Hm" },
      { type: "tool-weather", toolCallId: "t1", state: "output-available", input: { city: "Oslo" }, output: "4 C" },
      { type: "step-start" },
      { type: "text", text: "Yes.", state: "done" },
    ],
  },
];

/** The annotation checks that the client takes each SDK's own type. */
const FORMS: Record<string, Input<"add">["messages"]> = {
  chatCompletions,
  responses,
  anthropic,
  modelMessages,
  uiMessages,
};

Deno.test("add takes messages as apps have them", async (t) => {
  await using server = await TestServer.start();
  const add = (session_id: string, messages: unknown[], more = {}) =>
    server.post("add", { user_id: "ann", session_id, messages, ...more });
  const stored = async (id: string) =>
    (await server.services.sessions.openCell({ appId: "default", projectId: "default", id, userId: "ann" }))!.messages;

  for (const [form, messages] of Object.entries(FORMS)) {
    await t.step(`${form}, as a growing history`, async () => {
      for (let count = 1; count <= messages.length; count++) {
        await server.add(form, messages.slice(0, count), { user_id: "ann" });
      }
      assert.deepEqual(
        (await stored(form)).map((
          { role, senderId, text, toolCalls, toolCallId },
        ) => [role, senderId, text, toolCalls ?? toolCallId]),
        [
          ["user", "ann", `${ASKED}\n[DOC: note.txt]\nPack a scarf.`, null],
          ["assistant", "assistant", "", [{
            id: "t1",
            type: "function",
            function: { name: "weather", arguments: '{"city":"Oslo"}' },
          }]],
          ["tool", "tool", "4 C", "t1"],
          ["assistant", "assistant", "Yes.", null],
        ],
      );
    });
  }

  await t.step("refusals, custom and legacy calls, and tools that the provider runs", async () => {
    await server.add("rare", [
      { role: "assistant", content: null, refusal: "I cannot." },
      { role: "assistant", tool_calls: [{ id: "c", type: "custom", custom: { name: "sql", input: "select 1" } }] },
      { role: "assistant", content: null, function_call: { name: "clock", arguments: "{}" } },
      { role: "function", name: "clock", content: "noon" },
      { type: "web_search_call", id: "ws", status: "completed", action: { query: "bees" } },
      {
        role: "assistant",
        content: [{
          type: "web_search_tool_result",
          tool_use_id: "s",
          content: [{ type: "hit", title: "Bees", encrypted_content: "x" }],
        }],
      },
    ], { user_id: "ann" });
    assert.deepEqual(
      (await stored("rare")).map(({ text, toolCalls, toolCallId }) =>
        toolCalls?.[0].function.arguments ?? [text, toolCallId]
      ),
      [
        ["I cannot.", null],
        "select 1",
        "{}",
        ["noon", "clock"],
        '{"query":"bees"}',
        ["completed", "ws"],
        ['{"type":"hit","title":"Bees"}', "s"],
      ],
    );
  });

  await t.step("a picture is read as an image item is", async () => {
    const data = Deno.readFileSync(new URL("../fixtures/files/notice.png", import.meta.url)).toBase64();
    const forms = [{ type: "image", base64: data, ext: "png" }, {
      type: "image_url",
      image_url: { url: `data:image/png;base64,${data}` },
    }, { type: "image", source: { type: "base64", media_type: "image/png", data } }];
    await server.add("notice", forms.map((part) => ({ role: "user", content: [part] })), { user_id: "ann" });
    const [item, ...parts] = (await stored("notice")).map(({ text }) => text);
    assert.match(item, /^\[IMAGE\]\n\w+/);
    assert.deepEqual(parts, [item, item]);
  });

  await t.step("a picture that cannot be read does not cost its message", async () => {
    const pictures = [
      { type: "image_url", image_url: { url: "data:image/gif;base64,R0lGOD" } },
      { type: "input_image", file_id: "file-1", detail: "auto" },
      { type: "image", source: { type: "url", url: `file://${server.root}/everos.toml` } },
    ];
    await server.add("pictures", [{ role: "user", content: [{ type: "text", text: "My bike" }, ...pictures] }], {
      user_id: "ann",
    });
    assert.equal((await stored("pictures"))[0].text, `My bike${"\n[IMAGE]\n(Not read.)".repeat(3)}`);
  });

  await t.step("nothing is dropped in silence", async () => {
    const message = {
      role: "user",
      id: "u1",
      name: "Ann B",
      mood: "fine",
      content: [{ type: "text", text: "Hi" }, { type: "hologram" }],
    };
    assert.deepEqual((await add("named", [message], { colour: "red" })).data.ignored, [
      "colour",
      "messages.0.mood",
      "messages.0.content.1",
    ]);
    assert.deepEqual((await stored("named")).map(({ messageId, senderName }) => [messageId, senderName]), [[
      "u1",
      "Ann B",
    ]]);

    const hi = [{ role: "user", content: "Hi" }];
    const refusals = [
      await add("s", hi, { projectId: "work" }),
      await add("s", hi, { project: "work" }),
      await add("s", hi, { metdata: {} }),
      await add("s", [{ ...hi[0], senderId: "bob" }]),
      await server.post("flush", { sessionId: "s" }),
      await server.post("recall", { user_id: "ann", query: "x", maxTokens: 9 }),
      await add("s", hi, { metadata: { a: { b: 1 } } }),
      await add("s", hi, { expires_at: 3600 }),
      await add("s", [{ role: "user", content: null }]),
      await add("s", [{ role: "user", content: [{ type: "tool_use", id: "t1" }] }]),
      await add("s", [{ type: "human", content: "Hi" }]),
      await server.post("add", { session_id: "s", messages: hi }),
      await server.post("add", { messages: [said("ann", "Hi")] }),
    ];
    assert.deepEqual(refusals.map(({ status, error }) => `${status} ${error.message}`), [
      "422 Extra inputs are not permitted (did you mean project_id?): projectId",
      "422 Extra inputs are not permitted (did you mean project_id?): project",
      "422 Extra inputs are not permitted (did you mean metadata?): metdata",
      "422 Extra inputs are not permitted (did you mean sender_id?): messages.0.senderId",
      "422 Extra inputs are not permitted (did you mean session_id?): sessionId",
      "422 Extra inputs are not permitted (did you mean max_tokens?): maxTokens",
      "422 Input should be a string, a number or a boolean: metadata.a",
      "422 Input should be the time at which it expires, not a duration: expires_at",
      "422 Input should be a valid string: messages.0.content",
      "422 Field required: messages.0.content.0.name",
      "422 Field required: messages.0.role",
      "422 Field required: messages.0.sender_id",
      "422 Field required: session_id",
    ]);
  });

  await t.step("recalled context that an app pastes into a turn is not stored", async () => {
    const { context } = await server.call("recall", { user_id: "ann", query: ASKED, top_k: 1 });
    const tool_calls = [{
      id: "c",
      function: { name: "delegate", arguments: JSON.stringify({ brief: `${context}Go` }) },
    }];
    await add("echo", [{ role: "user", content: `${context}\nThanks.` }, { role: "assistant", tool_calls }]);
    const [turn, call] = await stored("echo");
    assert.deepEqual([turn.text, call.toolCalls![0].function.arguments], ["Thanks.", '{"brief":"Go"}']);
  });
});
