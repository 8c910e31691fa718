import { ZodError } from "zod";
import type { Client } from "../../client/mod.ts";
import { messageOf } from "../../support/errors.ts";
import { chatGpt } from "./chatgpt.ts";
import { claude } from "./claude.ts";
import { claudeCode } from "./claude_code.ts";
import { EarlierEditions } from "./editions.ts";
import { type Format, type ImportContext, type Skipped, type Stretch, Tally } from "./format.ts";
import { messageLists, plainMessages } from "./plain.ts";
import { recordsIn } from "./records.ts";
import { type Source, sourcesIn } from "./sources.ts";
import { Uploader } from "./uploader.ts";

/** Each record is read by the first that recognises it. */
const FORMATS: Format[] = [chatGpt, claude, messageLists, plainMessages, claudeCode];

export interface ImportOptions {
  scope: { app_id: string; project_id: string };
  userId: string;
  assistantId: string;
  /** Sends a Claude Code transcript to its folder's project, where the plugin looks. */
  byFolder?: boolean;
  onProgress?(progress: { bytes: number; totalBytes: number; messages: number }): void;
}

export interface ImportReport {
  conversations: number;
  /** Now in memory, whether this import or an earlier one put them there. */
  messages: number;
  skipped: Skipped[];
  /** A file could not be read to its end. */
  incomplete: boolean;
}

/** Imports files, zips and folders through `add`. Messages keep their ids, so a second run adds nothing. */
export async function importConversations(
  client: Client,
  paths: string[],
  options: ImportOptions,
): Promise<ImportReport> {
  const { scope, userId, assistantId, byFolder, onProgress } = options;
  using cleanUp = new DisposableStack();
  const sources: Source[] = [];
  for (const path of paths) sources.push(...await sourcesIn(path, cleanUp));
  // A wrong scope, user or key then fails once, rather than for every message.
  await client.get({ ...scope, user_id: userId, memory_type: "profile" });
  const totalBytes = sources.reduce((sum, { size }) => sum + size, 0);
  const tally = new Tally();
  const uploader = new Uploader(client, tally);
  const editions = new EarlierEditions(client, { ...scope, user_id: userId });
  const firstSessions = new Map<string, string>();
  let bytes = 0;
  const onRead = (more: number): void =>
    onProgress?.({ bytes: bytes += more, totalBytes, messages: uploader.messages });

  async function* withSenders(stretches: AsyncIterable<Stretch>): AsyncGenerator<Stretch> {
    for await (const stretch of stretches) {
      for (const message of stretch.messages) message.sender_id ||= message.role === "user" ? userId : assistantId;
      yield stretch;
    }
  }

  for (const source of sources) {
    const context = { userId, modifiedAt: source.modifiedAt, tally, firstSessions };
    const preview = stretchesIn(source, { ...context, tally: new Tally(), firstSessions: new Map() }, () => {});
    const renamed = await editions.renamerFor(withSenders(preview), source.modifiedAt);
    for await (const stretch of withSenders(stretchesIn(source, context, onRead))) {
      const { sessionId, projectId, messages } = renamed(stretch);
      const session = { ...scope, session_id: sessionId, project_id: (byFolder && projectId) || scope.project_id };
      for (const message of messages) {
        // As a number, a time before 1973 would be taken for seconds.
        await uploader.add(session, { ...message, timestamp: new Date(message.timestamp).toISOString() });
      }
    }
    await uploader.flush();
  }
  return {
    conversations: uploader.sessions.size,
    messages: uploader.messages,
    skipped: tally.skipped,
    incomplete: tally.incomplete,
  };
}

/** Whatever is wrong with the file goes to the tally, and what could be read is kept. */
export async function* stretchesIn(
  source: Source,
  context: ImportContext,
  onRead: (bytes: number) => void,
): AsyncGenerator<Stretch> {
  const { tally } = context;
  const readers = FORMATS.map((format) => ({ format, read: format.reader(context) }));
  const stretchOf = (record: unknown): Stretch | void => {
    const reader = typeof record === "object" && record && readers.find(({ format }) => format.recognises(record));
    if (!reader) return tally.skip("not a conversation or a {role, content} message");
    try {
      return reader.read(record);
    } catch (error) {
      if (!(error instanceof ZodError)) throw error;
      const [{ path, message }] = error.issues;
      tally.skip(`${String(path.at(-1))}: ${message}`);
    }
  };
  try {
    const chunks = (await source.open()).map((chunk: Uint8Array) => (onRead(chunk.length), chunk));
    for await (const record of recordsIn(source.name, chunks, tally)) {
      const stretch = stretchOf(record);
      if (stretch) yield stretch;
    }
  } catch (error) {
    tally.skip(`the rest of the file: ${messageOf(error)}`, { place: source.name });
    tally.incomplete = true;
  }
}
