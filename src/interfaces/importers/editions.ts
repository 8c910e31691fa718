// Where a file has no ids, they are made up from all that came before, so one edit renames every later message and may
// rename the session. Such a conversation is known by its words instead, and takes the names of its earlier edition.

import type { Client, Output } from "../../client/mod.ts";
import type { ToolCall } from "../../memory/message.ts";
import { maskSecrets } from "../../memory/secrets.ts";
import { hasFiles } from "../../operations/adding/content.ts";
import { EverkeepError } from "../../support/errors.ts";
import { digest } from "../../support/hash.ts";
import { validate } from "../../support/validation.ts";
import { Conversion, messageSchema } from "../dialects/message_formats.ts";
import { MADE_UP_SESSION, type Message, type Stretch } from "./format.ts";

const PAGE_SIZE = 100;
/** What so many conversations say, such as "Thanks", tells none of them apart. */
const MAX_SESSIONS_OF_A_LINE = 50;
/** Less than this in common is chance, however short the conversation. */
const MIN_SHARED = { characters: 12, linesOfAShorter: 3 };

/** A message, by what it says. */
interface Line {
  hash: string;
  characters: number;
  isUsers: boolean;
  /** In seconds. Null if the file gives it no date. */
  time: number | null;
}

type Sequence = (line: Line) => Line;

/** The characters of some lines, and of the user's among them. */
type Size = [all: number, users: number];

interface StoredSession {
  id: string;
  lines: Line[];
  inSequence: Sequence;
  /** By the hash of a line. */
  messages: Map<string, { id: string; time: number | null }[]>;
}

/** What earlier imports stored for one user. It is read from the server when a file without ids first needs it. */
export class EarlierEditions {
  /** The ids of each session's episodes, until they are read. */
  #unread: Map<string | null, { id: string }[]> | undefined;
  readonly #sessionsByLine = new Map<string, StoredSession[]>();

  constructor(
    private readonly client: Client,
    private readonly owner: { app_id: string; project_id: string; user_id: string },
  ) {}

  /**
   * Reads a file's stretches, and returns what gives each of them its earlier names when they are read again.
   * @param undated The time of the messages that have none.
   */
  async renamerFor(stretches: AsyncIterable<Stretch>, undated: number): Promise<(stretch: Stretch) => Stretch> {
    const conversations = new Map<string, Line[]>();
    const sequences = new Map<string, Sequence>();
    const next = (sessionId: string, message: Message): Line | null => {
      const line = lineOf(message, undated);
      return line && sequences.getOrInsertComputed(sessionId, sequence)(line);
    };
    for await (const { sessionId, messages, hasNoIds } of stretches) {
      if (messages.length === 0) continue;
      if (!hasNoIds || !await this.#load(sessionId)) break;
      const lines = conversations.getOrInsert(sessionId, []);
      for (const line of messages.map((message) => next(sessionId, message))) if (line) lines.push(line);
    }
    const editions = new Map(conversations.entries().map(([id, lines]) => [id, this.#editionOf(id, lines)]));
    const taken = new Map<string, Set<object>>();
    sequences.clear();
    return (stretch) => {
      const earlier = stretch.hasNoIds && editions.get(stretch.sessionId);
      if (!earlier) return stretch;
      const messages = stretch.messages.map((message) => {
        const line = next(stretch.sessionId, message);
        const id = line && takeMatch(earlier, line, taken.getOrInsert(stretch.sessionId, new Set()));
        return id ? { ...message, message_id: id } : message;
      });
      return { sessionId: earlier.id, messages };
    };
  }

  /**
   * The stored session that has most of these lines' text, or that they have most of. That must hold of the user's text
   * too, since an assistant may say the same to everybody.
   */
  #editionOf(sessionId: string, lines: Line[]): StoredSession | undefined {
    const [shared, taken] = [new Map<StoredSession, Line[]>(), new Set<object>()];
    for (const line of lines) {
      const sessions = this.#sessionsByLine.get(line.hash) ?? [];
      for (const session of sessions.length > MAX_SESSIONS_OF_A_LINE ? [] : sessions) {
        const mayBe = groupOf(session.id) === groupOf(sessionId);
        if (mayBe && takeMatch(session, line, taken)) shared.getOrInsert(session, []).push(line);
      }
    }
    const own = sizeOf(lines);
    const isMost = ([session, common]: [StoredSession, Size]): boolean => {
      const stored = session.lines.length >= MIN_SHARED.linesOfAShorter ? sizeOf(session.lines) : own;
      return common.every((size, at) => size >= MIN_SHARED.characters && 2 * size > Math.min(own[at], stored[at]));
    };
    return [...shared].map(([session, common]): [StoredSession, Size] => [session, sizeOf(common)]).filter(isMost)
      .sort(([a, [ofA]], [b, [ofB]]) => ofB - ofA || Number(b.id === sessionId) - Number(a.id === sessionId))[0]?.[0];
  }

  /** Reads the sessions that this one could be. False if the user has none at all. */
  async #load(sessionId: string): Promise<boolean> {
    const { client, owner: { app_id, project_id } } = this;
    if (!this.#unread) {
      const episodes: Output<"get">["episodes"] = [];
      for (let page = 1; episodes.length === (page - 1) * PAGE_SIZE; page++) {
        const listed = await client.get({ ...this.owner, memory_type: "episode", page, page_size: PAGE_SIZE });
        episodes.push(...listed.episodes);
      }
      this.#unread = Map.groupBy(
        episodes.reverse().map(({ id, session_id }) => ({ id, session_id })),
        ({ session_id }) => groupOf(session_id),
      );
    }
    const sessions = new Map<string, StoredSession>();
    for (const { id: memory_id } of this.#unread.get(groupOf(sessionId)) ?? []) {
      const { messages } = await client.provenance({ app_id, project_id, memory_type: "episode", memory_id });
      for (const message of messages) this.#note(sessions, message);
    }
    this.#unread.delete(groupOf(sessionId));
    return this.#unread.size + this.#sessionsByLine.size > 0;
  }

  #note(sessions: Map<string, StoredSession>, message: Output<"provenance">["messages"][number]): void {
    const { id, session_id, role, sender_id, content, tool_calls, tool_call_id, timestamp } = message;
    const session = sessions.getOrInsertComputed(
      session_id,
      () => ({ id: session_id, lines: [], inSequence: sequence(), messages: new Map() }),
    );
    const said = hashed([role, sender_id, tool_call_id], content, tool_calls as ToolCall[] | null);
    const line = session.inSequence({ ...said, time: Math.floor(Date.parse(timestamp) / 1000) });
    if (!session.messages.has(line.hash)) this.#sessionsByLine.getOrInsert(line.hash, []).push(session);
    session.messages.getOrInsert(line.hash, []).push({ id, time: line.time });
    session.lines.push(line);
  }
}

/** Takes a conversation's lines in order. A "yes" means nothing by itself, so the line before becomes part of its hash. */
function sequence(): Sequence {
  let before = "";
  return (line) => {
    const hash = line.characters < MIN_SHARED.characters ? digest(before + line.hash) : line.hash;
    before = line.hash;
    return { ...line, hash };
  };
}

function sizeOf(lines: Line[]): Size {
  return lines.reduce<Size>(
    ([all, users], { characters, isUsers }) => [all + characters, isUsers ? users + characters : users],
    [0, 0],
  );
}

/** A session whose id was made up may be any other such. */
function groupOf(sessionId: string | null): string | null {
  return sessionId && MADE_UP_SESSION.test(sessionId) ? "" : sessionId;
}

/** The id of the first stored message that says this line and is not taken yet, so a second "yes" needs a second. */
function takeMatch(session: StoredSession, { hash, time }: Line, taken: Set<object>): string | undefined {
  const match = session.messages.get(hash)?.find((stored) =>
    !taken.has(stored) && (time ?? stored.time) === stored.time
  );
  if (match) taken.add(match);
  return match?.id;
}

/** As `add` would store it. Null if it has a file, whose text only the server knows, or if `add` would refuse it. */
function lineOf(message: Message, undated: number): Line | null {
  try {
    const conversion = new Conversion({ session_id: "" }, { zone: "UTC", tolerant: true });
    const [first] = conversion.convert(validate(messageSchema, { ...message, timestamp: undated }), 0);
    if (!first || hasFiles(first.content)) return null;
    const time = message.timestamp === undated ? null : Math.floor(message.timestamp / 1000);
    return { ...hashed([first.role, first.senderId, first.toolCallId], first.content, first.toolCalls), time };
  } catch (error) {
    if (error instanceof EverkeepError) return null;
    throw error;
  }
}

function hashed(
  origin: [role: string, ...unknown[]],
  content: string | { text?: unknown }[],
  calls?: ToolCall[] | null,
): Omit<Line, "time"> {
  const texts = typeof content === "string" ? [content] : content.map(({ text }) => String(text));
  const text = [...texts, ...calls?.flatMap((call) => [call.function.name, call.function.arguments]) ?? []]
    .map(maskSecrets).join("\n").trim();
  return { hash: digest(JSON.stringify([origin, text])), characters: text.length, isUsers: origin[0] === "user" };
}
