// What is served is decided here from the files alone, so an edit by hand and a rebuild give the same answer.

import {
  contentHash,
  type Episode,
  episodeKind,
  type Fact,
  factKind,
  type Foresight,
  foresightKind,
  forgettingKind,
  isCorrected,
  type Skill,
  skillReferenceKind,
  type Source,
  sourceKind,
} from "./kinds/mod.ts";
import { wordsOf } from "./likeness.ts";
import { isChat, speakerOf } from "./message.ts";
import type { OwnerMemory } from "./owner_memory.ts";
import { receiptOf } from "./receipts.ts";
import { withoutRecalledContext } from "./text.ts";
import { verbatimHeadings } from "./transcript.ts";

export function liveEpisodes(memory: OwnerMemory): Episode[] {
  return memory.all(episodeKind).filter((episode) => episode.deprecatedBy === null);
}

/** The episode that speaks for this one now: itself, or the merge that replaced it. */
export function currentEpisode(memory: OwnerMemory, episode: Episode): Episode | undefined {
  const seen = new Set<Episode>();
  let current: Episode | undefined = episode;
  while (current?.deprecatedBy && !seen.has(current)) {
    seen.add(current);
    current = memory.get(episodeKind, current.deprecatedBy);
  }
  return current?.deprecatedBy === null ? current : undefined;
}

export function episodeOfFact(memory: OwnerMemory, fact: Fact): Episode | undefined {
  return memory.get(episodeKind, fact.parentId ?? "") ?? memory.childrenOf(episodeKind, fact.parentId)[0];
}

function forgottenIds(memory: OwnerMemory): Set<string> {
  return new Set(memory.all(forgettingKind).flatMap(({ hides, restoredAt }) => restoredAt === null ? hides : []));
}

/** Whether the user asked the assistant to forget a source message, a fact, or something that an episode tells. */
export function isForgotten(memory: OwnerMemory, id: string): boolean {
  return memory.derived(forgottenIds).has(id);
}

/** An episode's facts, but for forgotten ones and those drawn from an earlier wording. Superseded ones are among them. */
export function factsOf(memory: OwnerMemory, episode: Episode): Fact[] {
  if (episode.deprecatedBy !== null) return [];
  const facts = [...memory.childrenOf(factKind, episode.id), ...memory.childrenOf(factKind, episode.parentId)];
  if (facts.length === 0) return facts;
  const hash = contentHash(episode.content);
  return facts.filter((fact) =>
    fact.deprecatedBy === null && !isOutdated(fact, episode, hash) && !isForgotten(memory, fact.id)
  );
}

/** Whether a fact was drawn from an earlier wording of its episode, whose content now has `hash`. */
export function isOutdated(fact: Fact, episode: Episode, hash: string): boolean {
  return (fact.episodeHash ?? episode.writtenHash ?? hash) !== hash;
}

/** The foresights that had been made by `time`, apply on `date`, and whose episode stands as it was. Newest first. */
export function foresightsInForce(memory: OwnerMemory, time: number, date: string): Foresight[] {
  return memory.all(foresightKind).filter(({ id, parentId, timestamp, startDate, endDate }) => {
    if (timestamp > time || (startDate ?? date) > date || (endDate ?? date) < date) return false;
    const [episode] = memory.childrenOf(episodeKind, parentId);
    if (!episode || isForgotten(memory, episode.id)) return false;
    return (!isCorrected(episode) || receiptOf(memory, "foresights", episode)?.made.includes(id));
  }).sort((a, b) => b.timestamp - a.timestamp);
}

/** A cell's source messages in the order in which they were said. */
export function sourcesOf(memory: OwnerMemory, cellId: string | null): Source[] {
  return memory.childrenOf(sourceKind, cellId).sort((a, b) => a.id < b.id ? -1 : 1);
}

/** A cell's source messages, but for forgotten ones. */
export function servedSources(memory: OwnerMemory, cellId: string | null): Source[] {
  return sourcesOf(memory, cellId).filter(({ id }) => !isForgotten(memory, id));
}

/**
 * An episode as `search` and `recall` show it. A narrative may put a forgotten thing in any words, so it gives way to
 * the messages that are left or, where its messages are not served, to the facts that are left.
 */
export function asServed(memory: OwnerMemory, episode: Episode): Episode {
  if (!isForgotten(memory, episode.id)) return episode;
  const verbatim = episode.parentType === "memcell" && !isCorrected(episode);
  const said = verbatim ? servedSources(memory, episode.parentId).filter(isChat) : [];
  const lines = said.length > 0
    ? said.map((message) => `${speakerOf(message)}: ${withoutRecalledContext(message.text)}`)
    : factsOf(memory, episode).map(({ text }) => text);
  const content = lines.join("\n");
  const writtenHash = episode.writtenHash && contentHash(content);
  return { ...episode, ...verbatimHeadings(said, content), content, writtenHash };
}

/**
 * The episode under which a cell's messages are recalled. There is none once their episode is removed or
 * corrected: the messages would bring back what the user took out.
 */
export function episodeOverSources(memory: OwnerMemory, cellId: string): Episode | undefined {
  const [own] = memory.childrenOf(episodeKind, cellId);
  const current = own && currentEpisode(memory, own);
  return current && !isCorrected(own) && (current === own || !isCorrected(current)) ? current : undefined;
}

/**
 * An episode's subject and summary. A correction may leave them as they were, so one that repeats a word of the
 * messages which the content no longer has is left out.
 */
export function headingsOf(memory: OwnerMemory, episode: Episode): string[] {
  const headings = [episode.subject, episode.summary];
  if (!isCorrected(episode)) return headings;
  const said = new Set(sourcesOf(memory, episode.parentId).flatMap(({ text }) => wordsOf(text)));
  const withdrawn = said.difference(new Set(wordsOf(episode.content)));
  return headings.filter((heading) => !wordsOf(heading).some((word) => withdrawn.has(word)));
}

/** A skill's body followed by its references in name order. */
export function skillContent(memory: OwnerMemory, skill: Skill): string {
  const references = memory.childrenOf(skillReferenceKind, skill.id).sort((a, b) => a.id < b.id ? -1 : 1);
  return [skill.body, ...references.map(({ text }) => text)].filter(Boolean).join("\n\n");
}
