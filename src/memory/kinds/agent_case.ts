import { flag, list, nullable, number, optional, orElse, section, text, time } from "./columns.ts";
import type { LogKind, LogRecord } from "./kind.ts";

/** How an agent went about one task. */
export interface AgentCase extends LogRecord {
  sessionId: string | null;
  /** Its session is its first user's own. */
  ownSession?: boolean;
  parentType: string;
  parentId: string | null;
  /** If the task was cut over several cells: those before the one in which it ended, which is its parent. */
  earlierCellIds?: string[];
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
  inputs: ({ parentId, earlierCellIds = [] }) => ({ drawnFrom: [parentId, ...earlierCellIds] }),
  columns: {
    sessionId: nullable(text("session_id")),
    ownSession: optional(flag("own_session")),
    timestamp: time("timestamp"),
    parentType: orElse(text("parent_type"), "memcell"),
    parentId: nullable(text("parent_id")),
    earlierCellIds: list("earlier_parent_ids"),
    qualityScore: number("quality_score"),
    userIds: list("user_ids"),
    taskIntent: orElse(section("TaskIntent"), ""),
    approach: orElse(section("Approach"), ""),
    keyInsight: nullable(section("KeyInsight")),
  },
};
