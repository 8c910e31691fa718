// Invented text for benchmarks. The same number always gives the same text.

import { dirname, join } from "node:path";
import { type LogKind, logPath, type LogRecord, type Unsaved } from "../../../src/memory/kinds/kind.ts";
import { episodeKind, sourceKind } from "../../../src/memory/kinds/mod.ts";
import { DEFAULT_SCOPE, ownerIn } from "../../../src/memory/owner.ts";
import { utcDate } from "../../../src/memory/time.ts";
import { renderEntry } from "../../../src/store/markdown/entries.ts";
import { identityOfLog } from "../../../src/store/markdown/identity.ts";

export const MESSAGES_A_SESSION = 20;
const DAY_MS = 86_400_000;
const START = Date.UTC(2012, 0, 1, 9);

const THINGS = ("garden bicycle sister piano recipe invoice puppy marathon landlord dentist novel harbour violin " +
  "kitchen passport budget orchard laptop wedding canoe lecture mortgage quilt telescope bakery visa").split(" ");
const DEEDS = "repaired sold painted forgot discussed borrowed visited planned cancelled photographed".split(" ");
const REMARKS = [
  "although I had promised to leave it until my friends came to stay",
  "and it took far longer than anyone in the family expected",
  "because the weather finally turned and we had a free afternoon",
  "which is why I missed the train home on Thursday",
  "so now I am wondering what to do about the rest",
];
const SYLLABLES = "ba del fi gor han is ju kel lo mar nes ol pra ril sun tor ul ven wick zo".split(" ");

type Message = { role: "user" | "assistant"; sender_id: string; timestamp: number; content: string };

/** Picks from lists, by a sequence that follows from `seed`. */
function picker(seed: number): (list: string[]) => string {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (list) => list[((state = Math.imul(state ^ state >>> 15, 0x2c1b3c6d) + 1) >>> 8) % list.length];
}

/** About 130 characters, with common words and one of 8,000 rare names. */
export function sentence(number: number): string {
  const pick = picker(number);
  const place = pick(SYLLABLES) + pick(SYLLABLES) + pick(SYLLABLES);
  return `On trip ${number} I ${pick(DEEDS)} the ${pick(THINGS)} near ${place} with my ${pick(THINGS)} club, ${
    pick(REMARKS)
  }.`;
}

export function question(number: number): string {
  const pick = picker(-number - 2);
  return `When was the ${pick(THINGS)} ${pick(DEEDS)} with the ${pick(THINGS)} club?`;
}

/** A user and an assistant take turns, in one session a day. `first` counts from the user's first message ever. */
export function turns(user: string, first: number, count: number, seed = 0): Message[] {
  return Array.from({ length: count }, (_, offset) => {
    const at = first + offset;
    return {
      ...at % 2 === 0 ? { role: "user", sender_id: user } : { role: "assistant", sender_id: "bot" },
      timestamp: START + Math.floor(at / MESSAGES_A_SESSION) * DAY_MS + at % MESSAGES_A_SESSION * 1000,
      content: sentence(seed + at),
    };
  });
}

/** A markdown document with this many headings. */
export function handbook(sections: number, sentencesEach = 12): string {
  return Array.from({ length: sections }, (_, section) => {
    const text = Array.from({ length: sentencesEach }, (_, at) => sentence(section * sentencesEach + at));
    return `## Chapter ${section + 1}\n\n${text.join(" ")}\n\n`;
  }).join("");
}

/** The same turns as a file for `everkeep import`. */
export function chatLog(user: string, count: number): string {
  return turns(user, 0, count).map((turn, at) =>
    JSON.stringify({ ...turn, session_id: `${user}-${Math.floor(at / MESSAGES_A_SESSION)}` }) + "\n"
  ).join("");
}

/** Writes a user's turns straight into a root as markdown, which is many times quicker than adding them. */
export function writeHistory(root: string, user: string, count: number, seed = 0): void {
  for (let first = 0; first < count; first += MESSAGES_A_SESSION) {
    const said = turns(user, first, Math.min(MESSAGES_A_SESSION, count - first), seed);
    const origin = { sessionId: `${user}-${first}`, parentId: `mc_${user}_${first}` };
    const sources = said.map(({ role, sender_id, timestamp, content }, at) => ({
      ...origin,
      messageId: `m${first + at}`,
      timestamp: Number(timestamp),
      role,
      senderId: sender_id ?? user,
      senderName: null,
      toolCallId: null,
      fingerprint: String(first + at),
      text: String(content),
      toolCalls: null,
    }));
    const [{ text, timestamp }] = sources;
    writeLog(root, user, sourceKind, sources);
    writeLog(root, user, episodeKind, [{
      ...origin,
      timestamp,
      parentType: "memcell",
      senderIds: [user, "bot"],
      verbatim: true,
      writtenHash: null,
      tags: [],
      editedAt: null,
      subject: text.slice(0, 60),
      summary: text,
      content: sources.map(({ senderId, text }) => `${senderId}: ${text}`).join("\n"),
    }]);
  }
}

export function folderOf(root: string, user: string): string {
  return join(root, "default_app", "default_project", "users", user);
}

function writeLog<T extends LogRecord>(root: string, user: string, kind: LogKind<T>, records: Unsaved<T>[]): void {
  const date = utcDate((records[0] as T).timestamp);
  const path = logPath(kind, date);
  const keys = Object.entries(identityOfLog(kind as LogKind, ownerIn(DEFAULT_SCOPE, "user", user), path));
  const entries = records.map((record, at) => {
    const id = `${kind.idPrefix}_${date.replaceAll("-", "")}_${String(at + 1).padStart(8, "0")}`;
    return renderEntry(kind as LogKind, user, { ...record as T, id, deprecatedBy: null });
  });
  const file = join(folderOf(root, user), path);
  Deno.mkdirSync(dirname(file), { recursive: true });
  Deno.writeTextFileSync(
    file,
    `---\n${keys.map(([key, value]) => `${key}: ${value}\n`).join("")}---\n${entries.join("")}`,
  );
}
