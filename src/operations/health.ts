import { z } from "zod";
import { createReranker } from "../models/reranker.ts";
import { VERSION } from "../version.ts";
import { cascadeHealth, cascadeHealthSchema } from "./cascade.ts";
import { chatHealth, chatHealthSchema } from "./chat_state.ts";
import { omeHealth, omeHealthSchema } from "./ome_health.ts";
import { defineOperation } from "./operation.ts";
import { queueState } from "./tasks.ts";

const verdict = { healthy: z.boolean(), reasons: z.array(z.string()) };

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
    index: z.object({ ...verdict, pending_vectors: z.int() }),
    llm: chatHealthSchema,
    cascade: cascadeHealthSchema,
    ome: omeHealthSchema,
    memorize_queue: z.object({
      ...verdict,
      loop_alive: z.boolean(),
      accepting: z.boolean(),
      pending: z.int(),
      oldest_pending_age_s: z.number().nullable(),
      failed: z.int(),
      loop_restarts: z.int(),
      last_loop_error_at: z.string().nullable(),
    }),
  }),
  reach: () => ({}),

  async run(_input, { services }) {
    const { chat, parser, embedder, indexes, backfill, database, settings, clock } = services;
    const problem = embedder.problem ?? indexes.backend.problem;
    const queue = await queueState(database.sql);
    const { failed } = await database.sql.selectFrom("runs").select(({ fn }) => fn.countAll<number>().as("failed"))
      .where("task_type", "is not", null).where("status", "=", "dead_letter").executeTakeFirstOrThrow();
    const accepting = queue.pending < settings.memorize.async_queue.max_pending_total;
    return {
      status: "ok" as const,
      version: VERSION,
      capabilities: {
        llm: chat !== null,
        embed: problem === null,
        rerank: createReranker(settings.rerank) !== null,
        multimodal_llm: parser.hasModel,
        parser: true,
      },
      disabled_features: [
        ...problem ? ["vector_search", "hybrid_search"] : [],
        ...chat ? [] : ["agentic_search", "reflection", "skill_extraction"],
        ...parser.hasModel ? [] : ["picture_description", "audio_transcription"],
      ],
      index: {
        healthy: problem === null,
        reasons: problem ? [`Search uses keywords only: ${problem}`] : [],
        pending_vectors: await backfill.pending(),
      },
      llm: await chatHealth(services),
      cascade: await cascadeHealth(services),
      ome: await omeHealth(services),
      memorize_queue: {
        healthy: accepting,
        reasons: accepting ? [] : ["The queue is full"],
        // The queue has no loop of its own that could die or restart: its tasks are runs.
        loop_alive: true,
        loop_restarts: 0,
        last_loop_error_at: null,
        accepting,
        pending: queue.pending,
        oldest_pending_age_s: queue.oldest === null ? null : (clock.now() - queue.oldest) / 1000,
        failed,
      },
    };
  },
});
