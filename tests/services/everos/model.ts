// A model server for both EverOS and Everkeep: `deno run -A model.ts PORT`. It has just enough sense for test_moving.py.
//
// GET /idle gives the ms since the last call ended, and POST /delay sets how many ms each chat call takes.

import { setTimeout as sleep } from "node:timers/promises";
import { crc32 } from "node:zlib";
import { echoModel } from "../../support/echo_model.ts";

const DIMENSIONS = 384;
const STEPS =
  "## Steps\n1. Ask for a new one\n2. Prove the domain\n3. Install it\n4. Reload the server\n5. Check the date";
const PROFILE_ITEM = { category: "pets", description: "Keeps a tortoise", evidence: "Said so" };

/** The turns in a prompt, as lines. */
function transcriptIn(prompt: string) {
  const conversation = prompt.slice(
    prompt.indexOf("Conversation content:"),
    prompt.lastIndexOf("Custom instructions:"),
  );
  const turns = conversation.matchAll(/"speaker": (.*),\n\s*"content": (.*)/g);
  return [...turns].map(([, speaker, text]) => `${speaker}: ${text}`).join("\n");
}

/** EverOS sends no schema, so a question is known by a key that it asks for. The first that is there decides. */
const ANSWERS: [asksFor: RegExp, answer: (prompt: string) => object][] = [
  [/"should_wait"/, () => ({ reasoning: "", boundaries: [], should_wait: false })],
  [/"atomic_fact"/, () => ({ atomic_facts: { time: "May", atomic_fact: ["Something was said"] } })],
  [/Conversation content:[^]*Custom instructions:/, (prompt) => ({ title: "A talk", content: transcriptIn(prompt) })],
  [/"foresights"/, () => ({ foresights: [] })],
  [
    /"update_note"[^]*TARGET USER|TARGET USER[^]*"update_note"/,
    () => ({ operations: [{ action: "none" }], update_note: "" }),
  ],
  [/"implicit_traits"/, () => ({ explicit_info: [PROFILE_ITEM], implicit_traits: [] })],
  [/"has_exploration"/, () => ({ has_exploration: true, has_user_correction: false, reason: "" })],
  [/\[Existing skills/, () => ({
    operations: [{
      action: "add",
      data: { name: "renew", description: "Renews a certificate", content: STEPS, confidence: 0.5 },
    }],
    update_note: "",
  })],
  [/"executability"/, () => ({ completeness: 4, executability: 4, evidence: 4, clarity: 4, reason: "" })],
  [
    /"quality_score"/,
    () => ({ task_intent: "Renew a certificate", approach: STEPS, key_insight: "Early", quality_score: 0.9 }),
  ],
  [/"category_id"/, () => ({ category_id: "Others" })],
  [/"should_split"/, () => ({ results: [] })],
  [/"assignments"/, () => ({ assignments: [] })],
  [/"block_refs"/, () => ({
    language: "English",
    subject: "Bread",
    summary: "How to make bread",
    keywords: ["bread"],
    content_labels: [],
    topics: [["Mixing", "0-1"], ["Proving", "2-3"]]
      .map(([topic, block_refs]) => ({ topic, summary: topic, block_refs, content_labels: [], children: [] })),
  })],
];

/** A hashed bag of words. */
function embed(text: string) {
  const vector = new Float32Array(DIMENSIONS);
  for (const word of text.toLowerCase().split(/\s+/)) vector[crc32(word) % DIMENSIONS]++;
  const length = Math.hypot(...vector);
  return [...vector].map((value) => value / length);
}

const everkeepsModel = echoModel();
let [delayMs, callsUnderWay, lastCallAt] = [0, 0, performance.now()];

async function answer(path: string, body: { input: string | string[]; messages: { content: string }[] }) {
  if (path.endsWith("/embeddings")) {
    const data = [body.input].flat().map((text, index) => ({ object: "embedding", index, embedding: embed(text) }));
    return Response.json({ object: "list", model: "scripted", data, usage: { prompt_tokens: 1, total_tokens: 1 } });
  }
  await sleep(delayMs);
  if (path.startsWith("/everkeep")) {
    return await fetch(everkeepsModel.url, { method: "POST", body: JSON.stringify(body) });
  }
  const prompt = body.messages.map(({ content }) => content).join("\n");
  const known = ANSWERS.find(([asksFor]) => asksFor.test(prompt));
  if (!known) console.error(`The model has no answer to: ${prompt.slice(0, 200)}`);
  const message = { role: "assistant", content: JSON.stringify(known?.[1](prompt) ?? {}) };
  return Response.json({ id: "1", model: "scripted", choices: [{ index: 0, finish_reason: "stop", message }] });
}

Deno.serve({ hostname: "127.0.0.1", port: Number(Deno.args[0]) }, async (request) => {
  const { pathname } = new URL(request.url);
  if (pathname === "/idle") return Response.json(callsUnderWay > 0 ? 0 : performance.now() - lastCallAt);
  const body = await request.json();
  if (pathname === "/delay") return Response.json(delayMs = body.ms);
  callsUnderWay++;
  return await answer(pathname, body).finally(() =>
    [callsUnderWay, lastCallAt] = [callsUnderWay - 1, performance.now()]
  );
});
