// Metadata is kept with messages alone. What is drawn from them has theirs, so it follows their edits and erasure.

import type { Facets } from "./filter.ts";
import { type Episode, episodeKind, sourceKind } from "./kinds/mod.ts";
import type { Message, Metadata } from "./message.ts";
import type { OwnerMemory } from "./owner_memory.ts";
import { currentEpisode } from "./visibility.ts";

/** Undefined if none of the messages has any. */
export function metadataOf(messages: readonly Message[]): Metadata[] | undefined {
  const all = messages.flatMap(({ metadata }) => metadata ? [metadata] : []);
  return all.length > 0 ? all : undefined;
}

/** That of an episode's messages or, given the ids that a fact names, of those. */
export function metadataUnder(
  memory: OwnerMemory,
  episode: Pick<Episode, "id" | "parentId" | "parentType">,
  messageIds: readonly string[] = [],
): Metadata[] | undefined {
  const cellIds = episode.parentType === "memcell" ? [episode.parentId] : memory.derived(cellsOfMerges).get(episode.id);
  const messages = (cellIds ?? []).flatMap((cellId): Message[] => {
    const sources = memory.childrenOf(sourceKind, cellId);
    return sources.length > 0 ? sources : memory.bufferedCells.get(cellId ?? "")?.messages ?? [];
  });
  return metadataOf(
    messageIds.length > 0 ? messages.filter(({ messageId }) => messageIds.includes(messageId)) : messages,
  );
}

/** A record as filters see it. Most have no metadata, and need no copy. */
export function withMetadata<T extends object>(
  record: T,
  metadata: Metadata[] | undefined,
): T & Pick<Facets, "metadata"> {
  return metadata ? { ...record, metadata } : record;
}

/** As one object, in which a later message's keys win. */
export function mergedMetadata(all: readonly Metadata[] | undefined): Metadata | null {
  return all ? Object.fromEntries(all.flatMap(Object.entries)) : null;
}

function cellsOfMerges(memory: OwnerMemory): Map<string | undefined, (string | null)[]> {
  const replaced = memory.all(episodeKind).filter(({ deprecatedBy }) => deprecatedBy !== null);
  const byMerge = Map.groupBy(replaced, (episode) => currentEpisode(memory, episode)?.id);
  return new Map([...byMerge].map(([id, episodes]) => [id, episodes.map(({ parentId }) => parentId)]));
}
