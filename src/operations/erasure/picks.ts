// Which of an owner's records an erasure starts from.

import {
  type AgentCase,
  caseKind,
  type Kind,
  type LogRecord,
  sessionIdOf,
  type Source,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import { takesWholeSessions, type Target } from "./target.ts";

export type Picks = (kind: Kind, record: LogRecord) => boolean;

export function picksOf(target: Exclude<Target, { what: "owner" }>): Picks {
  switch (target.what) {
    case "session":
      return (_kind, record) => sessionIdOf(record) === target.session.id;
    case "message":
      return (kind, record) =>
        kind === sourceKind && sessionIdOf(record) === target.session.id &&
        (record as Source).messageId === target.messageId;
    case "records":
      return (_kind, { id, parentId }) => target.ids.includes(id) || target.ids.includes(parentId ?? "");
  }
}

/** In an agent's memory: what it learned from the cells and sessions that users lost. */
export function picksLessons(target: Target, cellIds: ReadonlySet<string>, sessionIds: ReadonlySet<string>): Picks {
  const isFromLeaver = ({ sessionId, userIds }: AgentCase): boolean =>
    takesWholeSessions(target) && sessionIds.has(sessionId ?? "") &&
    // A case from EverOS does not say whose it is.
    (!target.owner || userIds.length === 0 || userIds.includes(target.owner.id));
  const isTainted = (agentCase: AgentCase): boolean =>
    isFromLeaver(agentCase) || (agentCase.earlierCellIds ?? []).some((id) => cellIds.has(id));
  return (kind, record) =>
    kind !== sourceKind &&
    (cellIds.has(record.parentId ?? "") || (kind === caseKind && isTainted(record as AgentCase)));
}
