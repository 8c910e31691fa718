// Run by .ci/suites/ollama.sh. So small a model says little of sense, so these check the shape of what happens.

import assert from "node:assert/strict";
import { z } from "zod";
import { createChatModel } from "../../src/providers/models/chat.ts";
import { settingsSchema } from "../../src/support/settings/schema.ts";
import { type ModelCall, onModelCall } from "../../src/support/model_calls.ts";
import { answered, eventually, said, TestServer } from "../support/server.ts";

const llm = {
  base_url: `http://${Deno.env.get("OLLAMA_HOST")}/v1`,
  model: "smollm2",
  timeout_seconds: 600,
  extra: { max_tokens: 120, temperature: 0 },
};
const chatWith = (more = {}) => createChatModel(settingsSchema.parse({ llm: { ...llm, ...more } }).llm)!;
const question = {
  name: "animal",
  schema: z.object({ animal: z.enum(["otter", "heron"]) }),
  system: "Name the animal.",
  user: "I saw an otter.",
};

Deno.test("an answer follows the schema, and its tokens are counted", async () => {
  const calls: ModelCall[] = [];
  using _listening = onModelCall((call) => calls.push(call));
  assert.match((await chatWith().ask(question)).animal, /^(otter|heron)$/);
  assert.deepEqual(calls.map((call) => [call.ok, call.inputTokens > 0, call.outputTokens > 0]), [[true, true, true]]);
});

Deno.test("an answer that is cut off is a failure", async () => {
  await assert.rejects(chatWith({ extra: { max_tokens: 2 } }).ask(question), { fault: "oversized" });
});

Deno.test("a prompt beyond the context is a failure, not a silent cut", async () => {
  await assert.rejects(chatWith().ask({ ...question, user: "I saw an otter by the river. ".repeat(300) }), {
    fault: "oversized",
  });
});

Deno.test("an unknown model is an outage that names the setting", async () => {
  const chat = chatWith({ model: "absent" });
  await assert.rejects(chat.ask(question), { fault: "outage" });
  assert.match(chat.problem!, /check model/);
});

Deno.test("the strategies' schemas are honoured, and memory holds exactly the answers that were whole", async () => {
  const calls: ModelCall[] = [];
  using _listening = onModelCall((call) => calls.push(call));
  const noRetries = ["upgrade_episode", "extract_atomic_facts", "extract_user_profile"]
    .map((name) => `[strategies.${name}]\nmax_retries = 0\n`).join("");
  await using server = await TestServer.start({ llm }, (root) => Deno.writeTextFile(`${root}/ome.toml`, noRetries));
  const finished = () =>
    eventually(async () => {
      const runs = server.services.database.sql.selectFrom("runs").select("strategy").where("finished_at", "is", null);
      assert.deepEqual(await runs.execute(), []);
    }, 600_000);
  const wasAnswered = (name: string) => calls.some((call) => call.name === name && call.ok);

  await server.remember("s", [said("ann", "I moved to Lisbon yesterday."), answered("Enjoy Lisbon!")]);
  await finished();
  const [episode] = await server.episodes("ann");
  assert.equal(episode.verbatim, !wasAnswered("episode"));
  assert.equal((await server.search("ann", "moved yesterday", { method: "keyword" }))[0].id, episode.id);

  // If the model rambled past its limit, the user tells the episode, so that the other strategies run either way.
  if (episode.verbatim) {
    await server.call("update", {
      memory_type: "episode",
      memory_id: episode.id,
      patch: { episode: "Ann moved to Lisbon." },
    });
    await finished();
  }
  for (const name of ["episode", "facts", "profile"]) {
    assert.ok(calls.some((call) => call.name === name && call.outputTokens > 0), name);
  }
  const { profiles } = await server.call("get", { user_id: "ann", memory_type: "profile" });
  assert.equal(profiles.length, Number(wasAnswered("profile")));
  assert.equal((await server.health()).llm.healthy, true);
  console.log("%s", calls.map(({ name, ok }) => `${name}: ${ok ? "answered" : "failed"}`).join(", "));
});
