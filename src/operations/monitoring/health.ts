import { z } from "zod";
import { VERSION } from "../../support/version.ts";
import { defineOperation } from "../operation.ts";
import { healthOfParts, partsSchema } from "./health_parts.ts";

export const health = defineOperation({
  method: "GET",
  path: "/health",
  unprefixed: true,
  bare: true,
  summary: "Say what works and what is waiting",
  access: "read",
  withoutAccess: { status: "ok" },
  input: z.object({}),
  output: z.object({
    status: z.literal("ok"),
    version: z.string(),
    capabilities: z.record(z.enum(["llm", "embed", "rerank", "multimodal_llm", "parser"]), z.boolean()),
    disabled_features: z.array(z.string()),
    ...partsSchema.shape,
  }),
  reach: () => ({}),

  async run(_input, { services }) {
    const { chat, parser, reranker } = services;
    const parts = await healthOfParts(services);
    const hasVectors = parts.index.healthy;
    return {
      status: "ok" as const,
      version: VERSION,
      capabilities: {
        llm: chat !== null,
        embed: hasVectors,
        rerank: reranker !== null,
        multimodal_llm: parser.hasModel,
        parser: true,
      },
      disabled_features: [
        ...hasVectors ? [] : ["vector_search", "hybrid_search"],
        ...chat ? [] : ["agentic_search", "reflection", "skill_extraction"],
        ...parser.hasModel ? [] : ["picture_description", "audio_transcription"],
      ],
      ...parts,
    };
  },
});
