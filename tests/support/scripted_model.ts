import { serveOnLoopback } from "./loopback.ts";

export interface Asked {
  /** The name of the answer's schema. */
  name: string;
  system: string;
  /** The turn before the data, if there is one. */
  context: string;
  user: string;
}

/** What the strategies get when a script has no answer for them: a narrative that is the transcript, and no more. */
const PLAIN_ANSWERS: Record<string, (asked: Asked) => unknown> = {
  canary: () => ({ is_ready: true }),
  episode: ({ user }) => ({ title: "A conversation", summary: null, content: user }),
  facts: () => ({ facts: [] }),
  foresights: () => ({ foresights: [] }),
  profile: () => ({ explicit_info: [], implicit_traits: [], obsolete: [] }),
  agent_case: () => ({ is_worth_keeping: false, task_intent: "", approach: "", key_insight: "", quality_score: 0 }),
  agent_skills: () => ({ skills: [] }),
};

/** A chat model on loopback. `script` returns an answer's value, its raw text, a whole `Response`, or undefined. */
export function scriptedModel(script: (asked: Asked) => unknown = () => undefined) {
  const calls: Asked[] = [];
  const server = serveOnLoopback(async (request) => {
    const { messages, response_format } = await request.json();
    const turns: string[] = messages
      .map(({ content }: { content: unknown }) => typeof content === "string" ? content : JSON.stringify(content));
    const [system, context, user] = [turns[0], turns.length > 2 ? turns[1] : "", turns.at(-1)!];
    const asked = { name: response_format?.json_schema?.name ?? "", system, context, user };
    calls.push(asked);
    const answer = await script(asked) ?? PLAIN_ANSWERS[asked.name]?.(asked) ?? "";
    if (answer instanceof Response) return answer;
    const content = typeof answer === "string" ? answer : JSON.stringify(answer);
    return Response.json({
      choices: [{ index: 0, finish_reason: "stop", message: { role: "assistant", content } }],
      usage: { prompt_tokens: Math.ceil(turns.join("").length / 4), completion_tokens: Math.ceil(content.length / 4) },
    });
  });
  return {
    ...server,
    calls,
    named: (name: string) => calls.filter((call) => call.name === name),
    settings: { base_url: `${server.url}/v1`, api_key: "scripted", model: "scripted" },
  };
}
