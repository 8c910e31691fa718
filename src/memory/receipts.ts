// What strategies have done and have still to do, from the files alone.

import { contentHash, type Episode, isCorrected, type Receipt, receiptKind, type Unsaved } from "./kinds/mod.ts";
import type { OwnerMemory } from "./owner_memory.ts";

export type Work = "facts" | "foresights" | "profile" | "case";

/** Whether it has been narrated, by a model or by the user. Nothing is drawn from an episode that still waits for that. */
export function isNarrated(episode: Episode): boolean {
  return episode.deprecatedBy === null && (!episode.verbatim || isCorrected(episode));
}

/** The receipt for work on the episode's present wording. */
export function receiptOf(memory: OwnerMemory, work: Work, episode: Episode): Receipt | undefined {
  const hash = contentHash(episode.content);
  return memory.childrenOf(receiptKind, episode.id).find((receipt) => receipt.work === work && receipt.basis === hash);
}

/** True even if the work yielded nothing. */
export function isDone(memory: OwnerMemory, work: Work, episode: Episode): boolean {
  return receiptOf(memory, work, episode) !== undefined;
}

export function awaitsFacts(memory: OwnerMemory, episode: Episode): boolean {
  return !isDone(memory, "facts", episode);
}

/** EverOS's episodes are in the profile that came with them, and a merge says nothing new, until corrected. */
export function awaitsProfile(memory: OwnerMemory, episode: Episode): boolean {
  const isNews = (episode.writtenHash !== null && episode.parentType === "memcell") || isCorrected(episode);
  return isNews && !isDone(memory, "profile", episode);
}

export function receiptFor(work: Work, episode: Episode, more: Partial<Unsaved<Receipt>> = {}): Unsaved<Receipt> {
  const { id, timestamp, content } = episode;
  return { work, parentId: id, timestamp, basis: contentHash(content), made: [], uses: [], ...more };
}
