import {
  type Episode,
  formatDate,
  isChat,
  isCorrected,
  type Message,
  type OwnerMemory,
  sourcesOf,
  speakerOf,
  withoutRecalledContext,
} from "../../src/sdk/strategy.ts";
import { numbered } from "./asking.ts";

/** What a model reads to draw on an episode. */
export interface Material {
  /** In the order of their numbers in `text`. None if `text` is the episode's own content. */
  messages: Message[];
  text: string;
  /** Whose memory it is, and when each thing was said. */
  notes: string;
}

/** The messages themselves, which hold more than any narrative. Once the user has corrected it, the narrative. */
export function materialOf(memory: OwnerMemory, episode: Episode, zone: string): Material {
  const isAsWritten = episode.writtenHash !== null && !isCorrected(episode);
  const messages = (isAsWritten ? sourcesOf(memory, episode.parentId) : []).filter(isChat)
    .map((message) => ({ ...message, text: withoutRecalledContext(message.text).trim() }))
    .filter(({ text }) => text !== "");
  const whose = `This is the memory of ${nameOfOwner(memory, [episode])}.`;
  if (messages.length === 0) {
    return {
      messages,
      text: episode.content,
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

/** With its weekday, without which "last Friday" cannot be worked out. */
function dayOf(ms: number, zone: string): string {
  const date = formatDate(ms, zone);
  return `${WEEKDAYS[new Date(date).getUTCDay()]} ${date}`;
}

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];
