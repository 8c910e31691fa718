// An export is JSON Lines: a header; for each owner, their name, files and buffered cells; and an end.
// It can be far larger than a request, so it passes through a file in the root that the command names.

import { createReadStream } from "node:fs";
import { z } from "zod";
import { EARLIEST_TIMESTAMP } from "../../memory/message.ts";
import { TRACKS } from "../../memory/owner.ts";
import { LATEST_TIMESTAMP } from "../../memory/time.ts";
import { MARKDOWN_FORMAT, refuseNewer } from "../../store/root/format.ts";
import { EverkeepError } from "../../support/errors.ts";
import { wellFormed } from "../../support/lenient.ts";
import { isPossiblePath } from "../../support/paths.ts";
import { linesOf } from "../../support/streams.ts";
import { scopeFields, sessionId } from "../fields.ts";

const folderName = z.string().regex(/^(?!\.{1,2}$)[^/\\]*$/, "it cannot name a folder");

const messageSchema = z.object({
  messageId: z.string(),
  fingerprint: z.string().regex(/^[0-9a-f]*$/),
  sessionId,
  senderId: z.string().min(1),
  senderName: z.string().nullable(),
  role: z.enum(["user", "assistant", "tool"]),
  timestamp: z.int().min(EARLIEST_TIMESTAMP).max(LATEST_TIMESTAMP),
  text: z.string(),
  toolCalls: z.array(
    z.object({ id: z.string(), type: z.string(), function: z.object({ name: z.string(), arguments: z.string() }) }),
  ).nullable(),
  toolCallId: z.string().nullable(),
  ownSession: z.boolean().optional(),
  historyHash: z.string().regex(/^[0-9a-f]*$/).optional(),
  metadata: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).optional(),
  expiresAt: z.int().min(EARLIEST_TIMESTAMP).max(LATEST_TIMESTAMP).optional(),
  items: z.array(z.record(z.string(), z.unknown())).optional(),
});

const headerSchema = z.object({ everkeep_export: z.int(), ...scopeFields });

const lineSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("owner"), track: z.enum(TRACKS), id: folderName })
    .refine(({ track, id }) => (id === "") === (track === "knowledge"), "the id does not suit the track"),
  z.object({
    type: z.literal("file"),
    path: z.string().refine(isWithinFolder, "it leaves the owner's folder").refine(
      isPossiblePath,
      "no file can have it",
    ),
    modified: z.number().min(0).max(LATEST_TIMESTAMP),
    encoding: z.enum(["utf8", "base64"]),
    content: z.string(),
  }),
  z.object({ type: z.literal("cell"), closed: z.boolean(), messages: z.array(messageSchema).min(1) }),
  z.object({ type: z.literal("end") }),
]);

export const transferName = z.string().regex(/^[0-9a-f]{32}$/).describe(
  "The name of a file in .index/everkeep/transfers",
);
export const tallySchema = z.object({ owners: z.int(), files: z.int(), buffered_messages: z.int() });

export type Header = z.output<typeof headerSchema>;
export type Line = z.output<typeof lineSchema>;

export type Tally = z.output<typeof tallySchema>;

export function countIn(tally: Tally, line: Line): void {
  if (line.type === "owner") tally.owners++;
  if (line.type === "file") tally.files++;
  if (line.type === "cell") tally.buffered_messages += line.messages.length;
}

/** Gives each line with the header. Throws, naming the line, if one is wrong or the file was cut short. */
export async function* readExport(path: string): AsyncGenerator<[Line, Header]> {
  let header: Header | undefined;
  let number = 0;
  for await (const bytes of linesOf(createReadStream(path))) {
    const text = bytes.toString();
    number++;
    if (text.trim() === "") continue;
    if (!header) {
      header = parseLine(headerSchema, text, number);
      refuseNewer("The export", header.everkeep_export, MARKDOWN_FORMAT);
      continue;
    }
    const line = parseLine(lineSchema, text, number);
    if (line.type === "end") return;
    yield [line, header];
  }
  throw new EverkeepError("INVALID_INPUT", "The export is cut short: it has no end line");
}

function parseLine<T>(schema: z.ZodType<T>, text: string, number: number): T {
  try {
    return schema.parse(JSON.parse(text.trim(), wellFormed));
  } catch (cause) {
    const [issue] = cause instanceof z.ZodError ? cause.issues : [];
    const reason = issue ? `${issue.path.join(".")}: ${issue.message}` : "it is not JSON";
    throw new EverkeepError("INVALID_INPUT", `Line ${number} of the export is wrong: ${reason}`);
  }
}

function isWithinFolder(path: string): boolean {
  return path.split("/").every((name) => !/^\.{0,2}$|\\/.test(name));
}
