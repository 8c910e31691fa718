import { type Asked, scriptedModel } from "./scripted_model.ts";
import { answered, said, T0 } from "./server.ts";

const lines = (text: string) => text.split("\n").filter((line) => line.trim() && !/^<\/?\w+>$/.test(line));

const ECHOES: Record<string, (data: string) => unknown> = {
  episode: (data) => ({ title: lines(data)[0].slice(-60), summary: null, content: `Told: ${lines(data).join("\n")}` }),
  facts: (data) => ({
    facts: lines(data).map((line, at) => ({ text: line.replace(/^.*?: /, ""), messages: [at + 1], supersedes: [] })),
    restated: [],
  }),
  profile: (data) => ({
    explicit_info: [...data.matchAll(/I live in \w+/g)].map(([description]) => (
      { category: "home", description, evidence: description, conversations: [], replaces: [] }
    )),
    implicit_traits: [],
    obsolete: [],
  }),
  agent_case: (data) => (
    { is_worth_keeping: true, task_intent: "Fix the build", approach: data, key_insight: "", quality_score: 0.9 }
  ),
  agent_skills: (data) => ({
    skills: [{
      name: `fix_${/Fix ([A-Z]\w+)/.exec(data)?.[1] ?? "builds"}`,
      description: "Fixes a build",
      content: `1. Look\n2. Try\n3. Test\n4. Recall:\n${data}`,
    }],
  }),
};

/** A model whose every answer repeats what it was shown, so that a planted word reaches all that is derived. */
export function echoModel(before: (asked: Asked) => unknown = () => undefined) {
  return scriptedModel(async (asked) => await before(asked) ?? ECHOES[asked.name]?.(asked.user));
}

/** A task with enough tool calls to become a case of the agent `bot`. */
export function task(user: string, request: string, start = T0) {
  const rounds = [1, 2, 3, 4].flatMap((round) => {
    const id = `call${round}`;
    const tool_calls = [{ id, function: { name: "shell", arguments: `{"step":${round}}` } }];
    return [
      answered("", start + round * 1000, { tool_calls }),
      said("shell", `Step ${round} passed`, start + round * 1000 + 1, { role: "tool", tool_call_id: id }),
    ];
  });
  return [said(user, request, start), ...rounds, answered("The build is fixed", start + 9000)];
}
