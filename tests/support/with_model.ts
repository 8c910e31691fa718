// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { type Asked, scriptedModel } from "./scripted_model.ts";
import { eventually, said, T0, TestServer } from "./server.ts";

/** The entries of a numbered list in a prompt, each without its date or speaker. */
export function entriesIn(prompt: string) {
  return [...prompt.matchAll(/^(\d+)\. (?:\([\d-]+\) )?(?:\[.*?\] )?(?:\w+: )?(.*)/gm)]
    .map(([, number, text]) => ({ number: Number(number), text }));
}

/** Takes every message for a fact and every conversation for a profile item. A new home replaces any other. */
function literalReader({ name, user, context }: Asked) {
  const isHome = (text: string) => /live in|moved to/.test(text);
  const rivals = (text: string) =>
    entriesIn(context).filter((known) => isHome(text) && isHome(known.text) && known.text !== text).map(({ number }) =>
      number
    );
  if (name === "facts") {
    const entries = entriesIn(user).length > 0
      ? entriesIn(user)
      : user.split("\n").map((text) => ({ number: 0, text }));
    return { facts: entries.map(({ number, text }) => ({ text, messages: [number], supersedes: rivals(text) })) };
  }
  if (name !== "profile") return;
  const explicit_info = entriesIn(user).toReversed().map(({ number, text }) => (
    { category: "said", description: text, evidence: text, conversations: [number], replaces: rivals(text) }
  ));
  return { explicit_info, implicit_traits: [] };
}

/** A server with a scripted chat model, and Ann's view of it. What `script` leaves open is read literally. */
export async function withModel(
  script: (asked: Asked) => unknown = () => {},
  settings: any = {},
  files: Record<string, string> = {},
) {
  const model = scriptedModel(async (asked) => await script(asked) ?? literalReader(asked));
  const server = await TestServer.start({ ...settings, llm: { ...model.settings, ...settings.llm } }, (root) => {
    Deno.mkdirSync(`${root}/prompt_slots`);
    for (const [path, text] of Object.entries(files)) Deno.writeTextFileSync(`${root}/${path}`, text);
  });

  /** Waits for every run to end, skipping through delays and backoff. */
  const finished = () =>
    eventually(async () => {
      const runs = await server.services.database.sql.selectFrom("runs").select(["strategy", "status", "error"])
        .where("finished_at", "is", null).execute();
      if (runs.length > 0 && runs.every(({ status }) => status !== "running")) server.clock.jump(1000);
      assert.deepEqual(runs, []);
    });
  const get = (memory_type: string, owner: object) => server.call("get", { memory_type, ...owner });
  const profile = async (): Promise<any> => (await get("profile", { user_id: "ann" })).profiles[0]?.profile_data;
  const facts = async (more = {}): Promise<any[]> =>
    (await server.call("facts", { user_id: "ann", page_size: 100, ...more })).facts.reverse();

  return {
    server,
    model,
    finished,
    facts,
    profile,
    factTexts: async () => (await facts()).map(({ content }) => content),
    itemTexts: async (): Promise<string[]> =>
      (await profile())?.explicit_info.map((item: any) => item.description) ?? [],
    cases: async (): Promise<any[]> => (await get("agent_case", { agent_id: "bot" })).agent_cases,
    skills: async (): Promise<any[]> => (await get("agent_skill", { agent_id: "bot" })).agent_skills,
    async tell(session: string, text: string | string[], timestamp = T0) {
      await server.remember(session, [text].flat().map((each) => said("ann", each, timestamp)));
      await finished();
    },
    correct: (memory_id: string, episode: string) =>
      server.call("update", { memory_type: "episode", memory_id, patch: { episode } }),
    async [Symbol.asyncDispose]() {
      await server[Symbol.asyncDispose]();
      await model[Symbol.asyncDispose]();
    },
  };
}

export const overloaded = () => new Response("{}", { status: 429 });
