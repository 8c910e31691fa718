import { list, nullable, number, orElse, section, text, time } from "./columns.ts";
import type { LogKind, LogRecord } from "./kind.ts";

/** How an agent went about one task. */
export interface AgentCase extends LogRecord {
  sessionId: string | null;
  parentType: string;
  parentId: string | null;
  qualityScore: number;
  /** The users whose conversation it came from. Erasing one of them erases it. */
  userIds: string[];
  taskIntent: string;
  approach: string;
  keyInsight: string | null;
}

export const caseKind: LogKind<AgentCase> = {
  layout: "log",
  name: "agent_case",
  tracks: ["agent"],
  folder: ".cases",
  idPrefix: "ac",
  columns: {
    sessionId: nullable(text("session_id")),
    timestamp: time("timestamp"),
    parentType: orElse(text("parent_type"), "memcell"),
    parentId: nullable(text("parent_id")),
    qualityScore: number("quality_score"),
    userIds: list("user_ids"),
    taskIntent: orElse(section("TaskIntent"), ""),
    approach: orElse(section("Approach"), ""),
    keyInsight: nullable(section("KeyInsight")),
  },
};
