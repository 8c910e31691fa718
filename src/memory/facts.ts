// Which facts hold, which the user deleted, and which restatements have lost their footing.

import { type Episode, episodeKind, type Fact, factKind, type Receipt, receiptKind } from "./kinds/mod.ts";
import { sketchOf } from "./likeness.ts";
import { withMembers } from "./lineage.ts";
import type { OwnerMemory } from "./owner_memory.ts";
import { successorOfFact } from "./supersession.ts";
import { factsOf, isForgotten, liveEpisodes } from "./visibility.ts";

/** Every fact that is served, superseded or not, by id. Use through `memory.derived`. */
function shownFacts(memory: OwnerMemory): Map<string, Fact> {
  return new Map(liveEpisodes(memory).flatMap((episode) => factsOf(memory, episode)).map((fact) => [fact.id, fact]));
}

/** Whether a fact is served, and nothing that had been said by `time` superseded it. */
function wasCurrent(memory: OwnerMemory, factId: string, time: number): boolean {
  return memory.derived(shownFacts).has(factId) && (successorOfFact(memory, factId)?.timestamp ?? Infinity) > time;
}

/**
 * The facts that an episode can repeat or contradict: those that were current at its time, all newer ones, and those
 * that only its own earlier wording superseded.
 */
export function factsKnownTo(memory: OwnerMemory, episode: Episode): Fact[] {
  return [...memory.derived(shownFacts).values()].filter(({ id }) =>
    wasCurrent(memory, id, episode.timestamp) || successorOfFact(memory, id)?.id === episode.id
  );
}

/** How a receipt lists a fact, so that it can be known again after it has been deleted. */
export function traceOf({ id, text }: Fact): string {
  return `${id}:${sketchOf(text)}`;
}

export function factIdIn(trace: string): string {
  return trace.split(":")[0];
}

/** Facts that were drawn from an episode and are gone from disk. We take ours off the receipt, so the user did it. */
function deletedFrom(memory: OwnerMemory, episode: Episode): string[] {
  return memory.childrenOf(receiptKind, episode.id).filter(({ work }) => work === "facts")
    .flatMap(({ made }) => made).filter((trace) => !memory.get(factKind, factIdIn(trace)));
}

/** The sketches of the facts that the user deleted from an episode, or from those that were merged into it. */
export function deletedSketches(memory: OwnerMemory, episode: Episode): string[] {
  return [...withMembers(memory, [episode])].flatMap((other) => deletedFrom(memory, other)).map((trace) =>
    trace.split(":")[1]
  );
}

/**
 * Receipts of episodes that restated a fact, and so did not store it, which no longer stands for them: its own
 * episode was erased, corrected or merged, or an import came between the two.
 */
export function lapsedRestatements(memory: OwnerMemory): Receipt[] {
  const deleted = new Set(memory.all(episodeKind).flatMap((episode) => deletedFrom(memory, episode)).map(factIdIn));
  const receipts = liveEpisodes(memory).flatMap(({ id }) => memory.childrenOf(receiptKind, id));
  return receipts.filter(({ work, uses, timestamp }) =>
    work === "facts" &&
    uses.some((id) => !deleted.has(id) && !isForgotten(memory, id) && !wasCurrent(memory, id, timestamp))
  );
}
