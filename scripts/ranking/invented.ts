// Conversations that a model wrote and labelled: people's everyday messages over months, and chats between friends.
//
// `#label` names a message, and `>label` says which one it overtakes. `? query = labels` asks, `~` asks across
// languages, `0` asks what was never said, and `-` is an unrelated message.

import type { Conversation, Question, Turn } from "./conversations.ts";

const START = Date.UTC(2025, 0, 6, 9);
const GAP_MS = 7.3 * 86_400_000;
const REPLIES = [
  "Good to know.",
  "Thanks for telling me. Let me know if I can help with that.",
  "Sure, here is what I would suggest.",
  "Got it!",
  "That makes sense. Is there anything else on your mind?",
];

const LABELS = /( [#>]\w+)+$/;

/** A line is a message in a session of its own. */
export function readPeople(): Conversation[] {
  return filesIn("people").map(({ name, said, asked }, number) => {
    const sessions = said.map((line, at): Turn[] => {
      const timestamp = START + at * GAP_MS;
      const reply = { message_id: `${at}r`, timestamp: timestamp + 5000, content: REPLIES[at % REPLIES.length] };
      return [
        { message_id: `${at}`, sender_id: name, role: "user", timestamp, content: line.replace(LABELS, "") },
        { ...reply, sender_id: "assistant", role: "assistant" },
      ];
    });
    const successors = new Map<string, string>(
      said.flatMap((line, at) =>
        [...line.matchAll(/ >(\w+)/g)].map(([, label]) => [idOf(label, said), `${at}`] as const)
      ),
    );
    const questions = asked.map((line) => questionOf(line, said, [...successors.values()]));
    return { set: "Everyday", number, sessions, questions, successors };
  });
}

/** A line is a turn, with `|` between its messages. An empty line ends a session. */
export function readChats(): Conversation[] {
  return filesIn("chats").map(({ said: lines, asked }, number) => {
    const said: string[] = [];
    const sessions = lines.join("\n").split("\n\n").map((session, day) =>
      session.split("\n").flatMap((line) => {
        const [, name, turn] = line.match(/^(\w+): (.*)/)!;
        return turn.split(" | ").map((message): Turn => ({
          message_id: `${said.push(message) - 1}`,
          sender_id: name.toLowerCase(),
          sender_name: name,
          role: "user",
          timestamp: START + day * GAP_MS + said.length * 5000,
          content: message.replace(LABELS, ""),
        }));
      })
    );
    return { set: "Chats", number, sessions, questions: asked.map((line) => questionOf(line, said, [])) };
  });
}

function filesIn(folder: string): { name: string; said: string[]; asked: string[] }[] {
  const url = new URL(`${folder}/`, import.meta.url);
  return [...Deno.readDirSync(url)].map(({ name }) => name).sort().map((file) => {
    const lines = Deno.readTextFileSync(new URL(file, url)).trim().split("\n");
    const { said = [], asked = [] } = Object.groupBy(lines, (line) => /^[?~0-] /.test(line) ? "asked" : "said");
    return { name: file.replace(".txt", ""), said, asked };
  });
}

function questionOf(line: string, said: string[], successors: string[]): Question {
  const [text, labels] = line.slice(2).split(/ = (?=[a-z])/);
  const evidence = labels?.split(" ").map((label) => idOf(label, said)) ?? [];
  const category = { "~": "across languages", "0": "never said", "-": "unrelated" }[line[0]];
  return { text, evidence, category: category ?? (successors.includes(evidence[0]) ? "changed" : "everyday") };
}

function idOf(label: string, said: string[]): string {
  const at = said.findIndex((line) => line.split(" ").includes(`#${label}`));
  if (at < 0) throw new Error(`No message is labelled #${label}`);
  return `${at}`;
}
