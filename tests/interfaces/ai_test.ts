// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { generateText, jsonSchema, simulateReadableStream, stepCountIs, streamText, tool, wrapLanguageModel } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { memory } from "everkeep/ai";
import { eventually, said, TestServer } from "../support/server.ts";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const CALL = { type: "tool-call", toolCallId: "t1", toolName: "weather", input: '{"city":"Oslo"}' };
const tools = { weather: tool({ inputSchema: jsonSchema({ type: "object" }), execute: () => "4 C" }) };

/** Gives the answers in turn: words, or a tool call. */
function scripted(...answers: (string | object)[]) {
  const prompts: any[] = [];
  const next = ({ prompt }: any) => {
    prompts.push(prompt);
    const answer = answers.shift()!;
    return { answer, finishReason: { unified: typeof answer === "string" ? "stop" : "tool-calls" }, usage };
  };
  const model = new MockLanguageModelV4({
    doGenerate: (call): any => {
      const { answer, ...rest } = next(call);
      return { content: [typeof answer === "string" ? { type: "text", text: answer } : answer], warnings: [], ...rest };
    },
    doStream: (call): any => {
      const { answer, ...rest } = next(call);
      const parts = typeof answer === "string"
        ? [{ type: "text-start" }, ...[...answer].map((delta) => ({ type: "text-delta", delta })), { type: "text-end" }]
        : [answer];
      return {
        stream: simulateReadableStream({
          chunks: [...parts.map((part) => ({ id: "0", ...part })), { type: "finish", ...rest }],
        }),
      };
    },
  });
  return { model, prompts };
}

Deno.test("the AI SDK middleware", async (t) => {
  await using server = await TestServer.start();

  for (const ask of [generateText, streamText]) {
    await t.step(`${ask.name} recalls, and stores each turn once`, async () => {
      const userId = ask.name;
      await server.remember(`${userId}'s past`, [said(userId, "I am allergic to sesame.")]);
      await eventually(async () => assert.equal((await server.health()).index.pending_vectors, 0));
      const { model, prompts } = scripted("Hi.", CALL, "Sesame.");
      const call = {
        model: wrapLanguageModel({
          model,
          middleware: memory({ fetch: server.handler, metadata: { channel: "web" } }),
        }),
        providerOptions: { everkeep: { userId } },
        ...{ system: "Be brief.", tools, stopWhen: stepCountIs(2) },
      };
      const note = { type: "file", data: new TextEncoder().encode("Pack a scarf."), mediaType: "text/plain" };
      const messages: any[] = [];
      for (const content of [[{ type: "text", text: "Hello" }, note], "Which foods am I allergic to?"]) {
        messages.push({ role: "user", content });
        messages.push({ role: "assistant", content: await (await ask({ ...call, messages })).text });
      }

      const stored = await eventually(async () => {
        const buffered = await server.buffered(userId, "default");
        assert.equal(buffered.at(-1)?.content, "Sesame.");
        return buffered;
      });
      assert.deepEqual(
        stored.map(({ content, tool_calls }) => tool_calls?.[0].function.name ?? content[1]?.parsed_content ?? content),
        [
          ...["Pack a scarf.", "Hi.", "Which foods am I allergic to?", "weather", "4 C", "Sesame."],
        ],
      );
      const [, calling, answering] = prompts;
      assert.match(calling.at(-1).content[1].text, /^<recalled_memory>[^]*allergic to sesame/);
      assert.doesNotMatch(JSON.stringify(calling.slice(0, -1)), /recalled_memory/);
      assert.deepEqual(answering.slice(0, calling.length), calling);
    });
  }

  await t.step("half an answer from a stream that failed is not stored", async () => {
    const chunks: any[] = [
      { type: "text-start", id: "0" },
      { type: "text-delta", id: "0", delta: "Take twice the" },
      { type: "error", error: "Overloaded" },
      { type: "finish", finishReason: { unified: "error" }, usage },
    ];
    const model = new MockLanguageModelV4({ doStream: { stream: simulateReadableStream({ chunks }) } });
    const middleware = memory({ userId: "cy", fetch: server.handler });
    await streamText({ model: wrapLanguageModel({ model, middleware }), prompt: "What dose?", onError() {} })
      .consumeStream();
    assert.deepEqual(await server.buffered("cy", "default"), []);
  });

  await t.step("a call goes through if memory fails, but not without a user", async () => {
    const errors: unknown[] = [];
    const options = { fetch: () => Promise.reject(new Error("down")), onError: (error: unknown) => errors.push(error) };
    const ask = (more: object) =>
      generateText({
        model: wrapLanguageModel({ model: scripted("Hi.").model, middleware: memory({ ...options, ...more }) }),
        prompt: "Hello",
      });
    assert.equal((await ask({ userId: "ann" })).text, "Hi.");
    assert.equal(errors.length, 2);
    await assert.rejects(ask({}), /Say whose memory/);
  });
});
