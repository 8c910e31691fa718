// What each memory was made from.

import {
  type AgentCase,
  caseKind,
  type Episode,
  episodeKind,
  type Fact,
  type Profile,
  type Skill,
  type Source,
} from "./kinds/mod.ts";
import type { OwnerMemory } from "./owner_memory.ts";
import { episodeOfFact, sourcesOf } from "./visibility.ts";

/** Maps a merged episode's id to the episodes that it replaced. Use through `memory.derived`. */
export function mergers(memory: OwnerMemory): Map<string | null, Episode[]> {
  return Map.groupBy(memory.all(episodeKind), ({ deprecatedBy }) => deprecatedBy);
}

/** These episodes and all that were merged into them, at any depth. */
export function withMembers(memory: OwnerMemory, episodes: Iterable<Episode>): Set<Episode> {
  const all = new Set(episodes);
  for (const { id } of all) memory.derived(mergers).get(id)?.forEach((member) => all.add(member));
  return all;
}

export function sourcesOfEpisodes(memory: OwnerMemory, episodes: Iterable<Episode>): Source[] {
  return [...withMembers(memory, episodes)].sort((a, b) => a.timestamp - b.timestamp)
    .flatMap(({ parentId }) => sourcesOf(memory, parentId));
}

/** The messages that a fact names or, if it names none, all of its episode's. */
export function sourcesOfFact(memory: OwnerMemory, fact: Fact): Source[] {
  const episode = episodeOfFact(memory, fact);
  const sources = episode ? sourcesOfEpisodes(memory, [episode]) : [];
  return fact.messageIds.length === 0
    ? sources
    : sources.filter(({ messageId }) => fact.messageIds.includes(messageId));
}

export function episodesBehind(memory: OwnerMemory, profile: Profile, itemIds: readonly string[]): Episode[] {
  const ids = new Set(itemIds.flatMap((id) => profile.origins[id]?.episodes ?? []));
  return [...ids].flatMap((id) => memory.get(episodeKind, id) ?? []);
}

export function casesBehind(memory: OwnerMemory, skill: Skill): AgentCase[] {
  return skill.sourceCaseIds.flatMap((id) => memory.get(caseKind, id) ?? []);
}
