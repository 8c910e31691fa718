// What can be erased, and which of an owner's records each erasure starts from.

import {
  type AgentCase,
  caseKind,
  type Episode,
  episodeKind,
  factKind,
  type LogRecord,
  type MemoryRecord,
  sessionIdOf,
  type Skill,
  skillKind,
  type Source,
  sourceKind,
} from "../../memory/kinds/mod.ts";
import { everythingIn, type Held, Walk } from "../../memory/lineage.ts";
import type { Message } from "../../memory/message.ts";
import { type Owner, type Scope, type Session, sessionKey } from "../../memory/owner.ts";
import type { OwnerMemory } from "../../memory/owner_memory.ts";
import { type Expiry, type OneMessage, textLeftOf } from "../../memory/redaction.ts";
import { isSameSource, sourceOfEntry } from "../../store/markdown/edit_file.ts";
import type { Selection } from "./erasure_set.ts";

export type Expired = { what: "expired" } & Expiry & ({ session: Session; owner: null } | { owner: Owner });

/**
 * What to erase. A session with an `owner` is all that they have under its id. Without one it is the shared session, in
 * every holder's copy.
 */
export type Target =
  | { what: "owner"; owner: Owner }
  | { what: "session"; session: Session; owner: Owner | null; keepsSkills?: boolean }
  | { what: "message"; session: Session; owner: Owner | null } & OneMessage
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

function scopeOfTarget(target: Target): Scope {
  const { appId, projectId } = "session" in target ? target.session : target.owner;
  return { appId, projectId };
}

/** A message's text once a target that picks single messages is erased. Null if all of it goes. */
export function textAfter(target: Target, message: Message): string | null {
  const isMeant = target.what === "expired" || (target.what === "message" && isInSession(target, message));
  return isMeant ? textLeftOf(message, target) : message.text;
}

/** For a message or a case, which say whether their session is a user's own. */
export function isInSession(
  { session, owner }: { session: Session; owner: Owner | null },
  { sessionId, ownSession }: { sessionId: string | null; ownSession?: boolean },
): boolean {
  return sessionId === session.id && (owner !== null || !ownSession);
}

/** In the memory of one who holds the target. */
export function selectionOf(target: Target, memory: OwnerMemory): Selection {
  switch (target.what) {
    case "owner":
      return { picks: () => true };
    case "session": {
      const spared = target.owner ? new Set() : idsFromOwnSession(memory, target.session.id);
      return {
        picks: ({ record }) =>
          sessionIdOf(record) === target.session.id && !spared.has(record.id) && !spared.has(record.parentId),
      };
    }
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
  const left = new Set(takesWholeSessions(target) ? sessions.map(sessionKey) : []);
  const isFromLeaver = ({ sessionId, ownSession, userIds }: AgentCase): boolean =>
    left.has(sessionKey({ ...scopeOfTarget(target), id: sessionId ?? "", ...ownSession && { userId: userIds[0] } })) &&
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

/** Of its cells, and of all that rests on them. Only messages and cases say that a session is a user's own. */
function idsFromOwnSession(memory: OwnerMemory, id: string): Set<string> {
  const own = new Set<MemoryRecord>(
    [...memory.all(sourceKind), ...memory.all(caseKind)].filter((one) => one.ownSession && one.sessionId === id),
  );
  const all = own.size > 0 ? everythingIn(memory) : [];
  const walk = new Walk(all);
  for (const held of all) if (own.has(held.record)) walk.remove(held);
  return walk.goneIds;
}

/** What came from EverOS may have no messages to expire with. */
function isTooOldWithoutSources(expiry: Expiry, memory: OwnerMemory, { kind, record }: Held): boolean {
  const isStory = kind === caseKind || (kind === episodeKind && (record as Episode).parentType === "memcell");
  return isStory && (record as LogRecord).timestamp < (expiry.saidBefore ?? -Infinity) &&
    memory.childrenOf(sourceKind, record.parentId ?? null).length === 0;
}
