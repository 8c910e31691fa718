import { z } from "zod";
import type { Output } from "../../client/mod.ts";
import { asData, caseEntry, episodeEntry, listing, profileEntry, recalled, skillEntry } from "./listing.ts";
import { type Connection, defineTool, type Tool } from "./tool.ts";

/** An episode up to this long is read at a glance, so its best passage need not be quoted too. */
const SHORT_EPISODE = 300;

const query = z.string().min(1).describe("A question, or the words that were likely used");
const top_k = z.int().min(-1).max(100).default(-1).describe("How many at most; -1 is all that are related");

export const READING_TOOLS: Tool[] = [
  defineTool({
    name: "recall",
    description: "Get what is known about the user on a subject, dated and within a token budget. Start here.",
    effect: "reads",
    input: {
      query,
      max_tokens: z.int().min(1).default(2000),
      as_of: z.string().optional().describe("An ISO 8601 date, to get what held then"),
    },
    async run(input, connection): Promise<string> {
      const { client, scope, userId } = connection;
      const { items, notices } = await client.recall({ ...input, ...scope, user_id: userId });
      await nameOpenEpisodes(items, input.query, connection);
      const text = items.length > 0
        ? recalled(items, input.query, input.max_tokens)
        : "Nothing is remembered about that.";
      return [text, ...notices].join("\n");
    },
  }),

  defineTool({
    name: "search_memory",
    description:
      "Search the user's past conversations. Gives episodes, facts and sentences with their ids, best first.",
    effect: "reads",
    input: { query, top_k, include_profile: z.boolean().default(false) },
    async run(input, { client, scope, userId }): Promise<string> {
      const { episodes, profiles, notices } = await client.search({ ...input, ...scope, user_id: userId });
      const found = episodes.map((episode) => {
        const { heading, body } = episodeEntry(episode, input.query);
        if (episode.episode.length <= SHORT_EPISODE) return { heading, body };
        return { heading, body: `Best match: ${episode.excerpt}\n${body}` };
      });
      return listing([...found, ...profiles.map(profileEntry)], "No memories match.", notices);
    },
  }),

  defineTool({
    name: "get_profile",
    description: "Get the user's profile as JSON: what they have said of themselves, and their traits.",
    effect: "reads",
    input: {},
    async run(_input, { client, scope, userId }): Promise<string> {
      const { profiles: [profile] } = await client.get({ ...scope, user_id: userId, memory_type: "profile" });
      return profile ? asData(JSON.stringify(profile.profile_data, null, 2)) : "There is no profile yet.";
    },
  }),

  defineTool({
    name: "list_memories",
    description: "List the user's memories, newest first.",
    effect: "reads",
    input: {
      memory_type: z.enum(["episode", "profile"]).default("episode"),
      page: z.int().min(1).default(1),
      page_size: z.int().min(1).max(100).default(20),
    },
    async run(input, { client, scope, userId }): Promise<string> {
      const { episodes, profiles, count, total_count } = await client.get({ ...input, ...scope, user_id: userId });
      const entries = [...episodes.map((episode) => episodeEntry(episode)), ...profiles.map(profileEntry)];
      return listing(entries, "There are no memories here.", [`Page ${input.page}: ${count} of ${total_count}.`]);
    },
  }),

  defineTool({
    name: "recall_agent_experience",
    description: "Before a task, find how similar ones went (cases) and what was learnt from them (skills).",
    effect: "reads",
    input: { task: z.string().min(1), kind: z.enum(["both", "case", "skill"]).default("both"), top_k },
    async run({ task, kind, top_k }, { client, scope, assistantId }): Promise<string> {
      const found = await client.search({ ...scope, agent_id: assistantId, query: task, top_k });
      const skills = kind === "case" ? [] : found.agent_skills.map(skillEntry);
      const cases = kind === "skill" ? [] : found.agent_cases.map(caseEntry);
      return listing([...skills, ...cases], "No earlier task is like this one.", found.notices);
    },
  }),

  defineTool({
    name: "search_knowledge",
    description: "Search the documents that were uploaded as reference knowledge.",
    effect: "reads",
    input: { query, top_k: z.int().min(1).max(100).default(5) },
    async run(input, { client, scope }): Promise<string> {
      const { hits } = await client.searchKnowledge({ ...input, ...scope, include_content: true });
      const entries = hits.map(({ document, topic_name, content, summary }) => ({
        heading: `${document.title}: ${topic_name}`,
        body: content ?? summary,
      }));
      return listing(entries, "No documents match.");
    },
  }),
];

/** A buffered message has no episode yet, but `search` gives an id that will go on naming the one that it gets. */
async function nameOpenEpisodes(
  items: Output<"recall">["items"],
  query: string,
  { client, scope, userId }: Connection,
): Promise<void> {
  const buffered = items.filter(({ kind, episode_id }) => kind === "message" && !episode_id);
  if (buffered.length === 0) return;
  const filters = { session_id: { in: [...new Set(buffered.map(({ session_id }) => session_id))] } };
  const { episodes } = await client.search({ ...scope, user_id: userId, query, filters, top_k: 100 });
  for (const item of buffered) {
    const inSession = episodes.filter(({ session_id }) => session_id === item.session_id);
    const open = inSession.find(({ episode }) => episode.includes(item.text)) ??
      inSession.find((one) => one.provisional);
    item.episode_id = open?.id ?? null;
  }
}
