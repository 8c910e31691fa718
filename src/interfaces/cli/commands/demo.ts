import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import { type Client, createClient } from "../../../client/mod.ts";
import { openEverkeep } from "../../../everkeep.ts";
import { DAY_MS } from "../../../memory/time.ts";
import type { Embedder } from "../../../providers/models/embedder.ts";
import { readText } from "../../../support/files.ts";
import { settingsSchema } from "../../../support/settings/schema.ts";
import { createHandler } from "../../http/app.ts";
import { rootOf, type RootOptions, withRoot } from "../options.ts";
import { counted, report, styled } from "../output.ts";
import { settingsOf } from "../process.ts";

// Invented. The questions share hardly a word with their answers, so finding them takes meaning.

const USER = "ines";

const CONVERSATIONS = [
  {
    id: "dinner",
    daysAgo: 41,
    said: "I'm allergic to sesame, so leave the tahini out of anything you suggest for dinner.",
    answered: "Understood. How about a lentil stew with lemon?",
  },
  {
    id: "puppy",
    daysAgo: 19,
    said: "We adopted a greyhound puppy on Saturday. We're calling him Biscuit.",
    answered: "Congratulations! Short walks are best for the first weeks.",
  },
  {
    id: "trip",
    daysAgo: 3,
    said: "I booked a flight to Kyoto for April, to see the cherry blossom with my sister.",
    answered: "Lovely. Hotels fill up early in that season.",
  },
];

const QUESTIONS = ["Which food allergies do I have?", "What is my dog called?", "Where am I flying on holiday?"];

/** The conversation to erase, and a word that is in no other. */
const FORGOTTEN = { id: "trip", word: "Kyoto" };

interface Step {
  title: string;
  lines: string[];
}

interface DemoOptions extends RootOptions {
  keep?: boolean;
  json?: boolean;
}

export const COMMANDS = { demo: demoCommand };

function demoCommand(command: Command): void {
  withRoot(command)
    .option("--keep", "keep the folder, to look around in")
    .option("--json", "print JSON")
    .action(runDemo);
}

/** All that it shows is read back from a real Everkeep. It uses none of the user's memory, providers or database. */
async function runDemo(options: DemoOptions): Promise<void> {
  const { cache_dir, hub_url } = (await settingsOf(rootOf(options))).embedding;
  const root = Deno.makeTempDirSync({ prefix: "everkeep-demo-" });
  await using parts = new AsyncDisposableStack();
  if (!options.keep) parts.defer(() => Deno.remove(root, { recursive: true }));
  const everkeep = parts.use(
    await openEverkeep({ root, settings: settingsSchema.parse({ embedding: { cache_dir, hub_url } }) }),
  );
  const client = createClient({ fetch: createHandler(everkeep) });

  const steps: Step[] = [];
  for (
    const step of [
      () => converse(client),
      () => ask(client, everkeep.embedder),
      () => recall(client),
      () => showFiles(root),
      () => forget(client, root),
    ]
  ) {
    const { title, lines } = await step();
    steps.push({ title, lines });
    if (!options.json) console.log("%s\n", [styled("bold", `${steps.length}. ${title}`), ...lines].join("\n   "));
  }
  report(options, { steps, root: options.keep ? root : null }, () =>
    [
      styled("bold", "Now try your own:"),
      'everkeep add "I take my coffee black"',
      'everkeep search "how do I like my coffee?"',
      options.keep ? `everkeep server start --root ${root}` : "everkeep server start",
    ].join("\n   "));
}

async function converse(client: Client): Promise<Step> {
  for (const { id: session_id, daysAgo, said, answered } of CONVERSATIONS) {
    const timestamp = Date.now() - daysAgo * DAY_MS;
    await client.add({
      session_id,
      messages: [
        { role: "user", sender_id: USER, timestamp, content: said },
        { role: "assistant", sender_id: "assistant", timestamp, content: answered },
      ],
    });
    await client.flush({ session_id });
  }
  const lines = CONVERSATIONS.map(({ daysAgo, said }) =>
    `${styled("dim", `${daysAgo} days ago`.padStart(11))}  ${said}`
  );
  return { title: "Ines talks to her assistant, in three separate chats", lines };
}

async function ask(client: Client, embedder: Embedder): Promise<Step> {
  while (embedder.problem?.endsWith("being downloaded")) await sleep(50);
  // Loads the model, so that the times are those of a running server.
  await client.search({ user_id: USER, query: QUESTIONS[0] });
  const lines: string[] = [];
  for (const query of QUESTIONS) {
    const start = performance.now();
    const { items: [best] } = await client.recall({ user_id: USER, query, top_k: 1, kinds: ["message"] });
    const took = styled("dim", `(${(performance.now() - start).toFixed(1)} ms)`);
    lines.push(styled("cyan", query), `  → ${best?.text ?? "Nothing found."} ${took}`);
  }
  const how = embedder.problem
    ? "by keyword, until the embedding model can be downloaded"
    : "by meaning, with no API key";
  return { title: `Today she asks, and Everkeep finds it ${how}`, lines };
}

async function recall(client: Client): Promise<Step> {
  const query = "Suggest something for dinner";
  const { context, tokens } = await client.recall({ user_id: USER, query, top_k: 2, kinds: ["message"] });
  return { title: `For "${query}", an agent gets ${tokens} tokens to put in its prompt`, lines: context.split("\n") };
}

function showFiles(root: string): Step {
  const lines = filesIn(root).filter((path) => /episode-.*\.md$/.test(path)).map((path) => relative(root, path)).sort();
  return { title: "It is all markdown, which you can read, edit and keep in git", lines };
}

async function forget(client: Client, root: string): Promise<Step> {
  const holders = async (): Promise<string> => {
    const texts = await Promise.all(filesIn(root).map(readText));
    return counted(texts.filter((text) => text?.includes(FORGOTTEN.word)).length, "file");
  };
  const before = await holders();
  const { task_id } = await client.deleteMemory({ user_id: USER, session_id: FORGOTTEN.id });
  await client.waitForTask(task_id);
  const line = `"${FORGOTTEN.word}" was in ${before}, databases and indexes included. Now it is in ${await holders()}.`;
  return { title: "She asks it to forget the trip", lines: [line] };
}

function filesIn(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name));
}
