import { choice, nullable, section, text, time } from "./columns.ts";
import type { LogKind, LogRecord } from "./kind.ts";

/** Someone's rating of a memory. It changes nothing. */
export interface Feedback extends LogRecord {
  /** The name of the memory's kind. */
  parentType: string;
  /** The memory or, in a profile, the item. */
  parentId: string;
  /** The memory's, if it has one. */
  sessionId: string | null;
  rating: "positive" | "negative";
  reason: string | null;
  note: string | null;
  suggestion: string | null;
}

export const feedbackKind: LogKind<Feedback> = {
  layout: "log",
  name: "feedback",
  tracks: ["user", "agent"],
  folder: ".feedback",
  idPrefix: "fb",
  inputs: ({ parentId }) => ({ belongsTo: parentId }),
  columns: {
    timestamp: time("timestamp"),
    parentType: text("parent_type"),
    parentId: text("parent_id"),
    sessionId: nullable(text("session_id")),
    rating: choice("rating", ["positive", "negative"]),
    reason: nullable(text("reason")),
    note: nullable(section("Note")),
    suggestion: nullable(section("Suggestion")),
  },
};
