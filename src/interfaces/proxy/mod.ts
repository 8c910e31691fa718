// The proxy: an app changes its base URL, and its chats have memory.

import { Buffer } from "node:buffer";
import { setTimeout as sleep } from "node:timers/promises";
import { createParser } from "eventsource-parser";
import type { Hono } from "hono";
import { z } from "zod";
import type { Grant } from "../../memory/grant.ts";
import { ownSession } from "../../memory/owner.ts";
import { authorize } from "../../operations/access/gate.ts";
import { checkedOwner, DEFAULT_SESSION_ID, ownerId, scopeFields, scopeOf, sessionId } from "../../operations/fields.ts";
import { EverkeepError } from "../../support/errors.ts";
import { validate } from "../../support/validation.ts";
import { parseJson } from "../http/body.ts";
import type { HttpCall } from "../http/route.ts";
import { CHAT_APIS, type ChatApi } from "./apis.ts";
import { Exchange, type Speakers } from "./exchange.ts";
import { forward, upstreamOf } from "./upstream.ts";

/** What an app's client also asks of its base URL. Memory has no part in these, and none reads what the provider keeps. */
const PASSED_THROUGH = {
  GET: ["/models", "/models/:id"],
  POST: ["/embeddings", "/moderations", "/audio/speech", "/images/generations", "/messages/count_tokens"],
};

const bodySchema = z.record(z.string(), z.unknown());
const speakersSchema = z.object({
  ...scopeFields,
  user_id: ownerId,
  session_id: sessionId,
  agent_id: ownerId.optional(),
});

export function addProxyRoutes(app: Hono<{ Bindings: HttpCall }>): void {
  for (const [path, api] of Object.entries(CHAT_APIS)) {
    app.post(`/v1${path}`, ({ req, env }) => chat(req.raw, env, path, api));
  }
  for (const [method, paths] of Object.entries(PASSED_THROUGH)) {
    for (const path of paths) {
      app.on(method, `/v1${path}`, ({ req, env }) => {
        return passThrough(req.raw, env, path.replace(":id", () => encodeURIComponent(req.param("id")!)));
      });
    }
  }
}

async function chat(request: Request, call: HttpCall, path: string, api: ChatApi): Promise<Response> {
  const { settings } = call.services;
  const bytes = await call.body.bytes(settings.api.max_body_bytes);
  const body = validate(bodySchema, parseJson(bytes));
  const exchange = new Exchange(call, speakersOf(request.headers, body, api, call.grant), api.messagesOf(body));
  const upstream = upstreamOf(api.provider, settings);

  const recalled = await exchange.recall();
  const sent = recalled
    ? JSON.stringify(api.withContext(exactly(body, bytes), recalled.position, recalled.context))
    : bytes;
  const response = await forward(request, call, path, sent, upstream);
  if (!response.ok || !response.body) return response;
  const isStream = response.headers.get("content-type")?.includes("event-stream");
  return new Response(response.body.pipeThrough((isStream ? storingEvents : storingJson)(api, exchange)), response);
}

async function passThrough(request: Request, call: HttpCall, path: string): Promise<Response> {
  const { settings } = call.services;
  authorize(call.grant, "write", { filtered: true });
  const body = request.method === "POST" ? await call.body.bytes(settings.api.max_body_bytes) : null;
  const provider = request.headers.has("anthropic-version") ? "anthropic" : "openai";
  return await forward(request, call, path, body, upstreamOf(provider, settings));
}

/** Who is talking: as the headers say, else the body, else the key. Throws unless the key may write for them. */
function speakersOf(headers: Headers, body: object, api: ChatApi, grant: Grant): Speakers {
  const given = (name: string): string | undefined => headers.get(`x-everos-${name}-id`) || undefined;
  const user = given("user") || withoutSlashes(api.userOf(body)) || (grant.owner?.track === "user" && grant.owner.id);
  if (!user) {
    throw new EverkeepError(
      "BAD_REQUEST",
      `Say whose memory this is: send \`${api.userField}\` or the header X-EverOS-User-Id, or use a user's own key`,
    );
  }
  const named = validate(speakersSchema, {
    app_id: given("app") ?? grant.scope?.appId,
    project_id: given("project") ?? grant.scope?.projectId,
    user_id: user,
    session_id: given("session") ?? DEFAULT_SESSION_ID,
    agent_id: given("assistant-sender"),
  });
  const scope = scopeOf(named);
  const owner = checkedOwner(scope, "user", named.user_id, "user_id");
  authorize(grant, "write", { scope, owners: [owner] });
  return {
    session: { ...ownSession(owner, named.session_id), userId: owner.id },
    assistantId: named.agent_id && checkedOwner(scope, "agent", named.agent_id, "agent_id").id,
  };
}

/** Apps send a hash as the user, often in base64, and an owner's id can hold no slash. No two names give one id. */
function withoutSlashes(name: unknown): unknown {
  return typeof name === "string" ? name.replace(/[/\\]|%(?=2F|5C|25)/g, encodeURIComponent) : name;
}

/** The body, such that writing it out keeps an integer that a double cannot hold, as a 64-bit seed. */
function exactly(body: object, bytes: Uint8Array): object {
  const text = new TextDecoder().decode(bytes);
  if (!/[:,[]\s*-?\d{16}/.test(text)) return body;
  // deno-lint-ignore no-explicit-any -- TypeScript does not know these two yet.
  const { parse, rawJSON } = JSON as any;
  return parse(
    text,
    (_: string, value: unknown, { source }: { source: string }) => typeof value === "number" ? rawJSON(source) : value,
  );
}

/** Passes an answer on as it arrives, and stores it before it ends. */
function storingJson(api: ChatApi, exchange: Exchange): TransformStream<Uint8Array, Uint8Array> {
  const decoder = new TextDecoder();
  let text = "";
  return new TransformStream({
    transform(chunk, client): void {
      client.enqueue(chunk);
      text += decoder.decode(chunk, { stream: true });
    },
    flush: () => exchange.store(() => api.answerIn(parseAnswer(text))),
  });
}

/** The parser's own error would quote the answer in the log. */
function parseAnswer(text: string): object {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error("The provider's answer is not JSON; check the URLs under [proxy]");
  }
}

/** The same for events. A client may stop reading at the last, so that one waits until the answer is stored. */
function storingEvents(api: ChatApi, exchange: Exchange): TransformStream<Uint8Array, Uint8Array> {
  const [decoder, answer] = [new TextDecoder(), api.streamedAnswer()];
  let state: "arriving" | "complete" | "stored" = "arriving";
  const events = createParser({
    onEvent({ data }): void {
      try {
        if (state === "arriving" && answer.read(data)) state = "complete";
      } catch {
        // Providers add events of their own, such as keep-alives, which are no part of the answer.
      }
    },
  });
  return new TransformStream({
    async transform(chunk, client): Promise<void> {
      const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      let [start, end] = [0, 0];
      while (state === "arriving" && end < bytes.length) {
        start = end;
        const gap = bytes.indexOf("\n\n", start);
        end = gap < 0 ? bytes.length : gap + 2;
        events.feed(decoder.decode(bytes.subarray(start, end), { stream: true }));
      }
      if (state !== "complete") return client.enqueue(chunk);
      state = "stored";
      // A quick answer comes in one piece, and the events before its last go out first.
      if (start > 0) {
        client.enqueue(chunk.subarray(0, start));
        await sleep(0);
      }
      await exchange.store(() => answer.messages());
      client.enqueue(chunk.subarray(start));
    },
  });
}
