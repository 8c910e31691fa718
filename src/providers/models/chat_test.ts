// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { z } from "zod";
import { JumpingClock } from "../../interfaces/testing/jumping_clock.ts";
import { serveOnLoopback } from "../../../tests/support/loopback.ts";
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
    ["oversized", () => completion({ content }, "stop", { usage: { prompt_tokens: 4096 } })],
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
  const replies: [RegExp, () => Response | Promise<Response>][] = [
    [/429/, () => failure(429, "Slow down", { "retry-after": "40" })],
    [/api_key/, () => failure(401, "Who?")],
    [/credit/, () => Response.json({ error: { code: 402, message: "Pay" } })],
    [/503/, () => failure(503, "Busy")],
    [/schema/, () => completion({ content: "this is not JSON" })],
  ];
  for (const [problem, reply] of replies) {
    let isDown = true;
    await using model = provider((body) => isDown ? reply() : sound(body));
    model.clock.now = () => 0;
    const { retryAfterMs } = await model.chat.ask(QUESTION).catch((error) => error);
    assert.equal(retryAfterMs, problem.source === "429" ? 40_000 : 1000);
    assert.match(model.chat.problem!, problem);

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
