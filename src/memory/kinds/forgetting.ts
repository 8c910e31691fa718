import { list, nullable, text, time } from "./columns.ts";
import type { LogKind, LogRecord } from "./kind.ts";

/**
 * That the user asked the assistant to forget something. It hides, and destroys nothing. It holds only ids and
 * has no parent or session, so that erasing the conversation in which they asked does not bring the thing back.
 */
export interface Forgetting extends LogRecord {
  parentId: string | null;
  /** The episode in which they asked. */
  askedIn: string;
  /** Source messages and facts, and the episodes whose narratives may repeat them. */
  hides: string[];
  /** From then on it hides nothing. */
  restoredAt: number | null;
}

export const forgettingKind: LogKind<Forgetting> = {
  layout: "log",
  name: "forgetting",
  tracks: ["user"],
  folder: ".forgotten",
  idPrefix: "fg",
  inputs: () => ({}),
  columns: {
    timestamp: time("timestamp"),
    parentId: nullable(text("parent_id")),
    askedIn: text("asked_in"),
    hides: list("hides"),
    restoredAt: nullable(time("restored_at")),
  },
};
