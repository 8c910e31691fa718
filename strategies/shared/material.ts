import {
  asServed,
  type Episode,
  episodeKind,
  formatDate,
  isChat,
  isCorrected,
  opening,
  type OwnerMemory,
  profileKind,
  servedSources,
  type Source,
  sourcesOf,
  speakerOf,
  withoutRecalledContext,
} from "../../src/sdk/strategy.ts";
import { numbered } from "./asking.ts";

/** What a model reads to draw on an episode. */
export interface Material {
  /** In the order of their numbers in `text`. None if `text` is the episode's own content. */
  messages: Source[];
  text: string;
  /** Whose memory it is, and when each thing was said. */
  notes: string;
}

/** The messages themselves, which hold more than any narrative. Once the user has corrected it, the narrative. */
export function materialOf(memory: OwnerMemory, episode: Episode, zone: string): Material {
  const isAsWritten = episode.writtenHash !== null && !isCorrected(episode);
  const messages = (isAsWritten ? servedSources(memory, episode.parentId) : []).filter(isChat)
    .map((message) => ({ ...message, text: withoutRecalledContext(message.text).trim() }))
    .filter(({ text }) => text !== "");
  const whose = `This is the memory of ${nameOfOwner(memory, [episode])}.${languageNote(memory)}`;
  if (messages.length === 0) {
    return {
      messages,
      text: (isCorrected(episode) ? episode : asServed(memory, episode)).content,
      notes: `${whose}\nThe account ends on ${dayOf(episode.timestamp, zone)}.`,
    };
  }
  const days = messages.map(({ timestamp }) => dayOf(timestamp, zone));
  const dates = days.flatMap((day, at) => day === days[at - 1] ? [] : `From message ${at + 1} on, it is ${day}.`);
  const text = numbered(messages.map((message) => `${speakerOf(message)}: ${message.text}`));
  return { messages, text, notes: [whose, ...dates].join("\n") };
}

/** The name by which these episodes know their owner. */
export function nameOfOwner(memory: OwnerMemory, episodes: readonly Episode[]): string {
  const own = episodes.flatMap(({ parentId }) => sourcesOf(memory, parentId))
    .find(({ senderId }) => senderId === memory.owner.id);
  return JSON.stringify(own ? speakerOf(own) : memory.owner.id);
}

/** One language for all that is drawn for an owner, so that one query finds it: the profile's, else the first known. */
export function languageOf(memory: OwnerMemory): string | null {
  return memory.get(profileKind, memory.owner.id)?.primaryLanguage ??
    memory.all(episodeKind).filter(({ language }) => language).sort((a, b) => a.timestamp - b.timestamp)[0]?.language ??
    null;
}

export function languageNote(memory: OwnerMemory): string {
  const language = languageOf(memory);
  return language ? ` The memory's language is ${opening(language, 40)}.` : "";
}

/** Names the weekdays of the dates that a prompt's data has. */
export function calendarNote(times: readonly number[], zone: string): string {
  return `Days: ${[...new Set(times.map((time) => dayOf(time, zone)))].join(", ")}.`;
}

/** With its weekday, without which "last Friday" cannot be worked out. */
function dayOf(ms: number, zone: string): string {
  const date = formatDate(ms, zone);
  return `${WEEKDAYS[new Date(date).getUTCDay()]} ${date}`;
}

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
