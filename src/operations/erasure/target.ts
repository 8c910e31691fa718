// What can be erased, and which of an owner's records each erasure starts from.

import {
  type AgentCase,
  caseKind,
  type Episode,
  episodeKind,
  factKind,
  type LogRecord,
  sessionIdOf,
  type Skill,
  skillKind,
  type Source,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import type { Held } from "../../memory/lineage.ts";
import type { Message } from "../../memory/message.ts";
import type { Owner, Scope, Session } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { type Expiry, type OneMessage, textLeftOf } from "../../memory/redaction.ts";
import { isSameSource, sourceOfEntry } from "../../store/markdown/edit_file.ts";
import type { Selection } from "./erasure_set.ts";

export type Expired = { what: "expired" } & Expiry & ({ session: Session; owner: null } | { owner: Owner });

/**
 * What to erase. Where `owner` is null, every holder's copy goes. `groupOnly` spares the users who are not in the shared
 * session, but have one of their own with its id.
 */
export type Target =
  | { what: "owner"; owner: Owner }
  | { what: "session"; session: Session; owner: Owner | null; groupOnly?: boolean }
  | { what: "message"; session: Session; owner: Owner | null; groupOnly?: boolean } & OneMessage
  /** The ids of facts, of episodes and their cells, or of documents. `withSources` takes the sentences behind a fact. */
  | { what: "records"; owner: Owner; ids: string[]; withSources?: boolean }
  | Expired;

/** Whether its owner, or everyone, leaves the sessions that it touches, rather than lose a part of them. */
export function takesWholeSessions({ what }: Target): boolean {
  return what === "owner" || what === "session";
}

/** Whether it takes words out of a conversation that stays. */
export function picksSentences(target: Target): boolean {
  return target.what === "message" || (target.what === "records" && target.withSources === true);
}

export function scopeOfTarget(target: Target): Scope {
  const { appId, projectId } = "session" in target ? target.session : target.owner;
  return { appId, projectId };
}

/** A message's text once a target that picks single messages is erased. Null if all of it goes. */
export function textAfter(target: Target, message: Message): string | null {
  const isMeant = target.what === "expired" || (target.what === "message" && message.sessionId === target.session.id);
  return isMeant ? textLeftOf(message, target) : message.text;
}

/** In the memory of one who holds the target. */
export function selectionOf(target: Target, memory: OwnerMemory): Selection {
  switch (target.what) {
    case "owner":
      return { picks: () => true };
    case "session":
      return { picks: ({ record }) => sessionIdOf(record) === target.session.id };
    case "message":
    case "expired":
      return {
        picks: (held) => target.what === "expired" && isTooOldWithoutSources(target, memory, held),
        textAfter: (source: Source) => textAfter(target, source),
      };
    case "records": {
      const isNamed = ({ kind, record }: Held): boolean =>
        target.ids.includes(record.id) &&
        isSameSource(sourceOfEntry(record), sourceOfEntry(memory.get(kind, record.id) ?? record));
      // A cell has no record of its own, and a document may have lost its.
      const parents = target.ids.filter((id) => !memory.get(episodeKind, id));
      return {
        picks: (held) => isNamed(held) || parents.includes(held.record.parentId ?? ""),
        statements: target.withSources ? target.ids.flatMap((id) => memory.get(factKind, id) ?? []) : [],
      };
    }
  }
}

/** In an agent's memory: what it learned from the cells that users lost, and the sessions that they left. */
export function lessonsOf(target: Target, cellIds: readonly string[], sessions: readonly Session[]): Selection {
  const sessionIds = new Set(takesWholeSessions(target) ? sessions.map(({ id }) => id) : []);
  const isFromLeaver = ({ sessionId, userIds }: AgentCase): boolean =>
    sessionIds.has(sessionId ?? "") &&
    // A case from EverOS does not say whose it is.
    (!target.owner || userIds.length === 0 || userIds.includes(target.owner.id));
  const isOwedToLeaver = ({ userIds = [] }: Skill): boolean =>
    target.what === "owner" && userIds.includes(target.owner.id);
  return {
    picks: ({ kind, record }) =>
      kind === caseKind ? isFromLeaver(record as AgentCase) : kind === skillKind && isOwedToLeaver(record as Skill),
    lostCells: cellIds,
  };
}

/** What came from EverOS may have no messages to expire with. */
function isTooOldWithoutSources(expiry: Expiry, memory: OwnerMemory, { kind, record }: Held): boolean {
  const isStory = kind === caseKind || (kind === episodeKind && (record as Episode).parentType === "memcell");
  return isStory && (record as LogRecord).timestamp < (expiry.saidBefore ?? -Infinity) &&
    memory.childrenOf(sourceKind, record.parentId ?? null).length === 0;
}
