// What has been overtaken by something said later, and since when. It follows from the facts that a model linked.

import {
  contentHash,
  type Episode,
  episodeKind,
  type Fact,
  factKind,
  isCorrected,
  type Receipt,
  receiptKind,
  type Source,
  type Unsaved,
} from "./kinds/mod.ts";
import { wordsOf } from "./likeness.ts";
import { sourcesOfEpisodes } from "./lineage.ts";
import { isChat, type Message, speakerOf } from "./message.ts";
import type { OwnerMemory } from "./owner_memory.ts";
import { awaitsFacts } from "./receipts.ts";
import { currentEpisode, episodeOfFact, isForgotten, isOutdated } from "./visibility.ts";

/** The work of a receipt that keeps facts superseded while their successors are being drawn again. */
export const HOLDOVER = "supersession";

export interface Successor {
  /** An episode stands in for a fact of its own that a correction or a merge has withdrawn. */
  kind: "fact" | "episode";
  id: string;
  /** When it was said. */
  timestamp: number;
  /** When what it overtook stopped holding. `-Infinity` if that never held. */
  since: number;
}

export function successorOfFact(memory: OwnerMemory, factId: string): Successor | undefined {
  return memory.derived(supersessions).get(factId);
}

/** A message is overtaken with any fact that it states, though it may say more that still holds. */
export function successorOfMessage(memory: OwnerMemory, message: Message): Successor | undefined {
  return memory.derived(overtakenSources).get(messageKey(message));
}

/** An episode is overtaken with any of its facts, unless it tells of the change itself. */
export function successorOfEpisode(memory: OwnerMemory, episodeId: string): Successor | undefined {
  return memory.derived(overtakenSources).get(episodeId);
}

/** Whether a fact was true at a time, as far as is known now. Infinity is the present. */
export function holdsAt(memory: OwnerMemory, fact: Fact, time: number): boolean {
  const successor = successorOfFact(memory, fact.id);
  return startOf(fact) <= time && (!successor || time < successor.since);
}

/** Maps each superseded fact's id to the first later fact that contradicts it. Use through `memory.derived`. */
export function supersessions(memory: OwnerMemory): Map<string, Successor> {
  const successors = new Map<string, Successor>();
  const hashes = new Map<Episode, string>();
  const bearerOf = (fact: Fact): Pick<Successor, "kind" | "id"> | undefined => {
    const own = episodeOfFact(memory, fact);
    const current = own && currentEpisode(memory, own);
    if (!current || isForgotten(memory, fact.id)) return undefined;
    const isSound = !isOutdated(fact, own, hashes.getOrInsertComputed(own, ({ content }) => contentHash(content)));
    if (isSound && current === own) return fact.deprecatedBy === null ? { kind: "fact", id: fact.id } : undefined;
    const stands = (isSound && !isCorrected(current)) || awaitsFacts(memory, current);
    return stands ? { kind: "episode", id: current.id } : undefined;
  };

  for (const fact of memory.all(factKind)) {
    for (const other of fact.contradicts.flatMap((id) => memory.get(factKind, id) ?? [])) {
      const [earlier, later] = other.timestamp <= fact.timestamp ? [other, fact] : [fact, other];
      const bearer = earlier !== later && bearerOf(later);
      if (!bearer) continue;
      const since = later === fact && fact.corrects ? -Infinity : Math.max(startOf(later), startOf(earlier));
      keepFirst(successors, earlier.id, { ...bearer, timestamp: later.timestamp, since });
    }
  }
  for (const { work, parentId, timestamp, uses, made } of memory.all(receiptKind)) {
    const episode = work === HOLDOVER && memory.get(episodeKind, parentId);
    if (!episode || !awaitsFacts(memory, episode)) continue;
    for (const id of uses) {
      const since = made.includes(id) ? -Infinity : timestamp;
      keepFirst(successors, id, { kind: "episode", id: parentId, timestamp, since });
    }
  }
  return successors;
}

/** Remembers what a corrected episode supersedes, in `uses`, and which of that never held, in `made`. */
export function holdoverFor(memory: OwnerMemory, { id, timestamp }: Episode): Unsaved<Receipt> {
  const uses = [...memory.derived(supersessions)].filter(([, successor]) => successor.id === id).map(([id]) => id);
  const made = uses.filter((id) => successorOfFact(memory, id)!.since === -Infinity);
  return { work: HOLDOVER, parentId: id, timestamp, basis: "", uses, made };
}

/** An episode that says a fact, and those of its messages that do. */
export interface Statement {
  episode: Episode;
  sources: Source[];
}

/** Where a fact was said: in its own episode, and in those that restated it. */
export function statementsOf(memory: OwnerMemory, fact: Fact): Statement[] {
  const own = episodeOfFact(memory, fact);
  const restating = (memory.derived(restatements).get(fact.id) ?? []).map(({ episode }) => episode);
  return [...own ? [own] : [], ...restating].map((episode) => {
    const all = sourcesOfEpisodes(memory, [episode]);
    const cited = episode === own ? all.filter(({ messageId }) => fact.messageIds.includes(messageId)) : [];
    return { episode, sources: cited.length > 0 ? cited : likeliestSource(all, fact.text) };
  });
}

const vocabularies = new WeakMap<Message, Set<string>>();

/** The one message that shares the most words with a text, or none if none shares any. */
export function likeliestSource<T extends Message>(messages: readonly T[], text: string): T[] {
  const words = new Set(wordsOf(text));
  const shared = messages.map((message) => {
    if (!isChat(message)) return 0;
    if (!vocabularies.has(message)) {
      vocabularies.set(message, new Set(wordsOf(`${speakerOf(message)} ${message.text}`)));
    }
    return words.intersection(vocabularies.get(message)!).size;
  });
  const most = shared.reduce((a, b) => Math.max(a, b), 0);
  return most > 0 ? [messages[shared.indexOf(most)]] : [];
}

/** By the id of the fact that was restated. */
function restatements(memory: OwnerMemory): Map<string, { episode: Episode }[]> {
  const all = memory.all(receiptKind).flatMap(({ work, parentId, uses }) => {
    const episode = work === "facts" && memory.get(episodeKind, parentId);
    return episode ? uses.map((factId) => ({ factId, episode })) : [];
  });
  return Map.groupBy(all, ({ factId }) => factId);
}

/** By an episode's id, or a message's key. */
function overtakenSources(memory: OwnerMemory): Map<string, Successor> {
  const overtaken = new Map<string, Successor>();
  for (const [factId, successor] of memory.derived(supersessions)) {
    const fact = memory.get(factKind, factId);
    if (!fact) continue;
    const later = memory.get(factKind, successor.id);
    for (const { episode, sources } of statementsOf(memory, fact)) {
      const tellsOfChange = episode.id === (later?.parentId ?? successor.id);
      if (!tellsOfChange) keepFirst(overtaken, episode.id, successor);
      for (const source of sources) {
        if (!(tellsOfChange && later?.messageIds.includes(source.messageId))) {
          keepFirst(overtaken, messageKey(source), successor);
        }
      }
    }
  }
  return overtaken;
}

function keepFirst(successors: Map<string, Successor>, key: string, successor: Successor): void {
  if (successor.since < (successors.get(key)?.since ?? Infinity)) successors.set(key, successor);
}

function startOf({ validFrom, timestamp }: Fact): number {
  return validFrom ?? timestamp;
}

function messageKey({ sessionId, messageId }: Message): string {
  return `${sessionId.length} ${sessionId} ${messageId}`;
}
