// What a request to forget covers. It errs towards hiding more, since that can be undone.

import { type Episode, episodeKind, type Fact, factKind, type Source } from "./kinds/mod.ts";
import type { OwnerMemory } from "./owner_memory.ts";
import { statementsOf, supersessions } from "./supersession.ts";
import { currentEpisode, sourcesOf } from "./visibility.ts";

/**
 * The ids to hide: the facts and their earlier values, every message that states one, the request's own messages,
 * the assistant's replies to all of these, and the episodes that tell of any.
 */
export function idsToForget(memory: OwnerMemory, askedIn: Episode, request: Source[], named: Fact[]): string[] {
  const facts = withEarlierValues(memory, named);
  const statements = facts.flatMap((fact) => statementsOf(memory, fact));
  const sources = [...request, ...statements.flatMap(({ sources }) => sources)]
    .flatMap((source) => withReplies(memory, source));
  const episodes = [
    askedIn,
    ...statements.map(({ episode }) => episode),
    ...sources.flatMap(({ parentId }) => memory.childrenOf(episodeKind, parentId)),
  ].flatMap((episode) => [episode, currentEpisode(memory, episode) ?? episode]);
  return [...new Set([...facts, ...sources, ...episodes].map(({ id }) => id))];
}

function withEarlierValues(memory: OwnerMemory, facts: Fact[]): Fact[] {
  const earlier = Map.groupBy(memory.derived(supersessions), ([, successor]) => successor.id);
  const ids = new Set(facts.map(({ id }) => id));
  for (const id of ids) earlier.get(id)?.forEach(([earlierId]) => ids.add(earlierId));
  return [...ids].flatMap((id) => memory.get(factKind, id) ?? []);
}

/** A reply so often repeats what it answers. */
function withReplies(memory: OwnerMemory, source: Source): Source[] {
  const after = sourcesOf(memory, source.parentId).filter(({ id }) => id > source.id);
  const end = after.findIndex(({ role }) => role === "user");
  return [source, ...end < 0 ? after : after.slice(0, end)];
}
