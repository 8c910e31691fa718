import { choice, list, nullable, section, text, time } from "./columns.ts";
import type { LogKind, LogRecord } from "./kind.ts";

export const CORRECTION_ACTIONS = ["edited", "fact_deleted", "message_deleted"] as const;

/** That someone changed an episode, and why. It never holds what was there before. */
export interface Correction extends LogRecord {
  /** The episode. */
  parentId: string;
  action: typeof CORRECTION_ACTIONS[number];
  /** What an edit changed, as the API names it. */
  fields: string[];
  reason: string | null;
  note: string | null;
}

export const correctionKind: LogKind<Correction> = {
  layout: "log",
  name: "correction",
  tracks: ["user"],
  folder: ".corrections",
  idPrefix: "cr",
  inputs: ({ parentId }) => ({ belongsTo: parentId }),
  columns: {
    timestamp: time("timestamp"),
    parentId: text("parent_id"),
    action: choice("action", CORRECTION_ACTIONS),
    fields: list("fields"),
    reason: nullable(text("reason")),
    note: nullable(section("Note")),
  },
};
