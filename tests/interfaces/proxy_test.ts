// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { upstreamOf } from "../../src/interfaces/proxy/upstream.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import { chatProvider, eventStream } from "../support/chat_provider.ts";
import { keyFor } from "../support/keys.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { eventually, said, TestServer } from "../support/server.ts";

const MEMORY = "I am allergic to sesame.";
const ASKED = "Which foods am I allergic to?";

Deno.test("the proxy", async (t) => {
  await using provider = chatProvider();
  await using server = await TestServer.start({
    proxy: {
      base_url: `${provider.url}/v1`,
      api_key: "for-openai",
      anthropic_base_url: provider.url,
      anthropic_api_key: "for-anthropic",
    },
  });
  await using front = serveOnLoopback(server.handler);
  const openai = new OpenAI({ baseURL: `${front.url}/v1`, apiKey: "unused", maxRetries: 0 });
  const anthropic = new Anthropic({ baseURL: front.url, apiKey: "unused", maxRetries: 0 });
  const hello = { model: "m", user: "ann", messages: [{ role: "user" as const, content: "Hello" }] };
  const stored = async (user: string) =>
    (await server.buffered(user, "default")).map((
      { role, content, tool_calls },
    ) => [role, tool_calls?.[0].function.arguments ?? content]);
  const seed = async (user: string) => {
    await server.remember(`${user}'s past`, [said(user, MEMORY)]);
    await eventually(async () => assert.equal((await server.health()).index.pending_vectors, 0));
  };

  /** Each asks with a history and returns the answer as the app would append it; `result` is a tool's. */
  const apps: Record<string, { ask(user: string, history: any[], stream: boolean): Promise<any[]>; result: object }> = {
    "Chat Completions": {
      async ask(user, messages, stream) {
        const request = { model: "m", user, messages };
        const { completions } = openai.chat;
        return [
          (await (stream ? completions.stream(request).finalChatCompletion() : completions.create(request))).choices[0]
            .message,
        ];
      },
      result: { role: "tool", tool_call_id: "call_1", content: "4 C" },
    },
    Responses: {
      async ask(user, input, stream) {
        const request = { model: "m", user, input };
        return (await (stream ? openai.responses.stream(request).finalResponse() : openai.responses.create(request)))
          .output;
      },
      result: { type: "function_call_output", call_id: "call_1", output: "4 C" },
    },
    Messages: {
      async ask(user_id, messages, stream) {
        const request = { model: "m", max_tokens: 9, metadata: { user_id }, messages };
        const { content } =
          await (stream ? anthropic.messages.stream(request).finalMessage() : anthropic.messages.create(request));
        return [{ role: "assistant", content }];
      },
      result: { role: "user", content: [{ type: "tool_result", tool_use_id: "call_1", content: "4 C" }] },
    },
  };

  for (const [name, { ask, result }] of Object.entries(apps)) {
    for (const stream of [false, true]) {
      await t.step(`${name}${stream ? ", streamed" : ""}: recalls, and stores each turn once`, async () => {
        const user = `${name} ${stream}`;
        await seed(user);
        provider.answers.push("Hi.", { city: "Oslo" }, "Sesame.");
        const history: any[] = [];
        for (const turn of [{ role: "user", content: "Hello" }, { role: "user", content: ASKED }, result]) {
          history.push(turn);
          history.push(...await ask(user, history, stream));
        }
        assert.deepEqual(await stored(user), [
          ["user", "Hello"],
          ["assistant", "Hi."],
          ["user", ASKED],
          ["assistant", '{"city":"Oslo"}'],
          ["tool", "4 C"],
          ["assistant", "Sesame."],
        ]);

        const [calling, answering] = provider.asked.slice(-2).map(({ body }) => body.messages ?? body.input);
        assert.deepEqual(calling.slice(0, -1), JSON.parse(JSON.stringify(history.slice(0, calling.length - 1))));
        assert.match(JSON.stringify(calling.at(-1)), /allergic to\?.*<recalled_memory>.*allergic to sesame/);
        // So the provider's cache holds through a tool's loop.
        assert.deepEqual(answering.slice(0, calling.length), calling);
      });
    }
  }

  await t.step("unknown fields, statuses and errors pass unchanged, but not the provider's cookies", async () => {
    await seed("ann");
    const body = `{"model":"m","seed":9007199254740993,"later":{"x":[null]},"input":"${ASKED}"}`;
    await server.request("POST", "/v1/responses?trace=1", body, {
      "x-everos-user-id": "ann",
      "x-everos-session-id": "s",
    });
    const { path, text } = provider.asked.at(-1)!;
    assert.equal(path, "/v1/responses?trace=1");
    assert.ok(text.startsWith(body.slice(0, -2)) && text.includes(MEMORY), text);
    assert.equal((await server.buffered("ann", "s")).length, 2);

    const error = { message: "Slow down", code: "rate_limit_exceeded" };
    const headers = { "retry-after": "7", "set-cookie": "account=ours", "access-control-allow-origin": "*" };
    provider.answers.push(() => Response.json({ error }, { status: 429, headers }));
    const failure = await openai.chat.completions.create(hello).catch((failure) => failure);
    assert.deepEqual([failure.status, failure.error, failure.headers.get("retry-after")], [429, error, "7"]);
    assert.deepEqual(Object.keys(headers).filter((name) => failure.headers.has(name)), ["retry-after"]);
    assert.deepEqual(await stored("ann"), []);

    provider.answers.push(() => Response.json({ object: "list", data: [{ id: "m" }] }));
    assert.deepEqual((await openai.models.list()).data, [{ id: "m" }]);
  });

  await t.step("Anthropic's automatic caching gets a mark before the context", async () => {
    const cache_control = { type: "ephemeral" as const };
    await anthropic.messages.create(
      { model: "m", max_tokens: 9, cache_control, messages: [{ role: "user", content: ASKED }] },
      { headers: { "X-EverOS-User-Id": "ann", "X-EverOS-Session-Id": "cached" } },
    );
    const [own, context] = provider.asked.at(-1)!.body.messages[0].content;
    assert.deepEqual([own, context.cache_control], [{ type: "text", text: ASKED, cache_control }, undefined]);
  });

  await t.step("a stream arrives as it is sent, and a client that hangs up cancels it", async () => {
    const cancelled = Promise.withResolvers<void>();
    const first = new TextEncoder().encode(`data: {"choices":[{"index":0,"delta":{"content":"Hel"}}]}\n\n`);
    provider.answers.push(() =>
      eventStream(new ReadableStream({ start: (stream) => stream.enqueue(first), cancel: () => cancelled.resolve() }))
    );
    for await (const chunk of await openai.chat.completions.create({ ...hello, stream: true })) {
      assert.equal(chunk.choices[0].delta.content, "Hel");
      break;
    }
    await cancelled.promise;
    assert.deepEqual(await stored("ann"), []);
  });

  await t.step(
    "of a stream that comes in one piece, only the last event waits for the answer to be stored",
    async () => {
      const body = JSON.stringify({ ...hello, user: "quick", stream: true });
      const response = await server.handler(
        new Request("http://127.0.0.1/v1/chat/completions", { method: "POST", body }),
      );
      const pieces = await Array.fromAsync(response.body!.pipeThrough(new TextDecoderStream()));
      assert.match(pieces.at(-1)!, /^data: [^\n]*"finish_reason":"stop"[^]*\[DONE\]\n\n$/);
      assert.match(pieces.slice(0, -1).join(""), /"Not"[^]*"ed."/);
      assert.deepEqual(await stored("quick"), [["user", "Hello"], ["assistant", "Noted."]]);
    },
  );

  await t.step("an answer that is streamed as parts is stored as its text", async () => {
    const events = [[{ type: "thinking", thinking: [] }], [{ type: "text", text: "Good " }], "day."]
      .map((content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
    const headers = { "content-type": "text/event-stream" };
    provider.answers.push(() => new Response(`${events.join("")}data: [DONE]\n\n`, { headers }));
    await Array.fromAsync(await openai.chat.completions.create({ ...hello, user: "pat", stream: true }));
    assert.deepEqual(await stored("pat"), [["user", "Hello"], ["assistant", "Good day."]]);
  });

  await t.step("if memory fails the chat goes through, and /health says so until it works again", async () => {
    const { indexes, database } = server.services;
    const down = () => Promise.reject(new Error("out of order"));
    Object.assign(indexes, { run: down });
    Object.assign(database, { write: down });
    const { choices } = await openai.chat.completions.create(hello).finally(() => {
      Reflect.deleteProperty(indexes, "run");
      Reflect.deleteProperty(database, "write");
    });
    assert.equal(choices[0].message.content, "Noted.");
    assert.deepEqual((await server.health()).proxy, {
      healthy: false,
      reasons: ["A chat went on without its memories: out of order", "A chat's exchange was not stored: out of order"],
    });
    await openai.chat.completions.create(hello);
    assert.equal((await server.health()).proxy.healthy, true);
  });

  await t.step("a user may be named by a hash in base64", async () => {
    await openai.chat.completions.create({ ...hello, user: "q83v/+ab==" });
    await openai.chat.completions.create({ ...hello, user: "q83v%2F+ab==" });
    assert.deepEqual([(await stored("q83v%2F+ab==")).length, (await stored("q83v%252F+ab==")).length], [2, 2]);
  });

  await t.step("a client's other calls pass, unless they read what the provider keeps", async () => {
    provider.answers.push(() => Response.json({ id: "a/b" }), () => Response.json({ results: [] }));
    assert.equal((await openai.models.retrieve("a/b")).id, "a/b");
    assert.deepEqual((await openai.moderations.create({ input: "Hello" })).results, []);
    await assert.rejects(openai.responses.retrieve("resp_1"), { status: 404 });
  });

  await t.step("nobody is a default user, and no key or choice of upstream gets through", async () => {
    const before = provider.asked.length;
    await assert.rejects(openai.chat.completions.create({ ...hello, user: undefined }), /400 Say whose memory/);
    const { secret: apiKey } = await keyFor(server, { owner: { track: "user", id: "bob" } });
    const reader = await keyFor(server, { access: "read" });
    await assert.rejects(openai.chat.completions.create(hello), { status: 401 });
    await assert.rejects(openai.withOptions({ apiKey }).chat.completions.create(hello), { status: 403 });
    await assert.rejects(openai.withOptions({ apiKey: reader.secret }).models.list(), { status: 403 });
    assert.equal(provider.asked.length, before);

    const headers = { "x-everos-session-id": "default", "x-forwarded-host": "elsewhere", cookie: apiKey };
    await openai.withOptions({ apiKey }).chat.completions.create({ ...hello, user: undefined }, { headers });
    await anthropic.withOptions({ apiKey }).messages.create({ model: "m", max_tokens: 9, messages: hello.messages }, {
      headers,
    });
    const [toOpenAi, toAnthropic] = provider.asked.slice(before).map(({ headers }) => headers);
    assert.deepEqual([toOpenAi.get("authorization"), toAnthropic.get("x-api-key")], [
      "Bearer for-openai",
      "for-anthropic",
    ]);
    assert.ok(toAnthropic.has("anthropic-version"));
    assert.deepEqual(
      [...toOpenAi, ...toAnthropic].filter((header) => header.join().match(`${apiKey}|everos|elsewhere`)),
      [],
    );
  });
});

Deno.test("the proxy's upstream is the chat model's unless it has its own, and a key goes only to its own address", () => {
  const upstream = (settings: object) => upstreamOf("openai", settingsSchema.parse(settings));
  const llm = { base_url: "https://one.example/v1/", api_key: "one" };
  assert.deepEqual(upstream({ llm }), { url: "https://one.example/v1", credentials: { authorization: "Bearer one" } });
  assert.deepEqual(upstream({ llm, proxy: { base_url: "https://two.example" } }), {
    url: "https://two.example",
    credentials: {},
  });
  assert.throws(() => upstream({}), /set base_url and api_key under \[proxy\]/);
  assert.throws(() => upstreamOf("anthropic", settingsSchema.parse({ llm })), /set anthropic_api_key/);
});

Deno.test(
  "a client that hangs up before the provider answers cancels the call",
  { ignore: Deno.build.os !== "linux" },
  async () => {
    using provider = Deno.listen({ hostname: "127.0.0.1", port: 0 });
    await using server = await TestServer.start({ proxy: { base_url: `http://127.0.0.1:${provider.addr.port}` } });
    await using front = serveOnLoopback(server.handler);
    const hangUp = new AbortController();
    const body = JSON.stringify({ user: "ann", input: "Think hard. ".repeat(1000) });
    const asking = assert.rejects(fetch(`${front.url}/v1/responses`, { method: "POST", body, signal: hangUp.signal }));
    const call = await provider.accept();
    hangUp.abort();
    await asking;
    // This ends only when the proxy closes its connection.
    assert.match(await new Response(call.readable).text(), /^POST \/responses/);
  },
);
