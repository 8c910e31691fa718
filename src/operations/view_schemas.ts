// The shapes of memories in responses.

import { z } from "zod";

const identified = { id: z.string(), app_id: z.string(), project_id: z.string() };
const lifetime = { created_at: z.string(), updated_at: z.string() };
const metadataSchema = z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).nullable();
const profileItems = z.array(z.record(z.string(), z.unknown()));

export const episodeSchema = z.object({
  ...identified,
  user_id: z.string(),
  session_id: z.string().nullable(),
  timestamp: z.string(),
  sender_ids: z.array(z.string()),
  summary: z.string(),
  subject: z.string(),
  episode: z.string(),
  type: z.literal("Conversation"),
  parent_id: z.string().nullable(),
  parent_type: z.string(),
  verbatim: z.boolean().describe("The text is the dated transcript: no chat model has narrated it"),
  tags: z.array(z.string()),
  metadata: metadataSchema.describe("That of its messages; a later one's keys win"),
  edited_at: z.string().nullable(),
  reflect_state: z.enum(["pending", "done"]).nullable().describe("After an edit: whether its facts have followed"),
});

export const factSchema = z.object({ id: z.string(), content: z.string(), superseded_by: z.string().nullable() });

export const listedEpisodeSchema = episodeSchema.extend({
  version: z.string().describe("For `update`"),
  atomic_facts: z.array(factSchema),
});

export const profileSchema = z.object({
  ...identified,
  ...lifetime,
  user_id: z.string(),
  version: z.int().describe("For `edit`"),
  profile_data: z.object({
    summary: z.string(),
    explicit_info: profileItems,
    implicit_traits: profileItems,
    profile_timestamp_ms: z.number(),
  }),
});

export const caseSchema = z.object({
  ...identified,
  entry_id: z.string().describe("As a skill's source_case_ids names it"),
  agent_id: z.string(),
  session_id: z.string().nullable(),
  task_intent: z.string(),
  approach: z.string(),
  quality_score: z.number(),
  key_insight: z.string().nullable(),
  timestamp: z.string(),
});

export const skillSchema = z.object({
  ...identified,
  ...lifetime,
  agent_id: z.string(),
  name: z.string(),
  description: z.string(),
  content: z.string(),
  confidence: z.number(),
  maturity_score: z.number(),
  source_case_ids: z.array(z.string()),
});

export const bufferedMessageSchema = z.object({
  ...identified,
  session_id: z.string(),
  sender_id: z.string(),
  sender_name: z.string().nullable(),
  role: z.enum(["user", "assistant", "tool"]),
  content: z.union([z.string(), z.array(z.record(z.string(), z.unknown()))]),
  timestamp: z.string(),
  tool_calls: z.array(z.unknown()).nullable(),
  tool_call_id: z.string().nullable(),
  metadata: metadataSchema,
});

const explanation = z.record(z.string(), z.number()).optional().describe("Each signal's share, greatest first");
const scored = { score: z.number(), explain: explanation };

export const foundFactSchema = factSchema.extend(scored);

export const foundEpisodeSchema = episodeSchema.extend({
  ...scored,
  provisional: z.boolean().describe("Its messages are still buffered"),
  excerpt: z.string().describe("The start of the passage that matched best"),
  atomic_facts: z.array(foundFactSchema),
});
export const foundCaseSchema = caseSchema.extend(scored);
export const foundSkillSchema = skillSchema.extend(scored);

export const OWN_KINDS = ["message", "fact", "episode", "profile", "foresight", "agent_case", "agent_skill"] as const;
export const recalledKindSchema = z.enum([...OWN_KINDS, "knowledge"]);

export const recalledItemSchema = z.object({
  kind: recalledKindSchema,
  id: z.string(),
  text: z.string(),
  score: z.number().nullable(),
  timestamp: z.string().nullable(),
  session_id: z.string().nullable(),
  sender_id: z.string().nullable(),
  episode_id: z.string().nullable(),
  message_ids: z.array(z.string()).nullable(),
  superseded_by: z.string().nullable(),
  metadata: metadataSchema,
  explain: explanation,
});
