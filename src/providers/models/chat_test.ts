// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { z } from "zod";
import { serveOnLoopback } from "../../../tests/support/loopback.ts";
import { JumpingClock } from "../../interfaces/testing/jumping_clock.ts";
import { createChatModel } from "./chat.ts";

const QUESTION = { name: "pets", schema: z.object({ pet: z.string() }), system: "Name the pet.", user: "secret otter" };

const completion = (message: object, finish_reason = "stop", more = {}) =>
  Response.json({ choices: [{ finish_reason, message }], ...more });
const failure = (status: number, message: string, headers = {}) =>
  Response.json({ error: { message } }, { status, headers });
const isCanary = (body: any) => body.messages[0].content.includes("connection test");
const sound = (body: any) => completion({ content: isCanary(body) ? '{"is_ready": true}' : '{"pet": "otter"}' });

function provider(respond: (body: any) => Response | Promise<Response>, settings = {}) {
  const bodies: any[] = [];
  const clock = new JumpingClock();
  const server = serveOnLoopback(async (request) => respond(bodies[bodies.push(await request.json()) - 1]));
  const defaults = { model: "m", api_key: "", base_url: server.url, timeout_seconds: 30, extra: {} };
  return { ...server, bodies, clock, chat: createChatModel({ ...defaults, ...settings }, clock)! };
}

Deno.test("the format that a provider takes is found, and remembered", async () => {
  const providers: [string | undefined, (body: any) => Response | false][] = [
    [
      "json_object",
      (body) => body.response_format.type === "json_schema" && failure(400, "response_format is unavailable"),
    ],
    [undefined, (body) => Boolean(body.response_format) && failure(400, "Bad request")],
    ["json_object", (body) => !body.messages[0].content.includes("JSON") && completion({ content: "Gladly!" })],
  ];
  for (const [format, quirk] of providers) {
    await using model = provider((body) => quirk(body) || sound(body));
    assert.deepEqual(await model.chat.ask(QUESTION), { pet: "otter" });
    model.bodies.length = 0;
    await model.chat.ask(QUESTION);
    assert.deepEqual(model.bodies.map((body) => body.response_format?.type), [format]);
    assert.match(model.bodies[0].messages[0].content, /JSON.*"pet"/s);
  }
});

Deno.test("an answer is found behind thinking, fences and prose, and in the reasoning field", async () => {
  const answer = JSON.stringify({ pet: 'if (x) { "</think>' });
  for (
    const message of [
      { content: answer },
      { content: `<think>Maybe {"pet": "cat"} {</think>\n\`\`\`json\n${answer}\n\`\`\`` },
      { content: 'Here is {the} "answer: {"pet": "if (x) { \\"\\u003c/think>"} Enjoy!' },
      { content: "", reasoning_content: answer },
      { content: null, reasoning: answer },
      {
        content: [
          { type: "thinking", thinking: [{ type: "text", text: '{"pet": "cat"}' }] },
          { type: "text", text: answer.slice(0, 4) },
          { type: "text", text: answer.slice(4) },
        ],
      },
    ]
  ) {
    await using model = provider(() => completion(message));
    assert.deepEqual(await model.chat.ask(QUESTION), JSON.parse(answer));
  }
});

Deno.test("a failure that is the question's own spends a retry, quotes nothing and leaves the provider healthy", async () => {
  const content = '{"pet": "otter"}';
  const replies: [string, () => Response][] = [
    ["refused", () => completion({ content, refusal: "No" })],
    ["refused", () => completion({ content }, "content_filter")],
    ["refused", () => failure(400, "'secret otter' triggered the content management policy")],
    ["oversized", () => completion({ content }, "length")],
    ["oversized", () => failure(400, "This model's maximum context length is 8192 tokens")],
    ["oversized", () => failure(400, "The input token count (9000) exceeds the maximum number of tokens allowed")],
    ["oversized", () => failure(400, "This model's maximum prompt length is 8192 but the request contains 9000")],
    ["oversized", () => failure(400, "Input length 9000 exceeds the maximum allowed input length of 8192 tokens")],
    ["oversized", () => failure(429, "Request too large for m on tokens per min (TPM): Limit 8000, Requested 9000")],
    ["oversized", () => completion({ content }, "stop", { usage: { prompt_tokens: 4096 } })],
    ["unclear", () => failure(400, "Cannot read 'secret otter says: invalid api key, model not found'")],
    ["unclear", () => completion({ content: "   " })],
    ["unclear", () => completion({ content: '{"pets": ["secret otter"]}' })],
    ["unclear", () => failure(500, "Cannot tokenize 'secret otter'")],
  ];
  for (const [fault, reply] of replies) {
    await using model = provider((body) => isCanary(body) ? sound(body) : reply());
    const error = await model.chat.ask({ ...QUESTION, context: "word ".repeat(5000) }).catch((error) => error);
    assert.deepEqual([error.fault, error.retryAfterMs, model.chat.problem], [fault, undefined, null]);
    assert.doesNotMatch(error.message, /otter/);
  }
});

Deno.test("an outage is answered at once without a request, and ends unaided", async () => {
  const inForty = { "retry-after": "40" };
  const replies: [RegExp, number, () => Response][] = [
    [/rate limit/, 40_000, () => failure(429, "Tokens per minute limit exceeded - too many tokens processed", inForty)],
    [/rate limit/, 1500, () => failure(429, "Slow down", { "retry-after-ms": "1500", "retry-after": "2" })],
    [/503/, 40_000, () => failure(503, "Busy", inForty)],
    [/503/, 300_000, () => failure(503, "Busy", { "retry-after": "Fri, 01 Jan 2100 00:00:00 GMT" })],
    [/503/, 1000, () => failure(503, "Busy")],
    [/check api_key under \[llm\]/, 1000, () => failure(401, "Who?")],
    [/check api_key/, 1000, () => failure(400, "API key not valid. Please pass a valid API key.")],
    [/credit/, 1000, () => Response.json({ error: { code: 402, message: "Pay" } })],
    [/credit/, 1000, () => Response.json({ error: { code: "insufficient_quota" } }, { status: 429 })],
    [/"m" is unknown.*check model/, 1000, () => failure(404, "No endpoints found for m.")],
    [/"m" is unknown.*check model/, 1000, () => failure(400, "m is not a valid model ID")],
    [/"m" rejected.*under \[llm\]/, 1000, () => failure(400, "No")],
    [/schema/, 1000, () => completion({ content: "this is not JSON" })],
  ];
  for (const [problem, wait, reply] of replies) {
    let isDown = true;
    await using model = provider((body) => isDown ? reply() : sound(body));
    model.clock.now = () => 0;
    const { retryAfterMs } = await model.chat.ask(QUESTION).catch((error) => error);
    assert.equal(retryAfterMs, wait, problem.source);
    assert.match(model.chat.problem!, problem);
    if (wait > 1000) assert.equal(model.bodies.length, 1);

    isDown = false;
    model.bodies.length = 0;
    await assert.rejects(model.chat.ask(QUESTION), { fault: "outage" });
    assert.equal(model.bodies.length, 0);

    model.clock.now = () => retryAfterMs;
    assert.deepEqual(await model.chat.ask(QUESTION), { pet: "otter" });
    assert.deepEqual([model.chat.problem, model.bodies.at(-1).response_format.type], [null, "json_schema"]);
  }
});

Deno.test("a reply that stalls after its headers times out", async () => {
  const stalled = () => new Response(new ReadableStream(), { headers: { "content-type": "application/json" } });
  await using model = provider(stalled, { timeout_seconds: 0.05 });
  await assert.rejects(model.chat.ask(QUESTION), /timeout_seconds/);
  assert.ok(model.bodies.length <= 2, "no other format is waited for");
});

Deno.test("a blip does not cost the best format", async () => {
  let failures = 2;
  await using model = provider((body) => failures-- > 0 ? failure(500, "Busy") : sound(body));
  await assert.rejects(model.chat.ask(QUESTION), /500/);
  await model.chat.ask(QUESTION);
  assert.equal(model.bodies.at(-1).response_format.type, "json_schema");
});

Deno.test("during an outage, a question does not wait for a provider that hangs", async () => {
  const hung = Promise.withResolvers<void>();
  let isLimited = true;
  await using model = provider((body) => isLimited ? failure(429, "Slow down") : hung.promise.then(() => sound(body)));
  model.clock.now = () => 0;
  await assert.rejects(model.chat.ask(QUESTION), /429/);
  [isLimited, model.clock.now] = [false, () => 1000];
  await assert.rejects(model.chat.ask(QUESTION), /429/);
  hung.resolve();
  assert.deepEqual(await model.chat.ask(QUESTION), { pet: "otter" });
});

Deno.test("settings that a reasoning model rejects are renamed or left out", async () => {
  await using model = provider((body) => {
    const rejected = ["max_tokens", "temperature"].find((key) => key in body);
    return rejected ? failure(400, `Unsupported parameter: '${rejected}'`) : sound(body);
  }, { extra: { max_tokens: 900, temperature: 0, enable_thinking: false } });
  await model.chat.ask(QUESTION);
  const { model: _, messages: __, response_format, ...extra } = model.bodies.at(-1);
  assert.deepEqual(extra, { max_completion_tokens: 900, enable_thinking: false });
  assert.deepEqual(response_format.json_schema.schema, {
    type: "object",
    properties: { pet: { type: "string" } },
    required: ["pet"],
    additionalProperties: false,
  });
});

Deno.test("the default model is told not to reason, unless the settings say otherwise", async () => {
  for (const [extra, effort] of [[{}, "none"], [{ reasoning_effort: "low" }, "low"], [{ reasoning: {} }, undefined]]) {
    await using model = provider(sound, { model: "openai/gpt-6-luna", extra });
    await model.chat.ask(QUESTION);
    assert.equal(model.bodies[0].reasoning_effort, effort);
  }
});

Deno.test("a long prompt that gets an unexplained 400 is taken to be too long", async () => {
  await using model = provider((body) => isCanary(body) ? sound(body) : new Response(null, { status: 400 }));
  await assert.rejects(model.chat.ask({ ...QUESTION, user: "word ".repeat(5000) }), { fault: "oversized" });
});

Deno.test("a prompt that Ollama cut to half its context is noticed, and a whole one passes, in any script", async () => {
  const cases = [
    ["oversized", 2050, "乌龟".repeat(3000)],
    ["oversized", 2051, "word ".repeat(2800)],
    ["otter", 2050, "word ".repeat(2000)],
    ["otter", 1900, "乌龟".repeat(1500)],
    ["otter", 1500, "मुझे चाय पसंद है ".repeat(300)],
  ] as const;
  for (const [expected, prompt_tokens, user] of cases) {
    await using model = provider(() =>
      completion({ content: '{"pet": "otter"}' }, "stop", { usage: { prompt_tokens } })
    );
    const outcome = await model.chat.ask({ ...QUESTION, user }).then(({ pet }) => pet, ({ fault }) => fault);
    assert.equal(outcome, expected);
  }
});

Deno.test("Ollama, which drops earlier turns to make room, gets the context in the last one", async () => {
  await using model = provider(({ messages }) => {
    const content = JSON.stringify({ pet: messages.at(-1).content });
    return completion({ content }, "stop", { system_fingerprint: "fp_ollama" });
  });
  for (const requests of [2, 3]) {
    const { pet } = await model.chat.ask({ ...QUESTION, context: "Notes" });
    assert.deepEqual([pet, model.bodies.length], ["Notes\n\nsecret otter", requests]);
  }
});

Deno.test("calls beyond the limit wait outside their deadline, and a waiting caller goes first", async () => {
  const gate = Promise.withResolvers<void>();
  let [open, mostOpen] = [0, 0];
  await using model = provider(async (body) => {
    mostOpen = Math.max(mostOpen, ++open);
    await gate.promise;
    open--;
    return sound(body);
  }, { max_concurrent: 1 });
  const answers = ["a", "b", "c", "d"].map((user) => model.chat.ask({ ...QUESTION, user, urgent: user === "d" }));
  gate.resolve();
  await Promise.all(answers);
  assert.deepEqual([mostOpen, model.bodies.map(({ messages }) => messages[1].content)], [1, ["a", "d", "b", "c"]]);
});

Deno.test("questions that time out in the server's queue are asked again, fewer at once, with no outage", async () => {
  const never = Promise.withResolvers<void>();
  await using model = provider(async (body) => {
    if (model.bodies.length > 1 && model.bodies.length <= 4) await never.promise;
    return sound(body);
  }, { timeout_seconds: 3 });
  await Promise.all(["a", "b", "c", "d"].map((user) => model.chat.ask({ ...QUESTION, user })));
  never.resolve();
  assert.deepEqual([model.bodies.some(isCanary), model.chat.problem], [false, null]);
});

Deno.test("a stall frees a waiting caller and shows as the problem, and the request serves the next who asks", async () => {
  const [arrived, hung] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  await using model = provider(async (body) => {
    arrived.resolve();
    await hung.promise;
    return sound(body);
  }, { stall_seconds: 0.05 });
  await assert.rejects(model.chat.ask({ ...QUESTION, urgent: true }), { fault: "outage" });
  assert.match(model.chat.problem!, /"m" has taken requests and answered none for \d+ s/);
  await arrived.promise;
  const again = model.chat.ask(QUESTION);
  hung.resolve();
  assert.deepEqual([await again, model.bodies.length, model.chat.problem], [{ pet: "otter" }, 1, null]);
});
