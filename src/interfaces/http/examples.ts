// Request bodies for the OpenAPI document. Sent in this order to an empty server, each one succeeds.

import type { Api } from "../../client/api.ts";

export const EXAMPLES: { [Name in keyof Api]?: Record<string, Api[Name]["input"]> } = {
  add: {
    "A user's own conversation": { user_id: "ines", messages: [{ role: "user", content: "I am allergic to sesame." }] },
    "A group chat": {
      session_id: "trip",
      messages: [
        {
          role: "user",
          sender_id: "ines",
          message_id: "m1",
          timestamp: 1780000000000,
          content: "Shall we meet in Porto?",
        },
        { role: "user", sender_id: "tomas", message_id: "m2", timestamp: 1780000060000, content: "Yes, on Friday." },
      ],
    },
    "Content in parts, with metadata": {
      user_id: "ines",
      metadata: { channel: "sms" },
      messages: [{ role: "user", content: [{ type: "text", text: "I take tram 28 to work." }] }],
    },
  },
  flush: { "A user's own conversation": { user_id: "ines" }, "A group chat": { session_id: "trip" } },
  recall: {
    "For the next prompt": { user_id: "ines", query: "Which foods am I allergic to?" },
    "Filtered, in a smaller budget": {
      user_id: "ines",
      query: "How do I get to work?",
      filters: { "metadata.channel": "sms" },
      max_tokens: 500,
    },
  },
  search: { "Episodes": { user_id: "ines", query: "allergies", top_k: 5 } },
  get: {
    "Episodes": { user_id: "ines", memory_type: "episode" },
    "An agent's skills": { agent_id: "concierge", memory_type: "agent_skill" },
  },
  edit: {
    "Adding to a profile": {
      user_id: "ines",
      operations: [{ action: "add", type: "explicit_info", data: { category: "diet", description: "Vegetarian." } }],
    },
  },
  updateMessage: { "One word": { session_id: "trip", message_id: "m1", quote: "Porto", content: "Braga" } },
  deleteMessage: { "Every copy": { session_id: "trip", message_id: "m2" } },
  deleteMemory: {
    "What erasing a user would take": { user_id: "ines", dry_run: true },
    "A session, for everyone": { session_id: "trip" },
  },
  searchKnowledge: { "The scope's documents": { query: "How many days off do I get?" } },
};
