import { digest } from "../../support/hash.ts";
import { flag, list, nullable, orElse, section, text, time } from "./columns.ts";
import type { LogKind, LogRecord } from "./kind.ts";

/** What happened in one cell, or in a cluster of them. */
export interface Episode extends LogRecord {
  sessionId: string | null;
  parentType: string;
  parentId: string | null;
  senderIds: string[];
  /** The content is the transcript itself: no model has narrated it yet. */
  verbatim: boolean;
  /** The hash of the content as we made it. Content that no longer has it was corrected, by route or by hand. */
  writtenHash: string | null;
  /** The English name of its language, where that is known. */
  language?: string | null;
  tags: string[];
  editedAt: number | null;
  subject: string;
  summary: string;
  content: string;
}

export const episodeKind: LogKind<Episode> = {
  layout: "log",
  name: "episode",
  tracks: ["user"],
  folder: "episodes",
  idPrefix: "ep",
  inputs: ({ parentType, parentId }) => parentType === "memcell" ? { narrates: parentId } : {},
  columns: {
    sessionId: nullable(text("session_id")),
    timestamp: time("timestamp"),
    parentType: orElse(text("parent_type"), "memcell"),
    parentId: nullable(text("parent_id")),
    senderIds: list("sender_ids"),
    verbatim: flag("verbatim"),
    writtenHash: nullable(text("written_hash")),
    language: nullable(text("language")),
    tags: list("tags"),
    editedAt: nullable(time("edited_at")),
    subject: orElse(section("Subject"), ""),
    summary: orElse(section("Summary"), ""),
    content: section("Content"),
  },
};

/** Ignores space at the ends of lines, which editors add and strip unasked. */
export function contentHash(content: string): string {
  return digest(content.split("\n").map((line) => line.trimEnd()).join("\n"));
}

export function isCorrected(episode: Episode): boolean {
  return episode.writtenHash !== null && episode.writtenHash !== contentHash(episode.content);
}
