// An invented user's memory, with one of everything, as a scripted model tells it.

import { task } from "../../support/echo_model.ts";
import { scriptedModel } from "../../support/scripted_model.ts";
import { answered, DAY, said, T0, type TestServer } from "../../support/server.ts";

export const MARKUP = "<img src=x onerror=\"document.title='injected'\"><b>bold?</b>";

const CHATS = [
  {
    session: "commute",
    lines: [
      "I live in Berlin and cycle to the office along the canal.",
      "How long does the ride take?",
      "About 25 minutes each way.",
    ],
    title: "Cycling to work in Berlin",
    told:
      "On 4 May 2026 Ines said that she lives in Berlin and cycles to the office along the canal, about 25 minutes each way.",
    facts: ["Ines lives in Berlin.", "Ines cycles to the office, 25 minutes each way."],
    about: ["habits", "Cycles to the office."],
  },
  {
    session: "dinner",
    lines: [
      "Find me a restaurant for Friday. I am allergic to sesame.",
      "Casa Verde cooks without it, and has a table at eight.",
      "Perfect, book it for two.",
    ],
    title: "A sesame-free dinner at Casa Verde",
    told:
      "Ines asked for a restaurant and said that she is allergic to sesame. The assistant suggested Casa Verde, and she booked a table for two on Friday 15 May 2026.",
    facts: ["Ines is allergic to sesame.", "Ines booked Casa Verde for two on 15 May 2026."],
    about: ["health", "Allergic to sesame."],
  },
  {
    session: "moving",
    lines: [
      "Big news: I moved to Lisbon on Saturday!",
      "Congratulations! Which part of the city?",
      "Graça, so I take tram 28 now. My greyhound Biscuit is still unsure about the hills.",
    ],
    title: "Ines moves to Lisbon",
    told:
      "Ines moved to Lisbon on 16 May 2026. She lives in Graça and now takes tram 28. Her greyhound, Biscuit, is not used to the hills yet.",
    facts: ["Ines lives in Graça, Lisbon, since 16 May 2026.", "Ines has a greyhound called Biscuit."],
    about: ["home", "Lives in Lisbon with her greyhound, Biscuit."],
  },
];

export function showcaseModel() {
  return scriptedModel(({ name, user }) => {
    const about = CHATS.filter(({ lines, told, facts }) =>
      [lines[0], told, facts[0]].some((text) => user.includes(text))
    );
    const chat = about.at(-1);
    if (name === "agent_case") {
      const approach =
        "1. Read the failing step's log.\n2. Found a stale lock file.\n3. Regenerated it and ran the build again.";
      return {
        is_worth_keeping: true,
        task_intent: "Fix a failing build",
        approach,
        key_insight: "Read the first error, not the last.",
        quality_score: 0.9,
      };
    }
    if (name === "agent_skills") {
      const content =
        "1. Open the first failing step.\n2. Read its first error.\n3. Reproduce it locally.\n4. Fix the cause.\n5. Run the whole build.";
      return {
        skills: [{ name: "fix a failing build", description: "Find why a build fails, and mend it.", content }],
      };
    }
    if (name.endsWith("overview")) return { summary: "Rules and instructions.", category_id: "Others" };
    if (name.endsWith("summaries") || name.endsWith("outline")) return { topics: [] };
    if (!chat) return undefined;
    if (name === "episode") return { title: chat.title, summary: null, content: chat.told };
    if (name === "facts") {
      return {
        facts: chat.facts.map((text) => ({ text, messages: [1], supersedes: text.includes("Lisbon") ? [1] : [] })),
        restated: [],
      };
    }
    if (name !== "profile") return undefined;
    const explicit_info = about.map(({ about: [category, description], lines }) => ({
      category,
      description,
      evidence: lines[0],
      conversations: [],
      replaces: [],
    }));
    return { explicit_info, implicit_traits: [], obsolete: [] };
  });
}

export async function fillShowcase(server: TestServer) {
  for (const [week, { session, lines }] of CHATS.entries()) {
    const start = T0 + week * 7 * DAY;
    await server.remember(
      session,
      lines.map((line, at) =>
        at % 2 === 0
          ? said("ines", line, start + at * 1000, { sender_name: "Ines" })
          : answered(line, start + at * 1000, { sender_name: "Concierge" })
      ),
    );
    server.clock.jump(120_000);
    await server.settled();
  }
  await server.remember("build", task("tomas", "The build is failing; please fix it."));
  await server.remember(MARKUP, [said("mallory", MARKUP, T0, { sender_name: MARKUP })]);
  const form = new FormData();
  form.set("title", "Staff handbook");
  form.set(
    "file",
    new File([
      "# Leave\nAsk your manager first.\n## Holidays\nEveryone has 25 days a year.\n# Expenses\nSubmit receipts within 30 days.\n",
    ], "handbook.md"),
  );
  await server.request("POST", "/api/v2/knowledge/documents", form);
  server.clock.jump(120_000);
  await server.settled();
}
