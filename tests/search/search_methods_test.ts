// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { serveOnLoopback } from "../support/loopback.ts";
import { addExperience } from "../support/records.ts";
import { type Asked, scriptedModel } from "../support/scripted_model.ts";
import { DAY, said, T0, TestServer } from "../support/server.ts";

const EXPERIENCE = [
  ["fix_docker", "Repair a failing Docker build", "Clear the layer cache."],
  ["fix_tests", "Repair a flaky test build", "Freeze the clock."],
  ["book_travel", "Book a flight", "Compare fares."],
];

async function withChain(settings: object) {
  const server = await TestServer.start(settings);
  const texts = {
    sister: "My sister married Odalys.",
    bride: "Odalys trains falcons.",
    bird: "Falcons nest on Skomer.",
  };
  for (const [at, [session, text]] of Object.entries(texts).entries()) {
    await server.remember(session, [said("ines", text, T0 + at * DAY)]);
  }
  return server;
}

async function searched(server: TestServer, method: string) {
  const { episodes, notices } = await server.call("search", {
    user_id: "ines",
    query: "my sister",
    method,
    radius: 0.9,
  });
  const scores = episodes.map(({ score }: any) => score);
  assert.deepEqual(scores, scores.toSorted((a: number, b: number) => b - a));
  return { sessions: episodes.map(({ session_id }: any) => session_id), notices };
}

const numberOf = ({ user }: Asked, word: string): number | undefined =>
  JSON.parse(user).memories.find(({ text }: any) => text.includes(word))?.number;

/** Follows the chain a link at a time. */
function reviewer(asked: Asked) {
  if (asked.name !== "search_review") return;
  const end = numberOf(asked, "Skomer");
  if (end) return { essential: [end, 99], sufficient: true, queries: ["unused"] };
  return { essential: [], sufficient: false, queries: [numberOf(asked, "trains") ? "falcons" : "Odalys"] };
}

Deno.test("agentic asks for more once, and llm_multiround until it has enough", async () => {
  await using model = scriptedModel(reviewer);
  await using server = await withChain({ llm: model.settings });
  assert.deepEqual(await searched(server, "hybrid"), { sessions: ["sister"], notices: [] });
  assert.deepEqual(await searched(server, "agentic"), { sessions: ["sister", "bride"], notices: [] });
  assert.equal(model.named("search_review").length, 1);
  assert.deepEqual(await searched(server, "llm_multiround"), { sessions: ["bird", "sister", "bride"], notices: [] });
  assert.equal(model.named("search_review").length, 4);
});

Deno.test("llm_multiround can have a model of its own", async () => {
  await using model = scriptedModel(reviewer);
  await using server = await withChain({ decider: { ...model.settings, max_rounds: 1 } });
  assert.deepEqual((await searched(server, "llm_multiround")).sessions, ["sister", "bride"]);
  assert.match((await searched(server, "agentic")).notices[0], /needs a chat model/);
});

Deno.test("a model that is late or talks rubbish leaves the hybrid answer, and a notice", async () => {
  const released = Promise.withResolvers<string>();
  let answer: unknown = released.promise;
  await using model = scriptedModel(({ name }) => name === "search_review" ? answer : undefined);
  await using server = await withChain({ llm: model.settings, decider: { deadline_seconds: 0.2 } });
  const late = await searched(server, "agentic");
  released.resolve("");
  assert.deepEqual(late, {
    sessions: ["sister"],
    notices: ["No model answered within 0.2 s, so this is a hybrid search"],
  });
  answer = "I would rather not.";
  const { sessions, notices } = await searched(server, "llm_multiround");
  assert.deepEqual([sessions, notices.length], [["sister"], 1]);
});

Deno.test("enable_llm_rerank reorders cases and skills, and loses none", async () => {
  await using model = scriptedModel((asked) =>
    asked.name === "search_order" ? { order: [numberOf(asked, "fares"), 0] } : undefined
  );
  await using server = await TestServer.start({ llm: model.settings });
  await addExperience(server, "bot", EXPERIENCE);
  const found = async (enable_llm_rerank: boolean) => {
    const data = await server.call("search", {
      agent_id: "bot",
      query: "docker build fails",
      top_k: 3,
      enable_llm_rerank,
    });
    assert.deepEqual(
      data.agent_cases.map(({ session_id }: any) => session_id),
      data.agent_skills.map(({ name }: any) => name),
    );
    return data.agent_skills.map(({ name }: any) => name);
  };
  assert.deepEqual(await found(false), ["fix_docker", "fix_tests", "book_travel"]);
  assert.deepEqual(await found(true), ["book_travel", "fix_docker", "fix_tests"]);
});

Deno.test("each rerank provider orders skills, in batches, and its failure costs only its opinion", async () => {
  const results = (documents: string[]) =>
    documents.map((text, index) => ({ index, relevance_score: text.includes("fares") ? 4 : -4 })).reverse();
  const replies: Record<string, (body: any) => object> = {
    "/judge": ({ documents }) => ({ scores: documents.map((text: string) => text.includes("fares") ? 0.982 : 0.1) }),
    "/rerank": ({ documents }) => ({ results: results(documents) }),
    "/api/v1/services/rerank/text-rerank/text-rerank": ({ input }) => ({
      output: { results: results(input.documents) },
    }),
  };
  await using service = serveOnLoopback(async (request) =>
    request.headers.get("authorization") === "Bearer right"
      ? Response.json(replies[new URL(request.url).pathname](await request.json()))
      : new Response("no", { status: 401 })
  );
  await using server = await TestServer.start({ rerank: { base_url: service.url } });
  await addExperience(server, "bot", EXPERIENCE);
  const best = async (provider: string, api_key: string) => {
    Object.assign(server.services.settings.rerank, {
      provider,
      api_key,
      model: "judge",
      batch_size: 2,
    });
    const { agent_skills: [skill], notices } = await server.call("search", {
      agent_id: "bot",
      query: "docker build",
      top_k: 1,
    });
    return [skill.name, notices[0] ?? skill.score.toFixed(3)];
  };
  for (const provider of ["deepinfra", "vllm", "dashscope"]) {
    assert.deepEqual(await best(provider, "right"), ["book_travel", "0.982"]);
  }
  assert.deepEqual(await best("vllm", "wrong"), [
    "fix_docker",
    "The reranker refuses the key (401): check api_key under [rerank], then restart, so this is a hybrid search",
  ]);
  const reasons = async () => (await server.request("GET", "/health")).body.llm.reasons;
  assert.deepEqual(await reasons(), [
    "The reranker refuses the key (401): check api_key under [rerank], then restart",
  ]);
  await best("vllm", "right");
  assert.deepEqual(await reasons(), []);
});
