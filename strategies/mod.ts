import type { AnyStrategy } from "../src/sdk/strategy.ts";
import { detectBoundaries } from "./detect_boundaries.ts";
import { detectTopicDrift } from "./detect_topic_drift.ts";
import { extractAgentCase } from "./extract_agent_case.ts";
import { extractAgentSkill } from "./extract_agent_skill.ts";
import { extractAtomicFacts } from "./extract_atomic_facts.ts";
import { extractEpisode } from "./extract_episode.ts";
import { extractForesight } from "./extract_foresight.ts";
import { extractUserProfile } from "./extract_user_profile.ts";
import { reflectEpisodes } from "./reflect_episodes.ts";
import { triggerProfileClustering } from "./trigger_profile_clustering.ts";
import { triggerSkillClustering } from "./trigger_skill_clustering.ts";
import { upgradeEpisode } from "./upgrade_episode.ts";
import { webhook } from "./webhook.ts";

export const STRATEGIES: AnyStrategy[] = [
  detectTopicDrift,
  detectBoundaries,
  extractEpisode,
  upgradeEpisode,
  extractAtomicFacts,
  extractForesight,
  triggerProfileClustering,
  extractUserProfile,
  extractAgentCase,
  triggerSkillClustering,
  extractAgentSkill,
  reflectEpisodes,
  webhook,
];
