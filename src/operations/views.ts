// How memories look in responses.

import { z } from "zod";
import type { AgentCase, Episode, Profile, Skill } from "../memory/kinds/mod.ts";
import type { BufferedMessage } from "../memory/message.ts";
import { type Owner, publicId, type Scope } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { formatTime } from "../memory/time.ts";
import { skillContent } from "../memory/visibility.ts";

const identified = { id: z.string(), app_id: z.string(), project_id: z.string() };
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
  verbatim: z.boolean().describe("The text is the dated transcript: no chat model has told it"),
});

export const profileSchema = z.object({
  ...identified,
  user_id: z.string(),
  profile_data: z.object({
    summary: z.string(),
    explicit_info: profileItems,
    implicit_traits: profileItems,
    profile_timestamp_ms: z.number(),
  }),
});

export const caseSchema = z.object({
  ...identified,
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
});

/** Shows one owner's memories in the display zone. */
export class Views {
  readonly #owner: Owner;

  constructor(private readonly memory: OwnerMemory, private readonly zone: string) {
    this.#owner = memory.owner;
  }

  episode(episode: Episode): z.output<typeof episodeSchema> {
    return {
      id: publicId(this.#owner, episode.id),
      user_id: this.#owner.id,
      ...scopeView(this.#owner),
      session_id: episode.sessionId,
      timestamp: formatTime(episode.timestamp, this.zone),
      sender_ids: episode.senderIds,
      summary: episode.summary,
      subject: episode.subject,
      episode: episode.content,
      type: "Conversation",
      parent_id: episode.parentId,
      parent_type: episode.parentType,
      verbatim: episode.verbatim,
    };
  }

  profile(profile: Profile): z.output<typeof profileSchema> {
    return {
      id: this.#owner.id,
      user_id: this.#owner.id,
      ...scopeView(this.#owner),
      profile_data: {
        summary: profile.summary,
        explicit_info: profile.explicitInfo,
        implicit_traits: profile.implicitTraits,
        profile_timestamp_ms: profile.timestamp,
      },
    };
  }

  agentCase(agentCase: AgentCase): z.output<typeof caseSchema> {
    return {
      id: publicId(this.#owner, agentCase.id),
      agent_id: this.#owner.id,
      ...scopeView(this.#owner),
      session_id: agentCase.sessionId,
      task_intent: agentCase.taskIntent,
      approach: agentCase.approach,
      quality_score: agentCase.qualityScore,
      key_insight: agentCase.keyInsight,
      timestamp: formatTime(agentCase.timestamp, this.zone),
    };
  }

  skill(skill: Skill): z.output<typeof skillSchema> {
    return {
      id: skill.publicId,
      agent_id: this.#owner.id,
      ...scopeView(this.#owner),
      name: skill.id,
      description: skill.description,
      content: skillContent(this.memory, skill),
      confidence: skill.confidence,
      maturity_score: skill.maturityScore,
      source_case_ids: skill.sourceCaseIds,
    };
  }

  bufferedMessage(message: BufferedMessage): z.output<typeof bufferedMessageSchema> {
    return {
      id: message.messageId,
      ...scopeView(this.#owner),
      session_id: message.sessionId,
      sender_id: message.senderId,
      sender_name: message.senderName,
      role: message.role,
      content: message.items ?? message.text,
      timestamp: formatTime(message.timestamp, this.zone),
      tool_calls: message.toolCalls,
      tool_call_id: message.toolCallId,
    };
  }
}

function scopeView(scope: Scope): { app_id: string; project_id: string } {
  return { app_id: scope.appId, project_id: scope.projectId };
}
