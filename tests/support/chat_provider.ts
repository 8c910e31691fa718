// deno-lint-ignore-file no-explicit-any
import { serveOnLoopback } from "./loopback.ts";

export interface Asked {
  path: string;
  headers: Headers;
  text: string;
  body: any;
}

/** What the model answers: words, or a call of the tool `weather`. */
export type Answer = string | { city: string };

const CALL = { id: "call_1", name: "weather" };
const halves = (text: string) => [text.slice(0, 3), text.slice(3)];

export const eventStream = (body: BodyInit) => new Response(body, { headers: { "content-type": "text/event-stream" } });
const events = (all: any[], last = "") =>
  eventStream(
    all.map((data) => `${data.type ? `event: ${data.type}\n` : ""}data: ${JSON.stringify(data)}\n\n`).join("") + last,
  );

function chatCompletion(answer: Answer, stream: boolean) {
  const head = { id: "chatcmpl-1", created: 1, model: "m" };
  const isText = typeof answer === "string";
  const [written, finish_reason] = isText ? [answer, "stop"] : [JSON.stringify(answer), "tool_calls"];
  const call = (text: string) => ({ id: CALL.id, type: "function", function: { name: CALL.name, arguments: text } });
  if (!stream) {
    const message = {
      role: "assistant",
      refusal: null,
      ...isText ? { content: answer } : { content: null, tool_calls: [call(written)] },
    };
    return Response.json({ ...head, object: "chat.completion", choices: [{ index: 0, message, finish_reason }] });
  }
  const deltas = halves(written).map((piece, at) =>
    isText
      ? { content: piece }
      : { tool_calls: [{ index: 0, ...at === 0 ? call(piece) : { function: { arguments: piece } } }] }
  );
  const choices = [...[{ role: "assistant" }, ...deltas].map((delta) => ({ delta })), { delta: {}, finish_reason }];
  return events(
    choices.map((choice) => ({ ...head, object: "chat.completion.chunk", choices: [{ index: 0, ...choice }] })),
    "data: [DONE]\n\n",
  );
}

function response(answer: Answer, stream: boolean) {
  const item = typeof answer === "string"
    ? {
      type: "message",
      id: "msg_1",
      role: "assistant",
      status: "completed",
      content: [{ type: "output_text", text: answer, annotations: [] }],
    }
    : { type: "function_call", id: "fc_1", call_id: CALL.id, name: CALL.name, arguments: JSON.stringify(answer) };
  const response = {
    id: "resp_1",
    object: "response",
    status: "completed",
    output: [{ type: "reasoning", id: "rs_1", summary: [] }, item],
  };
  return stream
    ? events([{ type: "response.created", response: { ...response, status: "in_progress", output: [] } }, {
      type: "response.completed",
      response,
    }])
    : Response.json(response);
}

function message(answer: Answer, stream: boolean) {
  const isText = typeof answer === "string";
  const block = isText ? { type: "text", text: answer } : { type: "tool_use", ...CALL, input: answer };
  const message = { id: "msg_1", type: "message", role: "assistant", content: [block], usage: { output_tokens: 1 } };
  if (!stream) return Response.json(message);
  const deltas = isText
    ? halves(answer).map((text) => ({ type: "text_delta", text }))
    : halves(JSON.stringify(answer)).map((partial_json) => ({ type: "input_json_delta", partial_json }));
  return events([
    { type: "message_start", message: { ...message, content: [] } },
    { type: "ping" },
    { type: "content_block_start", index: 0, content_block: { ...block, ...isText ? { text: "" } : { input: {} } } },
    ...deltas.map((delta) => ({ type: "content_block_delta", index: 0, delta })),
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ]);
}

/** A stand-in for OpenAI and Anthropic. It gives the `answers` in turn, and then "Noted." */
export function chatProvider() {
  const asked: Asked[] = [];
  const answers: (Answer | (() => Response | Promise<Response>))[] = [];
  const server = serveOnLoopback(async (request) => {
    const [{ pathname, search }, text] = [new URL(request.url), await request.text()];
    const body = JSON.parse(text || "{}");
    asked.push({ path: pathname + search, headers: new Headers(request.headers), text, body });
    const answer = answers.shift() ?? "Noted.";
    if (typeof answer === "function") return answer();
    return (pathname.endsWith("/messages") ? message : pathname.endsWith("/responses") ? response : chatCompletion)(
      answer,
      body.stream,
    );
  });
  return { ...server, asked, answers };
}
