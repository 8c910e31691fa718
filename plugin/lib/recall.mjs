// What the hooks put in front of the model. Claude Code cuts it at 10,000 characters, which the budgets stay under.

import { askProject } from "./scope.mjs";
import { asRecalled, ASSISTANT_ID, oneLine, USER_ID } from "./server.mjs";

/**
 * @typedef {import("./conversation.mjs").Conversation} Conversation
 * @typedef {{ session_id: string | null, timestamp: string, subject: string, episode: string }} Episode
 * @typedef {{ kind: string, text: string, score: number | null, timestamp: string | null, session_id: string | null,
 *   sender_id: string | null, superseded_by: string | null }} Item
 */

const RECENT_EPISODES = 5;
const MIN_WORDS = 3;
const MAX_QUERY_CHARACTERS = 4000;
const CHARACTERS = { user: 5500, agent: 3000 };
/** How each message starts in an episode that is a transcript. */
const MESSAGE_START = /^\[\d{4}-.*?\] .*?: /m;
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]|[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]+/gu;

/**
 * The profile, the newest episodes, and more of the very last.
 * @type {(conversation: Conversation, cwd: string, signal: AbortSignal) => Promise<string>}
 */
export async function recent(conversation, cwd, signal) {
  const get = { user_id: USER_ID, page_size: RECENT_EPISODES };
  /** @type {[Episode[], { profile_data: { summary: string } }[]]} */
  const [episodes, profiles] = await Promise.all([
    askProject(cwd, "get", { ...get, memory_type: "episode" }, signal, (data) => data.episodes),
    askProject(cwd, "get", { ...get, memory_type: "profile" }, signal, (data) => data.profiles),
  ]);
  const summaries = profiles.slice(0, 2).map(({ profile_data }) => profile_data.summary);
  const newest = episodes.sort((a, b) => timeOf(b) - timeOf(a)).slice(0, RECENT_EPISODES);
  return asContext(conversation, [
    ...summaries.filter((summary) => conversation.give(summary)).map((text) => `Profile: ${oneLine(text, 1000)}`),
    ...newest.flatMap((episode, age) => {
      const text = episode.episode.slice(0, age === 0 ? 2500 : 500).toWellFormed();
      if (conversation.shows(episode) || !conversation.give(...text.split(MESSAGE_START).filter(Boolean))) return [];
      const subject = text.includes(episode.subject) ? "" : `${oneLine(episode.subject, 120)}: `;
      return `${dateOf(episode)}${subject}${oneLine(text, Infinity)}${text === episode.episode ? "" : "…"}`;
    }),
  ]);
}

/**
 * What the user has said that bears on a prompt, and what the agent has learnt from such tasks.
 * @type {(conversation: Conversation, prompt: string, cwd: string, signal: AbortSignal) => Promise<string>}
 */
export async function relevant(conversation, prompt, cwd, signal) {
  const query = prompt.slice(0, MAX_QUERY_CHARACTERS);
  if ((query.match(WORD) ?? []).length < MIN_WORDS) return "";
  /** @type {(request: object) => Promise<Item[]>} */
  const recall = (request) => askProject(cwd, "recall", { query, ...request }, signal, (data) => data.items);
  const [said, learnt] = await Promise.all([
    recall({ user_id: USER_ID, max_tokens: 1200 }),
    // A key that is limited to the user does not reach the agent.
    recall({ agent_id: ASSISTANT_ID, kinds: ["agent_skill", "agent_case"], max_tokens: 600 }).catch(() => []),
  ]);
  const items = [...bestOf(said, conversation, CHARACTERS.user), ...bestOf(learnt, conversation, CHARACTERS.agent)];
  return asContext(conversation, items.sort((a, b) => timeOf(a) - timeOf(b)).map(lineOf));
}

/** The best items that fit and are new to the conversation. @type {(items: Item[], to: Conversation, room: number) => Item[]} */
function bestOf(items, conversation, room) {
  return items.filter((item) => !conversation.shows(item))
    // Each prompt gets another choice of the profile's lines.
    .flatMap((item) => item.kind === "profile" ? item.text.split("\n").map((text) => ({ ...item, text })) : item)
    .sort((a, b) => (b.score ?? 1) - (a.score ?? 1))
    .filter((item) => {
      const { length } = lineOf(item);
      if (length > room || !conversation.give(item.text)) return false;
      room -= length;
      return true;
    });
}

/** Further lines are indented, so that no text can pass for another memory. @param {Item} item */
function lineOf(item) {
  const { kind, sender_id, superseded_by, text } = item;
  const label = `${kind === "message" ? sender_id : kind.replace("agent_", "")}${superseded_by ? " (outdated)" : ""}`;
  return `${dateOf(item)}${label}: ${text}`.replace(/\r\n|[\n\r\u2028\u2029]/g, "\n  ");
}

/** @type {(conversation: Conversation, lines: string[]) => string} */
function asContext(conversation, lines) {
  if (lines.length === 0) return "";
  conversation.save();
  return asRecalled(lines.join("\n"));
}

/** @param {{ timestamp: string | null }} memory */
function timeOf({ timestamp }) {
  return Date.parse(timestamp ?? "") || 0;
}

/** @param {{ timestamp: string | null }} memory */
function dateOf({ timestamp }) {
  return timestamp ? `[${timestamp.slice(0, 10)}] ` : "";
}
