import type { z } from "zod";
import { aliasOf, longIdOf } from "../memory/ids.ts";
import {
  type AgentCase,
  caseKind,
  type Episode,
  episodeKind,
  type Fact,
  factKind,
  isCorrected,
  type Kind,
  type MemoryRecord,
  type Profile,
  profileKind,
  type Skill,
  skillKind,
} from "../memory/kinds/mod.ts";
import { casesBehind } from "../memory/lineage.ts";
import type { BufferedMessage } from "../memory/message.ts";
import { mergedMetadata, metadataUnder } from "../memory/metadata.ts";
import type { Owner, Scope } from "../memory/owner.ts";
import type { OwnerMemory } from "../memory/owner_memory.ts";
import { awaitsFacts } from "../memory/receipts.ts";
import { type Successor, successorOfFact } from "../memory/supersession.ts";
import { formatTime } from "../memory/time.ts";
import { factsOf, skillContent } from "../memory/visibility.ts";
import { reusable } from "../support/json.ts";
import { versionOf } from "./correcting/fields.ts";
import type {
  bufferedMessageSchema,
  caseSchema,
  episodeSchema,
  factSchema,
  listedEpisodeSchema,
  profileSchema,
  skillSchema,
} from "./view_schemas.ts";

type ListedEpisode = z.output<typeof listedEpisodeSchema>;

const MAX_KEPT_EPISODES = 2000;
/** Clients of EverOS 1.6 count on these keys. */
const BLANK_ITEMS = {
  explicit: { category: null, evidence: null, observed_at: null },
  implicit: { trait: null, basis: null, observed_at: null },
};

function listedEpisodes(): Map<string, { episode: Episode; view: ListedEpisode }> {
  return new Map();
}

/** What decides how memories look to a caller. */
export interface Viewer {
  zone: string;
  /** Whether there is a model to draw facts from a corrected episode. */
  drawsFacts: boolean;
  /** Memories go by their aliases, not their long ids. */
  aliases?: boolean;
  /** A case without a session has "" for it, not null. */
  blankSessions?: boolean;
}

/** Shows one owner's memories to one caller: in the display zone, with the ids that they expect. */
export class Views {
  readonly #owner: Owner;

  constructor(private readonly memory: OwnerMemory, private readonly viewer: Viewer) {
    this.#owner = memory.owner;
  }

  idOf(kind: Pick<Kind, "name">, record: MemoryRecord): string {
    return (this.viewer.aliases ? aliasOf : longIdOf)(this.#owner, kind, record);
  }

  successorId(successor: Successor | undefined): string | null {
    return successor ? this.idOf(successor.kind === "fact" ? factKind : episodeKind, successor) : null;
  }

  time(ms: number): string {
    return formatTime(ms, this.viewer.zone);
  }

  episode(episode: Episode): z.output<typeof episodeSchema> {
    return {
      id: this.idOf(episodeKind, episode),
      user_id: this.#owner.id,
      ...scopeView(this.#owner),
      session_id: episode.sessionId,
      timestamp: this.time(episode.timestamp),
      sender_ids: episode.senderIds,
      summary: episode.summary,
      subject: episode.subject,
      episode: episode.content,
      type: "Conversation",
      parent_id: episode.parentId,
      parent_type: episode.parentType,
      verbatim: episode.verbatim,
      tags: episode.tags,
      metadata: mergedMetadata(metadataUnder(this.memory, episode)),
      edited_at: episode.editedAt === null ? null : this.time(episode.editedAt),
      reflect_state: episode.editedAt === null ? null : this.#reflectState(episode),
    };
  }

  /** With all its facts, which makes it large, so it is kept until the owner's memory next changes. */
  listedEpisode(episode: Episode): ListedEpisode {
    const kept = this.memory.derived(listedEpisodes);
    const key = this.idOf(episodeKind, episode);
    if (kept.get(key)?.episode !== episode) {
      if (kept.size >= MAX_KEPT_EPISODES) kept.delete(kept.keys().next().value!);
      const atomic_facts = factsOf(this.memory, episode).map((fact) => this.fact(fact));
      kept.set(key, {
        episode,
        view: reusable({ ...this.episode(episode), version: versionOf(episode), atomic_facts }),
      });
    }
    return kept.get(key)!.view;
  }

  fact(fact: Fact): z.output<typeof factSchema> {
    const superseded_by = this.successorId(successorOfFact(this.memory, fact.id));
    return { id: this.idOf(factKind, fact), content: fact.text, superseded_by };
  }

  profile(profile: Profile): z.output<typeof profileSchema> {
    return {
      id: this.idOf(profileKind, profile),
      user_id: this.#owner.id,
      ...scopeView(this.#owner),
      ...this.#lifetime(profileKind, profile, profile.timestamp || latestOf(this.memory.all(episodeKind))),
      version: profile.version,
      profile_data: {
        summary: profile.summary,
        explicit_info: profile.explicitInfo.map((item) => ({ ...BLANK_ITEMS.explicit, ...item })),
        implicit_traits: profile.implicitTraits.map((item) => ({ ...BLANK_ITEMS.implicit, ...item })),
        profile_timestamp_ms: profile.timestamp,
      },
    };
  }

  agentCase(agentCase: AgentCase): z.output<typeof caseSchema> {
    return {
      id: this.idOf(caseKind, agentCase),
      entry_id: this.#caseReference(agentCase.id),
      agent_id: this.#owner.id,
      ...scopeView(this.#owner),
      session_id: agentCase.sessionId ?? (this.viewer.blankSessions ? "" : null),
      task_intent: agentCase.taskIntent,
      approach: agentCase.approach,
      quality_score: agentCase.qualityScore,
      key_insight: agentCase.keyInsight,
      timestamp: this.time(agentCase.timestamp),
    };
  }

  skill(skill: Skill): z.output<typeof skillSchema> {
    return {
      id: this.idOf(skillKind, skill),
      agent_id: this.#owner.id,
      ...scopeView(this.#owner),
      ...this.#lifetime(skillKind, skill, latestOf(casesBehind(this.memory, skill))),
      name: skill.id,
      description: skill.description,
      content: skillContent(this.memory, skill),
      confidence: skill.confidence,
      maturity_score: skill.maturityScore,
      source_case_ids: skill.sourceCaseIds.map((id) => this.#caseReference(id)),
    };
  }

  #caseReference(id: string): string {
    return this.viewer.aliases ? this.idOf(caseKind, { id }) : id;
  }

  #reflectState(episode: Episode): "pending" | "done" {
    return this.viewer.drawsFacts && isCorrected(episode) && awaitsFacts(this.memory, episode) ? "pending" : "done";
  }

  /** A file that EverOS or a person wrote may give no times. That of what it was drawn from outlasts a copy of the root. */
  #lifetime(
    kind: Kind,
    { id, createdAt, updatedAt }: Profile | Skill,
    drawnAt: number,
  ): { created_at: string; updated_at: string } {
    const updated = updatedAt ?? createdAt ?? (drawnAt || (this.memory.originOf(kind, id)?.updatedAt ?? 0));
    return { created_at: this.time(createdAt ?? updated), updated_at: this.time(updated) };
  }
}

export function bufferedMessageView(
  message: BufferedMessage,
  scope: Scope,
  { zone }: Viewer,
): z.output<typeof bufferedMessageSchema> {
  return {
    id: message.messageId,
    ...scopeView(scope),
    session_id: message.sessionId,
    sender_id: message.senderId,
    sender_name: message.senderName,
    role: message.role,
    content: message.items ?? message.text,
    timestamp: formatTime(message.timestamp, zone),
    tool_calls: message.toolCalls,
    tool_call_id: message.toolCallId,
    metadata: message.metadata ?? null,
  };
}

function latestOf(records: readonly { timestamp: number }[]): number {
  return records.reduce((latest, { timestamp }) => Math.max(latest, timestamp), 0);
}

function scopeView(scope: Scope): { app_id: string; project_id: string } {
  return { app_id: scope.appId, project_id: scope.projectId };
}
