import { defineEvent, type EventType } from "../support/events.ts";
import type { Message } from "./message.ts";
import type { Owner, Session } from "./owner.ts";

/** Prompt templates for one call, by slot. They win over the root's. */
export type PromptOverrides = Record<string, string>;

export interface CellClosed {
  session: Session;
  cellId: string;
  owners: Owner[];
  prompts?: PromptOverrides;
}

export interface CellGrew {
  session: Session;
  cellId: string;
}

export interface EpisodeChanged {
  owner: Owner;
  episodeId: string;
}

export interface EpisodeWritten extends EpisodeChanged {
  /** It is still the transcript. The event comes again once a model has narrated it. */
  verbatim?: boolean;
  prompts?: PromptOverrides;
}

export interface CaseChanged {
  owner: Owner;
  caseId: string;
}

export interface MemoryRemoved {
  owner: Owner;
  /** The name of the records' kind. */
  kind: string;
  ids: string[];
}

/** A cell is complete. Its messages are in the journal until its episodes are written. */
export const cellClosed: EventType<CellClosed> = defineEvent("cell.closed");

/** An open cell has grown enough to be worth judging for a change of topic. */
export const cellGrew: EventType<CellGrew> = defineEvent("cell.grew");

export const episodeWritten: EventType<EpisodeWritten> = defineEvent("episode.written");

/** An episode's content was changed, by route or by hand. */
export const episodeCorrected: EventType<EpisodeChanged> = defineEvent("episode.corrected");

/** Whatever has not been drawn from an episode yet is wanted now. */
export const extractionWanted: EventType<EpisodeWritten> = defineEvent("episode.extraction_wanted");

/** Facts were drawn from an episode. */
export const factsWritten: EventType<EpisodeChanged & { ids: string[] }> = defineEvent("facts.written");

/** Some of a user's facts gave way to others. */
export const factsSuperseded: EventType<{ owner: Owner }> = defineEvent("facts.superseded");

/** A profile has taken in new episodes. */
export const profileWritten: EventType<{ owner: Owner }> = defineEvent("profile.written");

/** Items had to leave a profile, and their other episodes are to be read again. */
export const profileOutdated: EventType<{ owner: Owner }> = defineEvent("profile.outdated");

export const caseWritten: EventType<CaseChanged> = defineEvent("case.written");

export const caseClustered: EventType<CaseChanged> = defineEvent("case.clustered");

/** Records were deleted, by route or by hand, and their owner remains. */
export const memoryRemoved: EventType<MemoryRemoved> = defineEvent("memory.removed");

/** Those that the server and the built-in strategies emit. */
export const EVENTS: readonly EventType<unknown>[] = [
  cellClosed,
  cellGrew,
  episodeWritten,
  episodeCorrected,
  extractionWanted,
  factsWritten,
  factsSuperseded,
  profileWritten,
  profileOutdated,
  caseWritten,
  caseClustered,
  memoryRemoved,
];

/** What an agent could learn a case from. */
export interface Lessons {
  messages: readonly Message[];
  episodes: readonly EpisodeChanged[];
}
