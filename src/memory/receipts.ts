// What strategies have done and have still to do, from the files alone.

import { contentHash, type Episode, isCorrected, type Receipt, receiptKind, type Unsaved } from "./kinds/mod.ts";
import type { OwnerMemory } from "./owner_memory.ts";

export type Work = "facts" | "foresights" | "profile" | "cluster" | "case";

/** Whether it has been told, by a model or by the user. Nothing is drawn from an episode that still waits for that. */
export function isTold(episode: Episode): boolean {
  return episode.deprecatedBy === null && (!episode.verbatim || isCorrected(episode));
}

export function receiptOf(memory: OwnerMemory, work: Work, parentId: string): Receipt | undefined {
  return memory.childrenOf(receiptKind, parentId).findLast((receipt) => receipt.work === work);
}

/** Whether the work was done on the episode's present wording, even if it yielded nothing. */
export function isDone(memory: OwnerMemory, work: Work, episode: Episode): boolean {
  return receiptOf(memory, work, episode.id)?.basis === contentHash(episode.content);
}

export function awaitsFacts(memory: OwnerMemory, episode: Episode): boolean {
  return !isDone(memory, "facts", episode);
}

export function receiptFor(work: Work, episode: Episode, more: Partial<Unsaved<Receipt>> = {}): Unsaved<Receipt> {
  const { id, timestamp, content } = episode;
  return { work, parentId: id, timestamp, basis: contentHash(content), made: [], uses: [], ...more };
}
