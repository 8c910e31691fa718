import { serveOnLoopback } from "./loopback.ts";

export interface Asked {
  /** The name of the answer's schema. */
  name: string;
  system: string;
  user: string;
}

/** A chat model on loopback. `script` returns an answer's value, its raw text, or a whole `Response`. */
export function scriptedModel(script: (asked: Asked) => unknown) {
  const calls: Asked[] = [];
  const server = serveOnLoopback(async (request) => {
    const { messages, response_format } = await request.json();
    const [system, user] = [messages[0], messages.at(-1)]
      .map(({ content }) => typeof content === "string" ? content : JSON.stringify(content));
    calls.push({ name: response_format?.json_schema?.name ?? "", system, user });
    const answer = await script(calls.at(-1)!);
    if (answer instanceof Response) return answer;
    const content = typeof answer === "string" ? answer : JSON.stringify(answer);
    return Response.json({
      choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
      usage: { prompt_tokens: Math.ceil((system + user).length / 4), completion_tokens: Math.ceil(content.length / 4) },
    });
  });
  return { ...server, calls, settings: { base_url: `${server.url}/v1`, api_key: "scripted", model: "scripted" } };
}
