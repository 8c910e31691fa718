// A chat that remembers, with the Vercel AI SDK. Start `everkeep server start`, set OPENAI_API_KEY, then:
//
//   node examples/ai_sdk.mjs         where everkeep, ai and @ai-sdk/openai are installed
//   deno run -A examples/ai_sdk.mjs  in a checkout

import { env, stdin } from "node:process";
import { createInterface } from "node:readline";
import { openai } from "@ai-sdk/openai";
import { generateText, wrapLanguageModel } from "ai";
import { memory } from "everkeep/ai";

const model = wrapLanguageModel({
  model: openai.chat(env.OPENAI_MODEL ?? "gpt-6-luna"),
  middleware: memory({ userId: "ines", baseUrl: env.EVEROS_BASE_URL, apiKey: env.EVEROS_API_KEY }),
});
const messages = [];

for await (const line of createInterface({ input: stdin })) {
  messages.push({ role: "user", content: line });
  const { text } = await generateText({ model, messages });
  messages.push({ role: "assistant", content: text });
  console.log(text);
}
