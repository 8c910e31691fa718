// What the hooks put in front of the model. Claude Code cuts it at 10,000 characters, which the budgets stay under.

import { asRecalled, ASSISTANT_ID, call, oneLine, scopeOf, USER_ID } from "./server.mjs";

/** @typedef {{ timestamp: string, subject: string, summary: string, episode: string }} Episode */

const RECENT_EPISODES = 5;
const MIN_WORDS = 3;
const MAX_QUERY_CHARACTERS = 4000;
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]|[^\s\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]+/gu;

/**
 * The profile, the newest episodes, and more of the very last.
 * @type {(cwd: string, signal: AbortSignal) => Promise<string>}
 */
export async function recent(cwd, signal) {
  const owner = { user_id: USER_ID, ...scopeOf(cwd) };
  /** @type {[{ episodes: Episode[] }, { profiles: { profile_data: { summary: string } }[] }]} */
  const [{ episodes }, { profiles }] = await Promise.all([
    call("get", { ...owner, memory_type: "episode", page_size: RECENT_EPISODES }, signal),
    call("get", { ...owner, memory_type: "profile" }, signal),
  ]);
  const lines = [
    ...profiles.map(({ profile_data }) => `Profile: ${oneLine(profile_data.summary, 1000)}`),
    ...episodes.map(({ timestamp, subject, episode }, age) =>
      `[${timestamp.slice(0, 10)}] ${oneLine(subject, 120)}: ${oneLine(episode, age === 0 ? 2500 : 500)}`
    ),
  ];
  return lines.length > 0 ? asRecalled(lines.join("\n")) : "";
}

/**
 * What the user has said that bears on a prompt, and what the agent has learnt from such tasks.
 * @type {(prompt: string, cwd: string, signal: AbortSignal) => Promise<string>}
 */
export async function relevant(prompt, cwd, signal) {
  const query = prompt.slice(0, MAX_QUERY_CHARACTERS);
  if ((query.match(WORD) ?? []).length < MIN_WORDS) return "";
  const asked = { query, ...scopeOf(cwd) };
  const answers = await Promise.all([
    call("recall", { ...asked, user_id: USER_ID, max_tokens: 1200 }, signal),
    // A key that is limited to the user does not reach the agent.
    call("recall", { ...asked, agent_id: ASSISTANT_ID, kinds: ["agent_skill", "agent_case"], max_tokens: 600 }, signal)
      .catch(() => null),
  ]);
  return answers.map((answer) => answer?.context).filter(Boolean).join("\n");
}
