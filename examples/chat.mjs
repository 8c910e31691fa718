// A chat that remembers, with the client: recall, generate, add. Start `everkeep server start`, then:
//
//   node examples/chat.mjs         where everkeep is installed
//   deno run -A examples/chat.mjs  in a checkout
//
// OPENAI_BASE_URL, OPENAI_API_KEY and OPENAI_MODEL name the model. Without one, it answers with what it recalled.

import { env, stdin } from "node:process";
import { createInterface } from "node:readline";
import { createClient } from "everkeep/client";

const memory = createClient({ baseUrl: env.EVEROS_BASE_URL, apiKey: env.EVEROS_API_KEY });
const user_id = env.EVEROS_USER_ID ?? "default-user";

for await (const question of createInterface({ input: stdin })) {
  if (question.trim() === "") continue;
  const { context } = await memory.recall({ user_id, query: question, max_tokens: 1000 });
  const answer = await generate(context, question);
  console.log(answer);
  await memory.add({
    user_id,
    messages: [{ role: "user", content: question }, { role: "assistant", content: answer }],
  });
}

async function generate(context, question) {
  if (!env.OPENAI_BASE_URL && !env.OPENAI_API_KEY) return context || "Noted.";
  const response = await fetch(`${env.OPENAI_BASE_URL ?? "https://api.openai.com/v1"}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json", authorization: `Bearer ${env.OPENAI_API_KEY}` },
    body: JSON.stringify({
      model: env.OPENAI_MODEL ?? "gpt-6-luna",
      messages: [{ role: "system", content: `You are a helpful assistant.\n${context}` }, {
        role: "user",
        content: question,
      }],
    }),
  });
  if (!response.ok) throw new Error(`The model answered ${response.status}: ${await response.text()}`);
  return (await response.json()).choices[0].message.content;
}
