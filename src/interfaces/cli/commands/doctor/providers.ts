// Asks each configured provider one small question, with no stored text in it.

import { CANARY, type ChatSettings, createChatModel } from "../../../../providers/models/chat.ts";
import { createEmbedder } from "../../../../providers/models/embedder.ts";
import { platformProblem } from "../../../../providers/models/model_files.ts";
import { createReranker } from "../../../../providers/models/reranker.ts";
import type { Settings } from "../../../../support/settings/schema.ts";
import { examine, type Finding, note, ok, problem, type Verdict } from "./finding.ts";

const PATIENCE_SECONDS = 20;

export async function examineProviders({ embedding, llm, multimodal, rerank }: Settings): Promise<Finding[]> {
  const mend = (section: string): string => `Check base_url, api_key and model under [${section}] in everos.toml`;
  const noChat = note(
    "None is set, so episodes are kept word for word, with no facts, profiles or skills",
    "For those, set api_key under [llm] in everos.toml, or base_url for a local model",
  );
  const findings = await Promise.all([
    examine("Embedder", () => embedder(embedding), mend("embedding")),
    examine("Chat model", () => chatModel(llm, [noChat]), mend("llm")),
    examine("Vision model", () => chatModel({ ...multimodal, section: "multimodal" }, []), mend("multimodal")),
    examine("Reranker", () => reranker(rerank), mend("rerank")),
  ]);
  return findings.flat();
}

async function embedder(settings: Settings["embedding"]): Promise<Verdict[]> {
  const model = createEmbedder({ ...settings, timeout_seconds: PATIENCE_SECONDS });
  const isLocal = model.id.startsWith("local:");
  const name = isLocal ? model.id.slice("local:".length).replace(/:(?:mean|cls):.*/s, "") : settings.model;
  try {
    if (isLocal && platformProblem()) return [problem(`Search uses keywords only: ${model.problem}`)];
    if (isLocal && model.problem) {
      return [
        note(
          `${name} is not downloaded yet`,
          "The first start fetches it; behind a firewall, set HF_ENDPOINT to a mirror",
        ),
      ];
    }
    return [
      ok(
        `${name} answers${isLocal ? ", in process," : ""} with ${
          (await model.encodeQuery("Are you there?")).whole.length
        } dimensions`,
      ),
    ];
  } catch (cause) {
    throw model.problem ? new Error(`Search uses keywords only: ${model.problem}`, { cause }) : cause;
  } finally {
    await model.close();
  }
}

async function chatModel(settings: ChatSettings, whenUnset: Verdict[]): Promise<Verdict[]> {
  const model = createChatModel({ ...settings, timeout_seconds: PATIENCE_SECONDS });
  if (!model) return whenUnset;
  await model.ask(CANARY);
  return [ok(`${settings.model} answers`)];
}

async function reranker(settings: Settings["rerank"]): Promise<Verdict[]> {
  const rerank = createReranker({ ...settings, timeout_seconds: PATIENCE_SECONDS });
  await rerank?.score("Are you there?", ["I am."]);
  return rerank ? [ok(`${settings.model} answers`)] : [];
}
