import { nullable, number, orElse, section, text, time } from "./columns.ts";
import type { LogKind, LogRecord } from "./kind.ts";

/** Something that a conversation suggests will matter, and when. */
export interface Foresight extends LogRecord {
  sessionId: string | null;
  parentType: string;
  parentId: string | null;
  /** Calendar dates, `YYYY-MM-DD`. */
  startDate: string | null;
  endDate: string | null;
  durationDays: number | null;
  text: string;
  evidence: string;
}

export const foresightKind: LogKind<Foresight> = {
  layout: "log",
  name: "foresight",
  tracks: ["user"],
  folder: ".foresights",
  idPrefix: "fs",
  inputs: ({ parentId }) => ({ drawnFrom: [parentId] }),
  columns: {
    sessionId: nullable(text("session_id")),
    timestamp: time("timestamp"),
    parentType: orElse(text("parent_type"), "memcell"),
    parentId: nullable(text("parent_id")),
    startDate: nullable(text("start_time")),
    endDate: nullable(text("end_time")),
    durationDays: nullable(number("duration_days")),
    text: section("Foresight"),
    evidence: orElse(section("Evidence"), ""),
  },
};
