// Invented people, written and labelled by a model: months of everyday messages, and what each then asks.
//
// A line is a message in a session of its own. `#label` names it, and `>label` says which one it overtakes.
// `? query = labels` asks, `~` asks across languages, `0` asks what was never said, and `-` is an unrelated message.

import type { Conversation, Question, Turn } from "./conversations.ts";

const FOLDER = new URL("./people/", import.meta.url);
const START = Date.UTC(2025, 0, 6, 9);
const GAP_MS = 7.3 * 86_400_000;
const REPLIES = [
  "Good to know.",
  "Thanks for telling me. Let me know if I can help with that.",
  "Sure, here is what I would suggest.",
  "Got it!",
  "That makes sense. Is there anything else on your mind?",
];

export function readPeople(): Conversation[] {
  return [...Deno.readDirSync(FOLDER)].map(({ name }) => name).sort().map((file, number) =>
    readPerson(file.replace(".txt", ""), number)
  );
}

export function readPerson(name: string, number = 0): Conversation {
  const lines = Deno.readTextFileSync(new URL(`${name}.txt`, FOLDER)).trim().split("\n");
  const { said = [], asked = [] } = Object.groupBy(lines, (line) => /^[?~0-] /.test(line) ? "asked" : "said");
  const idOf = (label: string): string => {
    const at = said.findIndex((line) => line.split(" ").includes(`#${label}`));
    if (at < 0) throw new Error(`${name} has no message #${label}`);
    return `${at}`;
  };
  const successors = new Map<string, string>(
    said.flatMap((line, at) => [...line.matchAll(/ >(\w+)/g)].map(([, label]) => [idOf(label), `${at}`] as const)),
  );
  const sessions = said.map((line, at): Turn[] => {
    const timestamp = START + at * GAP_MS;
    const reply = { message_id: `${at}r`, timestamp: timestamp + 5000, content: REPLIES[at % REPLIES.length] };
    return [
      { message_id: `${at}`, sender_id: name, role: "user", timestamp, content: line.replace(/( [#>]\w+)+$/, "") },
      { ...reply, sender_id: "assistant", role: "assistant" },
    ];
  });
  const questions = asked.map((line): Question => {
    const [text, labels] = line.slice(2).split(/ = (?=[a-z])/);
    const evidence = labels?.split(" ").map(idOf) ?? [];
    const isChanged = [...successors.values()].includes(evidence[0]);
    const category = { "~": "across languages", "0": "never said", "-": "unrelated" }[line[0]];
    return { text, evidence, category: category ?? (isChanged ? "changed" : "everyday") };
  });
  return { set: "Everyday", number, sessions, questions, successors };
}
